"""The CLBT paper's pipelines, run from the feature cache.

These are the steps of `clbt transfer` and `clbt evaluate`. But each text is encoded once, however
many maps are tried on it, and no pipeline is written.
"""

from functools import cache
from pathlib import Path

import spacy
from torch import Tensor

from spacy_clbt import Graph
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.nn.feature_cache import FeatureCache
from spacy_clbt.pipeline import ENCODER
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs, words_only
from spacy_clbt.pipeline.doc.handover import vectors_of
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.loading import load_stored, parser_of
from spacy_clbt.transfer.maps.linking import Linked, Spaces, link_text

from .data import ntrex

RESULTS = Path("metrics/paper")


class CachedPipeline:
    def __init__(self, name: str) -> None:
        self.nlp = load_stored(f"pipelines/{name}")
        self.cache = FeatureCache(Path("cache"), self.nlp.get_pipe(ENCODER).encoder)  # type: ignore[attr-defined]

    def encode(self, gold: list[Graph]) -> list[Tensor]:
        return self.cache.read([[word.form for word in graph.words] for graph in gold])

    def parse(
        self, gold: list[Graph], vectors: list[Tensor], weight: Tensor | None = None
    ) -> list[Graph]:
        """Parse gold words and UPOS from the given vectors, after the map `weight`."""
        weight = None if weight is None else weight.to(vectors[0].device)
        docs = [doc_from_graphs(self.nlp.vocab, [words_only(graph, upos=True)]) for graph in gold]
        for doc, rows in zip(docs, vectors, strict=True):
            vectors_of(doc)[ENCODER] = rows if weight is None else rows @ weight.T
        parsed = parser_of(self.nlp).pipe(docs, batch_size=self.nlp.batch_size)
        return [load_graphs(doc)[0] for doc in parsed]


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
