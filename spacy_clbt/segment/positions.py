"""The positions in a paragraph where a boundary may fall, and what a network is told about each.

Position i lies before cluster i.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from .clusters import Kind, Paragraph, is_gap, is_letter

# What may start at a position, as bits: nothing, the next word of a multiword token, a token or a
# sentence. A network scores them in this order.
NOTHING, WORD, TOKEN, SENTENCE = 1, 2, 4, 8
# Features are hashed into so many rows.
FEATURE_ROWS = 2**16

_BEFORE, _AFTER = 6, 4
_COMMON = 60_000  # pieces
_STREAMS = ("code", "kind", "shape", "flags", "listed", "language")
# Each feature reads these clusters of some streams, counted from the position. A shape is a
# letter's kind, or another cluster's code. Flags mark where pieces start and abbreviations end.
# `listed` says which pieces the encoder has that begin with the cluster.
_SPELLING = """
    code -1 0, code 0 1, code -2 -1, code 1 2, code -2 0, code -1 1, code 0 2, code -3 0, code -2 1,
    code -1 2, code 0 3, code -4 0, code -5 0, code -6 0, code 0 4, code -3 -1 kind -4 -3,
    code -1 0 flags -1 1, code 0 1 flags 0 2, code -1 0 listed -1 0, code 0 1 listed -1 0"""
_FORM = """
    kind -1 1, kind -2 2, kind -3 1, kind -5 0, kind 0 4, shape -1 1, shape -2 1, shape -3 0,
    shape -1 2, shape -4 1, shape -3 3, flags 0 1 kind -1 1, flags -2 1 kind -2 1, flags -2 3,
    shape -1 1 language 0 1, shape -2 2 language 0 1, listed -1 0 flags 0 1, listed -2 0,
    listed -1 1, listed -2 -1 listed 0 1 flags -1 2"""
_DOTTED = re.compile(r"""[^\s(\["'“«¿¡/—-]{1,12}\.""")


class PieceReader(Protocol):
    """What is needed of the encoder's tokenizer."""

    def encode(self, text: str, /, *, add_special_tokens: bool) -> Encoding: ...

    def token_to_id(self, token: str, /) -> int | None: ...


@dataclass(frozen=True)
class Orthography:
    """How a language writes its words. The default suits one that has no treebank."""

    row: int = 0  # of the network's language embeddings
    has_treebank: bool = False
    cuts_letters: bool = False  # as in `cannot`, and after Hebrew's prepositions
    spaced_words: bool = False  # as in Vietnamese
    abbreviations: frozenset[str] = frozenset()  # with their full stop


class Positions(NamedTuple):
    """The network's input. Each paragraph has an extra piece at either end."""

    pieces: NDArray[np.int64]
    languages: NDArray[np.int64]  # [pieces]
    piece_features: NDArray[np.int64]  # [pieces, features], of the position where each starts
    clusters: NDArray[np.int64]  # [positions], the cluster after each
    allowed: NDArray[np.int64]  # [positions], as bits
    features: NDArray[np.int64]  # [positions, features]
    neighbours: NDArray[np.int64]  # [positions, 2], the places in `pieces` before and after
    letters: NDArray[np.int64]  # [positions, 2], the clusters before and after, each as a piece


def read_positions(
    paragraph: Paragraph, orthography: Orthography, tokenizer: PieceReader
) -> Positions:
    forms, kinds = paragraph.forms, paragraph.kinds
    plain = "".join(forms)
    cluster_at = np.repeat(np.arange(len(forms)), list(map(len, forms)))
    encoding = tokenizer.encode(plain, add_special_tokens=False)
    starts = cluster_at[np.array([start for start, _ in encoding.offsets], np.int64)]
    starts = np.maximum.accumulate(np.minimum(starts + is_gap(kinds)[starts], len(forms) - 1))

    flags = np.zeros(len(forms), np.int64)
    flags[starts] = 1
    for dotted in _DOTTED.finditer(plain) if orthography.abbreviations else ():
        if not orthography.abbreviations.isdisjoint((dotted[0], dotted[0].lower())):
            flags[cluster_at[dotted.end() - 1]] += 2
    shapes = np.where(kinds <= Kind.DIGIT, kinds, paragraph.codes)
    streams = np.zeros((len(forms) + 1 + _BEFORE + _AFTER, len(_STREAMS)), np.uint64)
    columns = [paragraph.codes, kinds, shapes, flags, _listed(paragraph, tokenizer)]
    streams[_BEFORE : _BEFORE + len(forms), :-1] = np.stack(columns, 1)
    streams[:, -1] = orthography.row

    allowed = _allowed(kinds, orthography)
    clusters = np.flatnonzero(allowed > NOTHING)
    beside = np.stack([clusters - 1 - is_gap(kinds)[clusters - 1], clusters], 1)
    edge = tokenizer.token_to_id("</s>") or 0
    alone = {form: tokenizer.token_to_id(form) or edge for form in set(forms)}
    opening = np.concatenate([[len(forms)], starts, [len(forms)]])
    # Most pieces start at one of the positions, and share its features.
    places, rows = np.unique(np.concatenate([opening, clusters]), return_inverse=True)
    features = _features(streams, places)[rows]
    return Positions(
        pieces=np.array([edge, *encoding.ids, edge]),
        languages=np.full(len(starts) + 2, orthography.row),
        piece_features=features[: len(opening)],
        clusters=clusters,
        allowed=allowed[clusters],
        features=features[len(opening) :],
        neighbours=starts.searchsorted(beside, "right"),
        letters=np.fromiter(map(alone.__getitem__, forms), np.int64)[beside],
    )


def _listed(paragraph: Paragraph, tokenizer: PieceReader) -> NDArray[np.int64]:
    """With no spaces, the pieces serve as a dictionary. They are in order of frequency."""
    forms, kinds = paragraph.forms, paragraph.kinds
    listed = np.zeros(len(forms), np.int64)
    for i in np.flatnonzero((kinds[:-1] >= Kind.HAN) & (kinds[:-1] <= Kind.THAI)).tolist():
        pair, triple = forms[i] + forms[i + 1], "".join(forms[i : i + 3])
        rank, opening, longer = map(tokenizer.token_to_id, (pair, f"▁{pair}", triple))
        rarity = 0 if rank is None else 1 + (rank > _COMMON)
        listed[i] = 1 + bool(opening) + 2 * bool(longer) + 4 * rarity
    return listed


def _allowed(kinds: NDArray[np.int64], orthography: Orthography) -> NDArray[np.int64]:
    """What may start at each position."""
    before, letter = np.append(kinds[-1:], kinds[:-1]), is_letter(kinds)
    inside = NOTHING | TOKEN | (WORD if orthography.cuts_letters else 0)
    allowed = np.where(is_gap(before), TOKEN | SENTENCE, inside | SENTENCE)
    among_letters = letter & is_letter(before)
    allowed[among_letters] = inside
    if not orthography.cuts_letters:
        allowed[among_letters & (np.maximum(kinds, before) <= Kind.UNCASED)] = NOTHING
    if orthography.spaced_words:
        allowed[letter & is_gap(before) & (before != Kind.BREAK) & np.roll(letter, 2)] |= NOTHING
    allowed[is_gap(kinds) | ((kinds == Kind.DIGIT) & (before == Kind.DIGIT))] = NOTHING
    allowed[0] = NOTHING
    return allowed


def _features(streams: NDArray[np.uint64], positions: NDArray[np.int64]) -> NDArray[np.int64]:
    # A feature reads only a few places of the window, so the other products are left out.
    cells = np.arange(len(_MULTIPLIERS))[:, None] + positions * len(_STREAMS)
    read = (streams + np.uint64(1)).take(cells).take(_PLACES, 0)  # [term, position]
    read *= _MULTIPLIERS[_PLACES, _OWNERS, None]
    return (np.add.reduceat(read, _FIRSTS) >> np.uint64(48)).T.astype(np.int64)


def _multipliers(features: list[str]) -> NDArray[np.uint64]:
    """[window, features], for multiplicative hashing."""
    table = np.zeros((_BEFORE + _AFTER, len(_STREAMS), len(features)), np.uint64)
    for column, feature in enumerate(features):
        for stream, start, end in re.findall(r"(\w+) (\S+) (\S+)", feature):
            for place in range(int(start), int(end)):
                digest = hashlib.sha256(f"{column} {stream} {place}".encode()).hexdigest()
                table[_BEFORE + place, _STREAMS.index(stream), column] = int(digest[:16], 16) | 1
    return table.reshape(-1, len(features))


_MULTIPLIERS = _multipliers([*_SPELLING.split(","), *_FORM.split(",")])
_OWNERS, _PLACES = _MULTIPLIERS.T.nonzero()
_FIRSTS = np.unique(_OWNERS, return_index=True)[1]
