"""The parser's network as files, also those of earlier releases."""

import json
import re
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from typing import Any, TypeVar

import safetensors.torch
from thinc.api import get_torch_default_device

from ..decode.conventions import OWN, Conventions
from ..decode.labels import LabelSet
from ..nn.heads.base import ParserShape
from ..nn.parser import ParserNetwork
from ..process import shared
from ..runtime.parser import RuntimeNetwork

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


def dump_network(network: ParserNetwork, **notes: object) -> dict[str, bytes]:
    heads = {name: labels.to_json() for name, labels in network.labels.items()}
    settings = {"heads": heads, "width": network.n_in, **notes}
    weights = {name: weight.cpu() for name, weight in network.state_dict().items()}
    return {
        "parser.json": json.dumps(settings, ensure_ascii=False, indent=1).encode(),
        "weights.safetensors": safetensors.torch.save(weights),
    }


def shared_network(files: Mapping[str, bytes], shape: ParserShape) -> RuntimeNetwork:
    """That of any other pipeline which was loaded from the same contents."""
    contents = {name: files[name] for name in ("parser.json", "weights.safetensors")}
    key = shape, get_torch_default_device(), *(sha256(own).digest() for own in contents.values())
    return shared(key, partial(restore_network, contents, shape))


def restore_network(
    files: Mapping[str, bytes], shape: ParserShape, width: int = 0
) -> RuntimeNetwork:
    """`width` is that of its inputs, where the labels were stored for another network."""
    settings = json.loads(files["parser.json"])
    heads = settings.pop("heads", None) or _migrate_heads(settings["labels"])
    labels = {name: _read_labels(stored) for name, stored in heads.items()}
    network = RuntimeNetwork(width or settings["width"], shape, labels)
    network.load_state_dict(migrate_weights(safetensors.torch.load(files["weights.safetensors"])))
    network.notes = settings
    return network.to(get_torch_default_device())


def migrate_weights(weights: Mapping[str, _Weight]) -> dict[str, _Weight]:
    """A parser's weights, or a run's state, under today's names."""
    return {_OLD_WEIGHT.sub(lambda m: _HEAD_WEIGHTS[m[1]], name): w for name, w in weights.items()}


def _read_labels(stored: Mapping[str, Any]) -> LabelSet:
    """Before the parser's format 3, a head's only conventions were one language's spellings."""
    if "conventions" in stored:
        return LabelSet.from_json(stored)
    own = Conventions(spellings=stored.get("spellings", {}))
    return LabelSet(stored["names"], stored.get("annotated", True), {OWN: own})


def _migrate_heads(labels: dict[str, Any]) -> dict[str, Any]:
    graph = {"annotated": labels["enhanced"], "spellings": labels.get("spellings", {})}
    heads = {name: {"names": labels.get(name, [])} for name in ("tags", "lemmas", "tree", "graph")}
    return heads | {"graph": heads["graph"] | graph}
