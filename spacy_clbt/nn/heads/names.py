"""Names of people, organisations and places, as `NE=` in MISC."""

import numpy as np

from ...decode.arcs import Decoding, Scored
from ...decode.labels import Target
from ...ud import Analysis
from ...ud.name_tags import KINDS, OUTSIDE, name_kind, name_tag, with_name_tag
from .tags import Tags


class Names(Tags):
    ALWAYS = (OUTSIDE, *(f"{place}-{kind}" for kind in KINDS for place in "BI"))

    @staticmethod
    def target(sentence: Analysis) -> Target:
        """A sentence with no `NE=` at all is taken to lack the column."""
        if not any(tags := list(map(name_tag, sentence.words.misc))):
            return Target()
        known = (OUTSIDE if name_kind(tag) == OUTSIDE else tag for tag in tags)
        return Target([(word, 0, tag) for word, tag in enumerate(known, 1)], [1] * len(tags))

    def favour(self, scored: Scored, given: object, trust: float) -> Scored:
        return scored

    def decode(self, scored: Scored, decoding: Decoding) -> list[list[int]]:
        """The best tags in which each I follows a word of its own kind (Viterbi)."""
        names, scores = self.labels.names, scored.scores
        # [tag, tag before]
        bans = np.array([[new[0] == "I" and new[2:] != old[2:] for old in names] for new in names])
        steps, outside = np.where(bans, -np.inf, 0), names.index(OUTSIDE)
        # The root and the padding are in no name.
        places, is_word = np.arange(scores.shape[1]), scored.is_word
        best = np.where(is_word[..., None], scores, np.where(np.equal(names, OUTSIDE), 0, -np.inf))
        for place in places[1:]:
            best[:, place] += (best[:, place - 1, None] + steps).max(-1)
        tags = np.full((len(best), len(places) + 1), outside)
        for place in places[:0:-1]:
            tags[:, place] = (best[:, place] + steps[tags[:, place + 1]]).argmax(-1)
        return tags[:, 1:].tolist()

    def label(self, words: Analysis, choice: list[int], decoding: Decoding) -> Analysis:
        """A sentence that was given any names keeps them as they are."""
        if not self.labels.annotated or any(map(name_tag, words.misc)):
            return words
        tags = (self.labels.names[tag] for tag in choice)
        return words.but(misc=list(map(with_name_tag, words.misc, tags)))


HEAD = Names
