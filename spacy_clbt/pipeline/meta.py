"""What a pipeline's meta.json says of its data and its accuracy."""

from collections.abc import Iterable, Mapping
from typing import Any

# spaCy's names for the official metrics.
PERFORMANCE = {
    "UPOS": "pos_acc",
    "UFeats": "morph_acc",
    "Lemmas": "lemma_acc",
    "UAS": "dep_uas",
    "LAS": "dep_las",
    "ELAS": "elas",
    "EULAS": "eulas",
}


def add_sources(meta: dict[str, Any], more: Iterable[Mapping[str, str]]) -> None:
    """Credit more data. The pipeline's licence lists those of all its sources."""
    sources = meta.get("sources", [])
    sources = sources + [source for source in more if source not in sources]
    licences = dict.fromkeys(source["license"] for source in sources)
    meta.update(sources=sources, license="; ".join(licences))


def record_scores(meta: dict[str, Any], scores: Mapping[str, Any] | None) -> None:
    """`scores` has percentages, as `clbt evaluate` writes them, and says what they were taken on.

    They stand twice, as spaCy's tools read `performance` but `spacy info` leaves that out.
    """
    measured = {name: key for name, key in PERFORMANCE.items() if name in (scores or ())}
    meta.pop("performance", None)
    meta.pop("scores", None)
    if scores and measured:
        meta["scores"] = dict(scores)
        meta["performance"] = {key: round(scores[name] / 100, 4) for name, key in measured.items()}
