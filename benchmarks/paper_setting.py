"""The CLBT paper's pipelines, run from the feature cache.

These are the steps of `clbt transfer` and `clbt evaluate`. But each text is encoded once, however
many maps are tried on it, and no pipeline is written.
"""

from functools import cache
from pathlib import Path

import spacy
from torch import Tensor

from spacy_clbt import Graph
from spacy_clbt.core.sources import Encoded
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.pipeline import ENCODER
from spacy_clbt.pipeline.loading import core_of, load_stored
from spacy_clbt.transfer.maps.linking import Linked, Spaces, link_text
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.graph import words_only

from .data import ntrex

RESULTS = Path("metrics/paper")


class CachedPipeline:
    def __init__(self, name: str) -> None:
        self.parser = core_of(load_stored(f"pipelines/{name}"))
        self.cache = self.parser.encoders[ENCODER].cached_in(Path("cache"))

    def encode(self, gold: list[Graph]) -> list[Tensor]:
        return self.cache.read([[word.form for word in graph.words] for graph in gold])

    def parse(
        self, gold: list[Graph], vectors: list[Tensor], weight: Tensor | None = None
    ) -> list[Graph]:
        """Parse gold words and UPOS from the given vectors, after the map `weight`."""
        self.parser.maps = (
            {} if weight is None else {ENCODER: weight.to(self.parser.network.root.device)}
        )
        given = (Analysis.of(words_only(graph, upos=True)) for graph in gold)
        sentences = [
            Encoded(words, {ENCODER: rows}) for words, rows in zip(given, vectors, strict=True)
        ]
        return [analysis.to_graph() for analysis in self.parser.analyse(sentences)]


@cache
def pipeline(encoder: str) -> CachedPipeline:
    """The English parser that was trained on `encoder`: bert, mbert or xlmr."""
    spacy.prefer_gpu()
    return CachedPipeline(f"en_paper_{encoder}")


def linked_ntrex(lang: str) -> list[list[Linked]]:
    """English BERT's vectors linked to multilingual BERT's, in batches."""
    spaces = Spaces(pipeline("bert").cache.read, pipeline("mbert").cache.read)
    return list(link_text(ntrex(lang), spaces))


def attachment_scores(gold: list[Graph], system: list[Graph]) -> dict[str, float]:
    scores = percentages(Comparison(gold, system).scores())
    return {metric: scores[metric] for metric in ("LAS", "UAS")}
