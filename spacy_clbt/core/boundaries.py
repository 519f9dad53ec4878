"""Finding the boundaries in one language's text, by the network and a few rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..nn.boundaries import BoundaryNetwork
from ..nn.unigram import AnyTokenizer
from ..segment.clusters import Kind, Paragraph, is_gap, paragraphs
from ..segment.fixed_tokens import fixed_tokens, inner_dashes, sure_cuts
from ..segment.line_breaks import unwrapped
from ..segment.positions import NOTHING, SENTENCE, TOKEN, WORD, Orthography, read_positions
from ..segment.sentences import Boundaries
from ..segment.spelling import lower, plain_text
from ..segment.terms import compounds, dotted_words, is_abbreviation, is_term

# A long paragraph is read in blocks of so many clusters, with a margin of context on both sides.
_BLOCK, _MARGIN = 4000, 200
_REMEMBERED = 2**14  # terms

_Column = NDArray[np.int64]


@dataclass(frozen=True)
class BoundaryFinder:
    network: BoundaryNetwork
    tokenizer: AnyTokenizer
    lang: str
    orthography: Orthography

    def __call__(self, written: str) -> Boundaries:
        text, origins = plain_text(written, self.lang)
        if not text.strip():
            return Boundaries([], [], set())
        cuts, starts, ends, kinds = self._read(text)
        spans = fixed_tokens(text, self.lang, self.orthography.has_treebank)
        fixed, is_free = [starts.searchsorted(span) for span in spans], np.ones(len(cuts), bool)
        for first, after in fixed:
            is_free[first + 1 : after] = False
        self._split_terms_alike(text, cuts, starts, kinds, is_free)
        for first, after in fixed:
            cuts[first:after][1:] = NOTHING
            for edge in (cuts[first : first + 1], cuts[after : after + 1]):
                edge[edge < TOKEN] = TOKEN
        starts, ends = origins[starts], origins[ends]
        cuts[1:][starts[1:] == starts[:-1]] = NOTHING  # Nothing starts inside a ligature.
        firsts = np.flatnonzero(cuts > NOTHING)
        lasts = np.append(firsts[1:], len(cuts)) - 1
        return Boundaries(
            list(zip(starts[firsts].tolist(), ends[lasts].tolist(), strict=True)),
            starts[cuts == WORD].tolist(),
            set(starts[cuts == SENTENCE].tolist()),
            not self.orthography.cuts_letters and bool((kinds == Kind.UNTAUGHT).any()),
        )

    def _read(self, text: str) -> list[_Column]:
        """For each cluster but the gaps: what starts at it, its start, its end and its kind."""
        parts = map(unwrapped, paragraphs(text))
        rows = ((self._cuts(p, after, text), p.starts, p.ends, p.kinds) for p, after in parts)
        columns = list(map(np.concatenate, zip(*rows, strict=True)))
        return [column[~is_gap(columns[-1])] for column in columns]

    def _split_terms_alike(
        self, text: str, cuts: _Column, starts: _Column, kinds: _Column, is_free: NDArray[np.bool_]
    ) -> None:
        """Beside a term's marks, change `cuts` to those that it has in one and the same context."""
        listed, is_sign = self.orthography.abbreviations, kinds <= Kind.DIGIT
        is_open = np.append(False, ~(is_sign[:-1] & is_sign[1:]))
        alone = is_term(text, listed, self.lang)
        if alone and len(framed := self._framed(text)) == len(cuts):
            np.copyto(cuts, np.minimum(framed, np.maximum(cuts, TOKEN)), where=is_open)
        for start, end in compounds(text):
            first, after = starts.searchsorted([start, end])
            if SENTENCE in (own := cuts[first + 1 : after]) or not is_free[first + 1 : after].any():
                continue
            if len(framed := self._framed(text[start:end])[1:]) == len(own):
                np.copyto(own, np.minimum(framed, TOKEN), where=is_open[first + 1 : after])
        for start, end in dotted_words(text):
            word, (first, stop) = text[start:end], starts.searchsorted([start, end - 1])
            following = kinds[stop + 1] if stop + 1 < len(cuts) else Kind.OTHER
            opens = cuts[first] == SENTENCE or kinds[first - 1] == Kind.OPENING
            if cuts[stop] != TOKEN or cuts[first + 1 : stop].max(initial=NOTHING) > NOTHING:
                continue
            if is_abbreviation(word, listed, self.lang, alone, opens):
                # An initial keeps its stop, unless the language's treebanks cut all stops off.
                cuts[stop] = min(self._framed("J.,")[-2], TOKEN)
            elif following == Kind.DIGIT and (opens or cuts[stop + 1] == TOKEN):
                if self._framed(f"{word} 1")[-2] == NOTHING:
                    cuts[stop : stop + 2] = NOTHING, TOKEN
            elif following <= Kind.PAUSE and cuts[stop + 1] == TOKEN:
                cuts[stop] = min(self._framed(word)[-1], TOKEN)

    def _framed(self, term: str) -> _Column:
        """What starts at each of a term's clusters, where it stands between copies of itself.

        Any other words around it would suggest a language of their own.
        """
        if (cuts := self._by_term.get(term)) is None:
            if len(self._by_term) > _REMEMBERED:
                self._by_term.clear()
            side = lower(term, self.lang).rstrip(".,")
            found, starts, *_ = self._read(f"{side} {term} {side}")
            inside = (starts > len(side)) & (starts <= len(side) + len(term))
            cuts = self._by_term[term] = found[inside]
        return cuts

    @cached_property
    def _by_term(self) -> dict[str, _Column]:
        return {}

    def _cuts(self, paragraph: Paragraph, after_headings: _Column, text: str) -> _Column:
        """What starts at each cluster."""
        kinds, blocks = paragraph.kinds, []
        for start in range(0, len(kinds), _BLOCK):
            first = max(start - _MARGIN, 0)
            cuts = self._predict(paragraph.cut(first, start + _BLOCK + _MARGIN))
            blocks.append(cuts[start - first :][:_BLOCK])
        cuts = np.concatenate(blocks)
        np.maximum(cuts, sure_cuts(paragraph, text), out=cuts)
        cuts[after_headings[cuts[after_headings] == TOKEN]] = cuts[0] = SENTENCE
        return cuts

    def _predict(self, block: Paragraph) -> _Column:
        positions = read_positions(block, self.orthography, self.tokenizer)
        nothing, word, token, sentence = self.network.predict(positions).T
        # Treebanks differ on hyphens, and a blend of them would cut on only one side. Only a clitic
        # takes its hyphen along, and a language's own treebank must show that.
        dashes = inner_dashes(block, every=not self.orthography.has_treebank)
        left = positions.clusters.searchsorted(dashes)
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
