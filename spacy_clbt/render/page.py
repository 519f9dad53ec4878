"""Pictures of sentences as an HTML page that needs no other file, and in a notebook."""

from collections.abc import Iterable, Iterator, Sequence

from ..ud import Graph
from .drawing import ADDED, ONLY_BASIC, TREE, UNSURE, UNSURE_BELOW, draw, visible
from .layout import is_right_to_left

_NOTEBOOK_SENTENCES = 20
_STYLE = f"""
body {{ font: 15px/1.5 sans-serif; color: {TREE}; background: #fff; margin: 24px }}
h1 {{ font-size: 20px; margin: 0 }}
figure {{ margin: 0; padding: 16px 0; border-top: 1px solid #d9dee3; overflow-wrap: anywhere;
  content-visibility: auto; contain-intrinsic-size: auto 240px }}
small {{ color: #616e7c; display: block }}
"""


def page_html(graphs: Iterable[Graph], title: str, unsure_below: float) -> Iterator[str]:
    """Stream the page. It has no script, and its policy lets it load nothing."""
    yield (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{visible(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{visible(title)}</h1>\n"
        f'<p>Above the words is the basic tree, <span style="color:{ONLY_BASIC}">grey</span> where '
        f'the enhanced graph drops an arc. Below are <span style="color:{ADDED}">the arcs that it '
        f'adds</span>. <span style="color:{UNSURE}">Dashed arcs</span> have a probability under '
        f"{unsure_below:.0%}.</p>\n"
    )
    for number, graph in enumerate(graphs, 1):
        name = graph.metadata.get("sent_id") or str(number)
        caption = f'<small>{visible(name)}</small><div dir="auto">{visible(graph.text)}</div>'
        picture = _scrolling(graph, unsure_below)
        yield f"<figure><figcaption>{caption}</figcaption>{picture}</figure>\n"
    yield "</body></html>\n"


def notebook_html(graphs: Sequence[Graph]) -> str:
    shown = "".join(_scrolling(graph, UNSURE_BELOW) for graph in graphs[:_NOTEBOOK_SENTENCES])
    more = len(graphs) - _NOTEBOOK_SENTENCES
    return shown + f"<p>… and {more:,} more in <code>.sents</code></p>" * (more > 0)


def _scrolling(graph: Graph, unsure_below: float) -> str:
    """A wide picture scrolls, from the side at which its sentence starts."""
    direction = "rtl" if is_right_to_left(graph) else "ltr"
    return f'<div dir="{direction}" style="overflow-x:auto">{draw(graph, unsure_below)}</div>'
