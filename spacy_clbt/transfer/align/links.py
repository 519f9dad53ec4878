"""Word links of a sentence pair, and the Pharaoh format (`0-0 1-2`) that aligners exchange."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.lang.lex_attrs import is_punct

from ...errors import ClbtError
from ...files import read_lines
from ..bitext.checked import check_rereadable
from ..parallel import Pair, ParallelText

Links = list[tuple[int, int]]  # source word, target word; counted from 0

_LINK = re.compile(r"(\d{1,9})-(\d{1,9})")
_ENOUGH_LINES = 20


def format_links(links: Links) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


def parse_links(line: str) -> Links:
    for entry in line.split():
        if not _LINK.fullmatch(entry):
            raise ClbtError(f"{entry[:40]!r} is not a link such as 3-4.")
    return [(int(source), int(target)) for source, target in _LINK.findall(line)]


def check_pharaoh(path: Path, pairs: int) -> None:
    """Refuse a file that has not one line for each pair. Blank lines may follow."""
    check_rereadable(path)
    count = filled = 0
    for count, line in enumerate(read_lines(path), 1):
        filled = count if line.strip() else filled
    if not filled <= pairs <= count:
        raise ClbtError(f"{path} has {count:,} lines, but the parallel text has {pairs:,}.")


def read_pharaoh(path: Path, text: ParallelText) -> Iterator[Links]:
    """The links of each line of `text`, checked against its words."""
    check_pharaoh(path, text.lines)
    # The lines in which the tokenizer found more words than spaces show, and those linked there.
    longer = reached = 0
    rows = zip(read_lines(path), text, text.spaced_lengths(), strict=False)
    for number, (line, pair, spaced) in enumerate(rows, 1):
        try:
            links = _checked(parse_links(line), pair) if pair.source else []
        except ClbtError as error:
            raise ClbtError(f"{path}, line {number}: {error}") from None
        longer += bool(links) and (len(pair.source) > spaced[0] or len(pair.target) > spaced[1])
        reached += any(i >= spaced[0] or j >= spaced[1] for i, j in links)
        if longer >= _ENOUGH_LINES and not reached:
            raise ClbtError(
                f"{path} seems to count the words between spaces, as fast_align does, but the "
                "tokenizer splits the text further. Add --tokenized."
            )
        yield links


def one_to_one(links: Iterable[tuple[int, int]]) -> Links:
    """Where a word has several links, keep the first. The CLBT paper puts the leftmost first."""
    kept: dict[int, int] = {}
    for source, target in links:
        if source not in kept and target not in kept.values():
            kept[source] = target
    return sorted(kept.items())


def links_for_fitting(links: Links, pair: Pair) -> Links:
    """One-to-one links, none of which joins punctuation to a word."""
    alike = ((i, j) for i, j in links if is_punct(pair.source[i]) == is_punct(pair.target[j]))
    return one_to_one(sorted(alike))


def _checked(links: Links, pair: Pair) -> Links:
    for source, target in links:
        if source >= len(pair.source) or target >= len(pair.target):
            raise ClbtError(
                f"the link {source}-{target} does not fit a pair of {len(pair.source)} and "
                f"{len(pair.target)} words. Links are source-target and count from 0. If they "
                "were made on tokenised files, give those files and --tokenized."
            )
    return links
