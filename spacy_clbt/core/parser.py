"""The whole parser in one object.

words ─▶ plain spelling ─▶ vectors ─▶ map ─▶ scores ─▶ decode ─▶ label ─▶ rules ─▶ analysis
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..batching import bounded_batches
from ..decode.arcs import Decoding, Scored
from ..errors import ClbtError
from ..nn.encoder import WordEncoder
from ..nn.feature_cache import FeatureCache
from ..nn.heads.base import Gold, States
from ..nn.parser import ParserNetwork, Targets
from ..nn.pieces import InLanguage, Pieces, Words, told_language
from ..nn.precision import on_device
from ..segment.languages import MULTILINGUAL
from ..segment.truecasing import in_plain_spelling, in_written_spelling
from ..ud import Analysis, Graph
from ..ud.graph import words_only
from .rules import with_rules
from .sources import Encoded, EncoderSource

# Enough for a GPU, or for many threads; about 50 MB of word vectors.
WORDS_AT_ONCE = 16_384


@dataclass(frozen=True)
class TrainingExample:
    sentence: Encoded
    targets: Targets

    def __len__(self) -> int:
        return len(self.sentence.words)

    def untold(self) -> "TrainingExample":
        """The same, but the encoder is not told its language."""
        words, vectors = self.sentence
        return TrainingExample(Encoded(words.but(lang=MULTILINGUAL), vectors), self.targets)


class TrainingBatch(NamedTuple):
    """All that can be made ahead of an update."""

    sentences: list[Encoded]
    pieces: dict[str, list[Pieces]]  # for each encoder that learns
    gold: dict[str, Gold]


class Parser(nn.Module):
    """With no `encoders`, its sentences bring their vectors along."""

    def __init__(
        self,
        network: ParserNetwork,
        sources: Iterable[nn.Module],
        decoding: Decoding,
        encoders: Mapping[str, WordEncoder] = {},
        maps: Mapping[str, Tensor] = {},
    ) -> None:
        super().__init__()
        self.network, self.sources, self.decoding = network, nn.ModuleList(sources), decoding
        self.encoders, self.maps, self.caches = (
            dict(encoders),
            dict(maps),
            dict[str, FeatureCache](),
        )
        self._encoders = nn.ModuleList(encoders.values())  # A ModuleDict refuses some names.

    @classmethod
    def of(cls, encoder: WordEncoder, network: ParserNetwork, decoding: Decoding) -> Self:
        return cls(
            network, [EncoderSource("encoder", encoder.width)], decoding, {"encoder": encoder}
        )

    @property
    def is_multilingual(self) -> bool:
        return bool(self.network.labels["tree"].languages)

    def parse(self, sentences: Iterable[Graph]) -> list[Graph]:
        """From their words alone, or those and their UPOS for a parser that reads tags."""
        parsed = []
        lang, tags = self.decoding.lang, self.decoding.keep_tags
        blank = (Analysis.of(words_only(graph, tags)).but(lang=lang) for graph in sentences)
        for given in bounded_batches(blank, WORDS_AT_ONCE, WORDS_AT_ONCE, len):
            found = map(in_written_spelling, self.analyse(self.encode(given)), given)
            parsed += [analysis.to_graph() for analysis in found]
        return parsed

    def encode(self, sentences: Iterable[Analysis]) -> list[Encoded]:
        return self._with_vectors([Encoded(self.plain(words), {}) for words in sentences], {})

    def plain(self, sentence: Analysis) -> Analysis:
        """A sentence's own language goes before the parser's."""
        return in_plain_spelling(sentence, self.decoding.lang or MULTILINGUAL)

    def told(self, sentences: Iterable[Encoded]) -> list[Words]:
        """What the encoders read."""
        return [InLanguage(s.words.form, s.words.lang or self.decoding.lang) for s in sentences]

    def inputs(self, sentences: Sequence[Encoded]) -> list[Tensor]:
        """What the network reads: the vectors of all sources side by side, after the maps."""
        mapped = [
            Encoded(words, {k: self._mapped(k, v) for k, v in own.items()})
            for words, own in sentences
        ]
        columns = [source(mapped) for source in self.sources]
        return (
            [torch.cat(row, 1) for row in zip(*columns, strict=True)] if columns[1:] else columns[0]
        )

    def analyse(self, sentences: Sequence[Encoded], trust: float = 0.0) -> list[Analysis]:
        """The tags, heads and relations that the words have already gain `trust` in log-odds."""
        if not sentences:
            return []
        results, labels, decoding = [s.words for s in sentences], self.network.labels, self.decoding
        scores: Mapping[str, Scored]
        for batch, scores in self.network.score_all(self.eval_inputs(sentences)):
            given = [sentences[i].words for i in batch]
            if np.isnan(scores["tree"].scores.sum()):
                raise ClbtError(
                    "The parser's scores are not numbers. Its weights or its input vectors are "
                    "damaged, or training has diverged."
                )
            for name, head in self.network.heads.items():
                scored = head.favour(scores[name], given, trust) if trust else scores[name]
                for i, choice in zip(batch, head.decode(scored, decoding), strict=True):
                    results[i] = head.label(results[i], choice, decoding)
        return [with_rules(words, labels, decoding) for words in results]

    @torch.no_grad()
    def eval_inputs(self, sentences: Sequence[Encoded]) -> list[Tensor]:
        """As `inputs`, with no dropout and no gradients."""
        self.sources.eval()
        return self.inputs(sentences)

    def read(self, sentences: Iterable[Words]) -> list[Tensor]:
        """The network's inputs for sentences of words alone."""
        return self.eval_inputs(
            self.encode(Analysis.of_words(own, lang=told_language(own)) for own in sentences)
        )

    def example(self, gold: Analysis, **weights: Sequence[float]) -> TrainingExample:
        """What `gold` lacks costs no loss. `weights` scale each word's loss, by head."""
        targets = dict(self.network.targets(gold))
        for head in weights.keys() & targets.keys():
            scaled = list(map(mul, targets[head].weights, weights[head]))
            targets[head] = targets[head]._replace(weights=scaled)
        tags = {"upos": gold.words.upos} if self.decoding.keep_tags else {}
        words = Analysis.of_words(self.plain(gold).form, lang=gold.lang, **tags)
        return TrainingExample(Encoded(words, {}), targets)

    def batch(self, examples: Sequence[TrainingExample]) -> TrainingBatch:
        sentences = [example.sentence for example in examples]
        forms = self.told(sentences)
        pieces = {
            k: own.pieces.split(forms) for k, own in self.encoders.items() if not own.is_frozen
        }
        gold = self.network.gold([example.targets for example in examples], max(map(len, forms)))
        return TrainingBatch(sentences, pieces, gold)

    def forward(self, batch: TrainingBatch) -> tuple[States, dict[str, Tensor]]:
        return self.network(self.inputs(self._with_vectors(batch.sentences, batch.pieces)))

    def loss(self, batch: TrainingBatch) -> Tensor:
        """For each word."""
        words = sum(len(sentence.words) for sentence in batch.sentences)
        return self.network.loss(*self(batch), batch.gold) / words  # type: ignore[call-arg]

    def fill_caches(self, root: Path, sentences: Iterable[Analysis]) -> None:
        """From now on its frozen encoders read each sentence once, and these at once."""
        forms = self.told(Encoded(self.plain(words), {}) for words in sentences)
        for name, encoder in self.encoders.items():
            if encoder.is_frozen:
                self.caches[name] = encoder.cached_in(root)
                self.caches[name].fill(forms)

    def _with_vectors(
        self, sentences: list[Encoded], learning: Mapping[str, list[Pieces]]
    ) -> list[Encoded]:
        forms, found = self.told(sentences), {}
        for name, encoder in self.encoders.items():
            read = self.caches[name].read if name in self.caches else encoder.predict
            found[name] = encoder(learning[name]) if name in learning else read(forms)
        return [
            Encoded(words, own | {name: rows[i] for name, rows in found.items()})
            for i, (words, own) in enumerate(sentences)
        ]

    def _mapped(self, encoder: str, vectors: Tensor) -> Tensor:
        vectors = on_device(vectors, self.network.root.device).float()
        return vectors @ self.maps[encoder].T if encoder in self.maps else vectors
