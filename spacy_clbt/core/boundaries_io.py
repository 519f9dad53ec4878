"""A boundary finder as files. It holds all that it reads, and so needs no encoder."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from hashlib import sha256

import safetensors.torch
import torch

from ..nn.encoder import as_stored
from ..nn.quantization import Int8Embedding
from ..nn.unigram import shared_tokenizer
from ..process import shared
from ..runtime.boundaries import RuntimeBoundaryNetwork
from ..segment.positions import Orthography
from .boundaries import BoundaryFinder

_WEIGHTS, _SETTINGS, _TOKENIZER = "boundaries.safetensors", "boundaries.json", "tokenizer.json"


def dump_finder(finder: BoundaryFinder) -> dict[str, bytes]:
    weights = {name: as_stored(weight) for name, weight in finder.network.state_dict().items()}
    settings = json.dumps(asdict(finder.orthography), ensure_ascii=False, default=sorted)
    return {
        _WEIGHTS: safetensors.torch.save(weights),
        _SETTINGS: settings.encode(),
        _TOKENIZER: finder.tokenizer.to_str().encode(),
    }


def restore_finder(files: Mapping[str, bytes], lang: str) -> BoundaryFinder | None:
    if _WEIGHTS not in files:
        return None
    stored, settings = files[_WEIGHTS], json.loads(files[_SETTINGS])
    orthography = Orthography(**settings | {"abbreviations": frozenset(settings["abbreviations"])})
    network = shared(sha256(stored).digest(), partial(_restore_network, stored))
    return BoundaryFinder(network, shared_tokenizer(files[_TOKENIZER]), lang, orthography)


def _restore_network(stored: bytes) -> RuntimeBoundaryNetwork:
    weights = safetensors.torch.load(stored)
    table = Int8Embedding(weights["pieces.weight"], weights["pieces.scale"])
    with torch.random.fork_rng(devices=[]):
        network = RuntimeBoundaryNetwork(table, len(weights["languages"]))
    network.load_state_dict(weights)
    return network.eval()
