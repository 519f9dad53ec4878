"""What a pipeline's meta.json says of its data and its accuracy."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..core.base_model import encoder_credit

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
    """Credit more data. The pipeline's licence lists its own and those of all its sources."""
    sources = list(meta.get("sources") or [])
    for source in more:
        if (source["license"], _place(source)) not in (
            (s.get("license"), _place(s)) for s in sources
        ):
            sources.append(source)
    licences = [*(meta.get("license") or "").split("; "), *(s.get("license") for s in sources)]
    meta.update(sources=sources, license="; ".join(dict.fromkeys(filter(None, licences))))


def credit_encoder(meta: dict[str, Any], name: str) -> None:
    """Unless it has its credit, which may be the user's own."""
    places = (_place(source) or "" for source in meta.get("sources") or [])
    if not any(Path(place).name == Path(name).name for place in places):
        add_sources(meta, [encoder_credit(name)])


def _place(source: Mapping[str, str]) -> str | None:
    return source.get("url") or source.get("name")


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
