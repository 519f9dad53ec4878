"""The CLBT paper's way to align: statistically, on pieces, in both directions, one-to-one."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import ClbtError
from ...files import read_lines
from ...nn.pieces import Pieces, PieceTokenizer
from ..parallel import ParallelText
from .links import Links, one_to_one, parse_links


def align_statistically(text: ParallelText, *tokenizers: PieceTokenizer) -> Iterator[Links]:
    """The word links of each line. eflomal samples, and takes no seed, so runs differ a little."""
    try:
        from eflomal import Aligner
    except ImportError:
        raise ClbtError(
            "Statistical alignment needs eflomal, which is under the GPL and so is not installed "
            "by default: pip install eflomal"
        ) from None

    def pieces(side: int) -> Iterator[list[list[int]]]:
        for batch in text.batches():
            yield from tokenizers[side].split([pair[side] for pair in batch])

    def lines(side: int) -> Iterator[str]:
        return (" ".join(str(piece) for word in words for piece in word) for words in pieces(side))

    if text.skipped == text.lines:
        yield from ([] for _ in range(text.lines))
        return
    with TemporaryDirectory() as scratch:
        forward, backward = Path(scratch, "forward"), Path(scratch, "backward")
        Aligner().align(lines(0), lines(1), str(forward), str(backward), quiet=True)
        rows = zip(read_lines(forward), read_lines(backward), pieces(0), pieces(1), strict=True)
        for there, back, source_words, target_words in rows:
            agreed = set(parse_links(there)) & set(parse_links(back))
            source_word, target_word = _word_of_piece(source_words), _word_of_piece(target_words)
            yield one_to_one(sorted((source_word[i], target_word[j]) for i, j in agreed))


def _word_of_piece(words: Pieces) -> list[int]:
    return [i for i, pieces in enumerate(words) for _ in pieces]
