"""Which encoders a search is offered: those that can read the language, tuned to its treebank."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from spacy import registry
from thinc.api import fix_random_seed

from ..core.encoder_io import load_pretrained, published_pieces
from ..errors import ClbtError
from ..files import sha256
from ..pipeline.folders import find_encoder, pipeline_folder
from ..pipeline.loading import core_of, load_stored
from ..pipeline.saving import save_pipeline
from ..pipeline.training.swapping import sample_words, swap_encoder
from ..training.adaptation import WORDS_PER_BATCH, fine_tune
from ..training.batches import count_batches
from ..training.checkpoint import Checkpoint, run_digest
from ..transfer.coverage import unfamiliar_script
from ..ud import Analysis, Graph, format_conllu
from .report import say
from .settings import Encoder, Settings
from .start import ADAPTED

_RATE, _RATE_SCALE = 0.001, 0.1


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
            folder = _tuned_pipeline(encoder, start, treebank, settings.tuning_updates, cache)
            encoders[name] = Encoder(pipeline=str(folder))
    return {ADAPTED: own} | encoders


def _can_read(name: str, encoder: Encoder, treebank: Sequence[Graph]) -> bool:
    pieces = encoder.name and published_pieces(encoder.name)
    if found := pieces and unfamiliar_script(pieces, sample_words(treebank, "xx")):
        say(f"{name} is left out, as it hardly knows the {found[0]} script: {found[1]}.")
    return not found


def _tuned_pipeline(
    encoder: Encoder, start: str, treebank: Sequence[Graph], updates: int, cache: Path
) -> Path:
    """The folder of `start` with this encoder in place of its own. It is trained once, resumably.

    So the encoder has heads to learn under that know more than a small treebank can teach.
    """
    updates = max(updates, count_batches((len(g.words) for g in treebank), WORDS_PER_BATCH))
    stored = sorted(pipeline_folder(start).glob("*/*.safetensors"))
    facts = [encoder.name, encoder.layers, encoder.tune, updates, *map(sha256, stored)]
    run = run_digest([*facts, *map(format_conllu, treebank)])
    if (folder := cache / f"tuned-{run[:12]}").exists():
        return folder
    say(f"Tuning {encoder.name} on the treebank")
    fix_random_seed(0)
    nlp, name = load_stored(start), str(encoder.name)
    own = load_pretrained(name, encoder.published_layers())
    swap_encoder(nlp, name, own, treebank, _RATE_SCALE)
    parser, gold = core_of(nlp), list(map(Analysis.of, treebank))
    parser.network.add_labels(gold)
    checkpoint = Checkpoint(folder.with_suffix(".checkpoint"), run)
    with own.tuning(encoder.tune, masked=0):
        fine_tune(parser, list(map(parser.example, gold)), updates, _RATE, checkpoint=checkpoint)
    save_pipeline(nlp, folder, "A candidate of an ACE search.")
    checkpoint.path.unlink(missing_ok=True)
    return folder


def _table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "candidates.toml").read_text(encoding="utf-8"))
