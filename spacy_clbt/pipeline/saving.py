"""Assembling pipelines from others, and saving them with their name and credits."""

import json
import os
from copy import deepcopy
from pathlib import Path
from typing import Any

import spacy
from safetensors import SafetensorError
from spacy import Language

from ..about import __version__
from ..errors import ClbtError
from ..files import check_replaceable, replacing
from ..files.cache import EXPORTED
from .components.word_encoder import encoders_of
from .exporting import add_exported
from .loading import parser_of
from .meta import add_sources, credit_encoder


def remake(nlp: Language, source: Language, name: str, **changes: Any) -> Any:
    """Give `nlp` a component like that of `source`, with some settings changed and no weights.

    The config is a setting's only home, so this is the way to change one.
    """
    config = source.get_pipe_config(name).copy() | changes
    factory = config.pop("factory")
    if name in nlp.pipe_names:
        return nlp.replace_pipe(name, factory, config=config)
    return nlp.add_pipe(factory, name, config=config)


def copy_pipeline(nlp: Language) -> Language:
    copy = spacy.util.load_model_from_config(nlp.config.copy()).from_bytes(nlp.to_bytes())
    copy.batch_size, copy.meta = nlp.batch_size, deepcopy(nlp.meta)
    return copy


def add_credits(nlp: Language, path: Path | None) -> None:
    """Record the data that a pipeline learned from: a JSON object with `sources`, as in meta.json.

    If it has a `notice`, the pipeline gives that as a warning whenever it is loaded.
    """
    if path is None:
        return
    try:
        credits: dict[str, Any] = json.loads(path.read_bytes())
        add_sources(nlp.meta, credits["sources"])
    except (ValueError, KeyError, TypeError):
        raise ClbtError(f'{path} is not like {{"sources": [{{"license": "MIT"}}]}}.') from None
    if notice := credits.get("notice"):
        parser_of(nlp).notice = notice


def inherit_credits(nlp: Language, pipeline: Path) -> None:
    """Record the data of a stored pipeline from which `nlp` took weights."""
    if "sources" in spacy.util.get_model_meta(pipeline):
        add_credits(nlp, pipeline / "meta.json")


def inherit_settings(nlp: Language, source: Language) -> None:
    """Give a pipeline that is built from the components of `source` its credits and batch size."""
    nlp.batch_size = source.batch_size
    nlp.meta.update({key: source.meta[key] for key in ("sources", "license") if key in source.meta})


def check_destination(path: Path, source: str | None = None) -> None:
    """Saving replaces a folder whole, so it must not hold anything but an earlier result."""
    if source and path.resolve() == Path(source).resolve():
        raise ClbtError(f"{path} is the source pipeline. Name another folder for the new one.")
    is_pipeline = (path / "config.cfg").is_file() and (path / "meta.json").is_file()
    if path.exists() and not is_pipeline and (path.is_file() or any(path.iterdir())):
        raise ClbtError(f"{path} exists and is not a pipeline. Name a new or an empty folder.")
    if path.exists() and not os.access(parent := path.resolve().parent, os.W_OK):
        raise ClbtError(
            f"Cannot replace {path}, as {parent} is read-only. Name a folder in {path}."
        )
    if is_pipeline:
        # meta.json names the components. It is read as text, as it may be damaged.
        meta = (path / "meta.json").read_text(encoding="utf-8", errors="replace")
        parts = (p.name for p in path.iterdir() if not (p.is_dir() and f'"{p.name}"' in meta))
        check_replaceable(path, parts, ("config.cfg", "meta.json", "tokenizer", "vocab", EXPORTED))


def save_pipeline(
    nlp: Language, path: Path, description: str, name: str | None = None, exported: bool = False
) -> None:
    """Write a pipeline that needs no other file. By default it takes its name from the folder."""
    check_destination(path)
    name = name or path.resolve().name.removeprefix(f"{nlp.meta['lang']}_")
    nlp.meta.update(
        name=name if name.isascii() and name.isidentifier() else "clbt_dep",
        version=__version__,
        description=" ".join(filter(None, [parser_of(nlp).notice, description])),
        # With no upper bound: later releases open what this one wrote.
        requirements=[f"spacy-clbt>={__version__}"],
    )
    _forget_training_run(nlp)
    for pipe in encoders_of(nlp):
        pipe.encoder.quantize_table()
        credit_encoder(nlp.meta, pipe.model.attrs["name"])
    with replacing(path) as scratch:
        try:
            nlp.to_disk(scratch)
        except SafetensorError as error:  # Its own way to say that the disk is full.
            raise ClbtError(f"Cannot write {path}: {error}") from None
        if exported:
            add_exported(scratch)


def _forget_training_run(nlp: Language) -> None:
    """Reset the sections that name the files and the length of one run."""
    defaults = Language.default_config
    nlp.config.pop("steps", None)
    score_weights = nlp.config["training"]["score_weights"]
    for section in ("paths", "corpora", "training", "initialize"):
        nlp.config[section] = defaults.copy()[section]
    nlp.config["training"]["score_weights"] = score_weights
