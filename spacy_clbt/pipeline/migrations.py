"""Reading what earlier releases stored in a format that has since changed."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from spacy import Language
from thinc.api import Config

from ..decode.conventions import OWN, Conventions
from ..decode.labels import LabelSet
from ..ud import Analysis, Dep, parse_conllu

_Weight = TypeVar("_Weight")

# The parser's format 1 had no named heads.
_HEAD_WEIGHTS = {
    "tags": "heads.tags.scorer",
    "tree_arcs": "heads.tree.arc_scorer",
    "tree_labels": "heads.tree.label_scorer",
    "graph_arcs": "heads.graph.arc_scorer",
    "graph_paths": "heads.graph.paths",
    "graph_labels": "heads.graph.label_scorer",
}
_OLD_WEIGHT = re.compile(rf"(?<![^/])({'|'.join(_HEAD_WEIGHTS)})(?=\.[^/]*(/[^/]*)?$)")
_SEARCH_HAD = {"nlp": ["batch_size"], "training": ["seed", "gpu_allocator"], "initialize": []}


def migrate_weights(weights: Mapping[str, _Weight]) -> dict[str, _Weight]:
    """A parser's weights, or a run's state, under today's names."""
    return {_OLD_WEIGHT.sub(lambda m: _HEAD_WEIGHTS[m[1]], name): w for name, w in weights.items()}


def read_labels(stored: Mapping[str, Any]) -> LabelSet:
    """Before the parser's format 3, a head's only conventions were one language's spellings."""
    if "conventions" in stored:
        return LabelSet.from_json(stored)
    own = Conventions(spellings=stored.get("spellings", {}))
    return LabelSet(stored["names"], stored.get("annotated", True), {OWN: own})


def migrate_heads(labels: dict[str, Any]) -> dict[str, Any]:
    graph = {"annotated": labels["enhanced"], "spellings": labels.get("spellings", {})}
    heads = {name: {"names": labels.get(name, [])} for name in ("tags", "lemmas", "tree", "graph")}
    return heads | {"graph": heads["graph"] | graph}


def migrate_sentence(stored: str) -> dict[str, Any]:
    """A sentence of format 1 was JSON, with its CoNLL-U and each node's probabilities."""
    record = json.loads(stored)
    sentence = Analysis.of(*parse_conllu(record.pop("conllu")))
    if rows := record.pop("probabilities", None):
        deps = [
            tuple(Dep(*dep[:2], sure) for dep, sure in zip(deps, row[1:], strict=True))
            for deps, row in zip(sentence.deps, rows, strict=True)
        ]
        sentence = replace(sentence, head_probability=[row[0] for row in rows], deps=deps)
    return record | sentence.to_arrays()


def without_added_defaults(config: Config) -> Config:
    """A shipped search's config as it was in format 1, without spaCy's defaults and the heads."""
    config, defaults = config.copy(), Language.default_config
    for section, kept in _SEARCH_HAD.items():
        for key, default in defaults[section].items():
            if key not in kept and config.get(section, {}).get(key, ...) == default:
                del config[section][key]
    config["components"].get("dep_graph", {}).get("model", {}).pop("heads", None)
    return config
