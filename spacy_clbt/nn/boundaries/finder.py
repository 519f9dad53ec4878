"""Finding the boundaries in one language's text, by the network and a few rules."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...segment.boundaries import Boundaries
from ...segment.clusters import Kind, Paragraph, is_gap, paragraphs
from ...segment.fixed_tokens import fixed_tokens, inner_dashes, references, sure_cuts
from ...segment.positions import NOTHING, SENTENCE, TOKEN, WORD, Orthography, read_positions
from ..unigram import AnyTokenizer
from .network import BoundaryNetwork, Predict, in_torch

# A long paragraph is read in blocks of so many clusters, with a margin of context on both sides.
_BLOCK, _MARGIN = 4000, 200


@dataclass(frozen=True)
class BoundaryFinder:
    network: BoundaryNetwork
    tokenizer: AnyTokenizer
    lang: str
    orthography: Orthography
    run: Predict = in_torch

    def __call__(self, text: str) -> Boundaries:
        if not (parts := list(paragraphs(text))):
            return Boundaries([], [], set())
        cuts = np.concatenate([self._cuts(paragraph, text) for paragraph in parts])
        columns = zip(*((p.starts, p.ends, p.kinds) for p in parts), strict=True)
        starts, ends, kinds = map(np.concatenate, columns)
        written = ~is_gap(kinds)
        cuts, starts, ends = cuts[written], starts[written], ends[written]
        for span in fixed_tokens(text, self.lang, self.orthography.has_treebank):
            first, after = starts.searchsorted(span)
            cuts[first:after][1:] = NOTHING
            for edge in (cuts[first : first + 1], cuts[after : after + 1]):
                edge[edge < TOKEN] = TOKEN
        for places in map(starts.searchsorted, references(text)):
            if cuts[places[1]] == SENTENCE:  # The number was taken for that of a list's item.
                cuts[places] = [NOTHING, TOKEN, TOKEN, SENTENCE][: len(places)]
        firsts = np.flatnonzero(cuts > NOTHING)
        lasts = np.append(firsts[1:], len(cuts)) - 1
        return Boundaries(
            list(zip(starts[firsts].tolist(), ends[lasts].tolist(), strict=True)),
            starts[cuts == WORD].tolist(),
            set(starts[cuts == SENTENCE].tolist()),
            not self.orthography.cuts_letters and bool((kinds == Kind.UNTAUGHT).any()),
        )

    def _cuts(self, paragraph: Paragraph, text: str) -> NDArray[np.int64]:
        """What starts at each cluster."""
        kinds, blocks = paragraph.kinds, []
        for start in range(0, len(kinds), _BLOCK):
            first = max(start - _MARGIN, 0)
            cuts = self._predict(paragraph.cut(first, start + _BLOCK + _MARGIN))
            blocks.append(cuts[start - first :][:_BLOCK])
        cuts = np.concatenate(blocks)
        np.maximum(cuts, sure_cuts(paragraph, text), out=cuts)
        cuts[0] = SENTENCE
        return cuts

    def _predict(self, block: Paragraph) -> NDArray[np.int64]:
        positions = read_positions(block, self.orthography, self.tokenizer)
        nothing, word, token, sentence = self.run(self.network, positions).T
        if not self.orthography.has_treebank:
            # Treebanks differ on hyphens, and a blend of them would cut on only one side.
            left = positions.clusters.searchsorted(inner_dashes(block))
            nothing[left] = nothing[left + 1] = (nothing[left] + nothing[left + 1]) / 2
        found = np.select(
            [nothing > 0.5, sentence > 0.5, word > token], [NOTHING, SENTENCE, WORD], TOKEN
        )
        if not self.orthography.cuts_letters:
            # The encoder's pieces were fitted to much text, and come nearer to words than a guess.
            sides = block.kinds[positions.clusters - 1], block.kinds[positions.clusters]
            by_pieces = np.where(np.diff(positions.neighbours)[:, 0], TOKEN, NOTHING)
            found = np.where((np.stack(sides) == Kind.UNTAUGHT).all(0), by_pieces, found)
        cuts = np.full(len(block.kinds), NOTHING)
        cuts[positions.clusters] = found
        return cuts
