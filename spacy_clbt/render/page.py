"""Pictures of sentences as HTML pages that need no script and load nothing, and in a notebook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice, pairwise, takewhile
from typing import NamedTuple

from ..ud import Graph
from ..ud.probabilities import confidence
from .drawing import ADDED, ONLY_BASIC, TREE, UNSURE, UNSURE_BELOW, Style, draw, visible
from .layout import is_right_to_left

INDEX = "index.html"
_NOTEBOOK_SENTENCES = 20
# Of several pages in one file, the browser lays out the one that the address names, or the first.
_CSS = f"""
body {{ font: 15px/1.5 sans-serif; color: {TREE}; background: #fff; margin: 24px }}
h1 {{ font-size: 20px; margin: 0 }}
figure {{ margin: 0; padding: 16px 0; border-top: 1px solid #d9dee3; overflow-wrap: anywhere;
  content-visibility: auto; contain-intrinsic-size: auto 240px }}
small {{ color: #616e7c; display: block }}
nav {{ display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 12px 0 }}
a {{ color: {ADDED} }}
@media screen {{
  section + section:not(:target), main:has(> :target) > section:not(:target) {{ display: none }}
}}
"""

Numbered = tuple[int, Graph]  # A sentence and its place in the file, from 1


class Page(NamedTuple):
    number: int
    name: str  # the places of its first and last sentence
    sentences: list[Numbered]
    is_last: bool


def paginate(sentences: Iterable[Numbered], size: int) -> Iterator[Page]:
    stream = iter(sentences)
    groups = takewhile(bool, (list(islice(stream, size)) for _ in count()))
    first = next(groups, [])  # With no sentences there is one empty page.
    for i, (group, following) in enumerate(pairwise(chain([first], groups, [[]]))):
        name = f"{i * size + bool(group):,}–{i * size + len(group):,}"
        yield Page(i + 1, name, group, not following)


def as_one_file(pages: Iterable[Page], title: str, style: Style) -> Iterator[str]:
    """Stream a file that holds all the pages and shows one at a time."""
    address, names = "#page-{}".format, []
    yield _head(title) + _legend(style) + "<main>"
    for page in pages:
        names.append(page.name)
        yield from _section(page, style, address, "")
    yield "</main>" + _index(names, address) * (len(names) > 1) + "</body></html>\n"


def as_files(pages: Iterable[Page], title: str, style: Style) -> Iterator[tuple[str, str]]:
    """The name and content of a file for each page, and then of their index."""
    address, names = "page-{}.html".format, []
    for page in pages:
        names.append(page.name)
        section = "".join(_section(page, style, address, f'<a href="{INDEX}">All pages</a>'))
        yield address(page.number), f"{_head(title)}{_legend(style)}{section}</body></html>\n"
    yield INDEX, f"{_head(title)}{_index(names, address)}</body></html>\n"


def notebook_html(graphs: Sequence[Graph]) -> str:
    shown = "".join(_scrolling(graph, Style()) for graph in graphs[:_NOTEBOOK_SENTENCES])
    more = len(graphs) - _NOTEBOOK_SENTENCES
    return shown + f"<p>… and {more:,} more in <code>.sents</code></p>" * (more > 0)


def _head(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{visible(title)}</title><style>{_CSS}</style></head>\n"
        f"<body><h1>{visible(title)}</h1>\n"
    )


def _legend(style: Style) -> str:
    dashed = f'<span style="color:{UNSURE}">dashed</span>'
    if style.unsure_below is None:
        unsure = f"{UNSURE_BELOW:.0%} are thin, and the least sure of each sentence are {dashed}"
    else:
        unsure = f"{style.unsure_below:.0%} are {dashed}"
    return (
        f'<p>Above the words is the basic tree, with a <span style="color:{ONLY_BASIC}">grey '
        "label</span> where the enhanced graph drops an arc. Below are "
        f'<span style="color:{ADDED}">the arcs that it adds</span>. '
        f"Arcs with a probability under {unsure}.</p>\n"
    )


def _section(page: Page, style: Style, address: Callable[[int], str], home: str) -> Iterator[str]:
    links = (
        f'<a href="{address(page.number - 1)}">Previous</a>' * (page.number > 1)
        + f'<a href="{address(page.number + 1)}">Next</a>' * (not page.is_last)
        + home
    )
    bar = f"<nav><b>Sentences {page.name}</b>{links}</nav>\n" if links else ""
    yield f'<section id="page-{page.number}">{bar}'
    for place, graph in page.sentences:
        name = visible(graph.metadata.get("sent_id") or str(place))
        sure = "" if (mean := confidence(graph)) is None else f" · confidence {mean:.0%}"
        caption = (
            f'<small><bdi>{name}</bdi>{sure}</small><div dir="auto">{visible(graph.text)}</div>'
        )
        yield f"<figure><figcaption>{caption}</figcaption>{_scrolling(graph, style)}</figure>\n"
    yield f"{bar}</section>\n"


def _index(names: Sequence[str], address: Callable[[int], str]) -> str:
    links = (f'<a href="{address(number)}">{name}</a>' for number, name in enumerate(names, 1))
    return f"<nav><b>All pages</b>{''.join(links)}</nav>"


def _scrolling(graph: Graph, style: Style) -> str:
    """A wide picture scrolls, from the side at which its sentence starts."""
    direction = "rtl" if is_right_to_left(graph) else "ltr"
    return f'<div dir="{direction}" style="overflow-x:auto">{draw(graph, style)}</div>'
