"""Which encoders a search is offered: those that can read the language, tuned to its treebank."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from spacy import registry

from ..core.encoder_io import published_pieces
from ..errors import ClbtError
from ..pipeline.folders import find_encoder
from ..pipeline.training.swapping import sample_words
from ..transfer.coverage import unfamiliar_script
from ..ud import Graph
from .report import say
from .settings import Encoder, Settings
from .start import ADAPTED
from .tuning import tuned_pipeline


@registry.misc("spacy_clbt.paper_encoders.v1")
def paper_encoders(lang: str) -> dict[str, dict[str, str]]:
    """For `[search.encoders]`: the ACE paper's candidates for one of its languages."""
    table = _table()
    if lang not in table["languages"]:
        known = ", ".join(table["languages"])
        raise ClbtError(f"The ACE paper lists no candidates for {lang!r}, only for {known}.")
    names = table["all"] | table["languages"][lang]
    return {key: {"name": name} for key, name in names.items()}


@registry.misc("spacy_clbt.own_encoder.v1")
def own_encoder(lang: str, name: str | None = None) -> str | None:
    """`name`, or else the ACE paper's BERT for the language, unless that is the English one."""
    if name is not None:
        return name
    languages = _table()["languages"]
    listed = languages.get(lang, {}).get("bert")
    return listed if lang == "en" or listed != languages["en"]["bert"] else None


def offered(settings: Settings, treebank: Sequence[Graph], cache: Path) -> dict[str, Encoder]:
    """The config's encoders and that of the start. One that is tuned comes as a pipeline."""
    encoders = {
        name: encoder
        for name, encoder in settings.encoders.items()
        if not settings.skip_unreadable or _can_read(name, encoder, treebank)
    }
    if not (start := settings.start):
        if frozen := [name for name, encoder in encoders.items() if encoder.tune]:
            say(f"With no pipeline to start from, the search does not tune {', '.join(frozen)}.")
        return encoders
    if ADAPTED in encoders:
        raise ClbtError(f"[search.encoders] cannot have {ADAPTED!r}: that is the start's encoder.")
    own = Encoder(pipeline=start, map=bool(find_encoder(start, ADAPTED).projector))
    for name, encoder in encoders.items():
        if encoder.tune:
            folder = tuned_pipeline(encoder, start, treebank, settings.tuning_updates, cache)
            encoders[name] = Encoder(pipeline=str(folder))
    return {ADAPTED: own} | encoders


def _can_read(name: str, encoder: Encoder, treebank: Sequence[Graph]) -> bool:
    pieces = encoder.name and published_pieces(encoder.name)
    if found := pieces and unfamiliar_script(pieces, sample_words(treebank, "xx")):
        say(f"{name} is left out, as it hardly knows the {found[0]} script: {found[1]}.")
    return not found


def _table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "candidates.toml").read_text(encoding="utf-8"))
