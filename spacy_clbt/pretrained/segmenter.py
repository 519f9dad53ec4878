"""The learned segmenter in the form that ships."""

import hashlib
import json
import lzma
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import safetensors.torch
from torch import Tensor

from ..core.base_model import base_model
from ..core.boundaries import BoundaryFinder
from ..core.encoder_io import load_pretrained
from ..errors import ClbtError, check_format
from ..files import replacing
from ..nn.boundaries import BoundaryNetwork, ProjectedTable
from ..nn.encoder import WordEncoder
from ..segment.learned import Learned
from ..segment.positions import Orthography
from .compression import compress, decompress
from .weights import checked_bytes

FORMAT = 2
SHIPPED_SEGMENTER = Path(__file__).parent / "segmenter_weights"
SMALL_SEGMENTER = SHIPPED_SEGMENTER.with_name("small_segmenter_weights")
_NETWORK, _MANIFEST = "network.safetensors", "manifest.json.xz"


def segmenter_for(encoder: str | None) -> Path:
    """The one that reads the encoder's own word embeddings, so that no other is fetched."""
    return SMALL_SEGMENTER if encoder == base_model()["small"]["name"] else SHIPPED_SEGMENTER


def write_segmenter(
    network: BoundaryNetwork,
    encoder: str,
    languages: Mapping[str, Learned],
    sources: list[dict[str, str]],
    folder: Path,
) -> None:
    """The network reads the published word embeddings of `encoder`, which are not stored."""
    weights = safetensors.torch.save(compress(network.state_dict(), 8))
    by_language = {lang: own.to_json() for lang, own in languages.items()}
    manifest = {"format": FORMAT, "sha256": hashlib.sha256(weights).hexdigest(), "encoder": encoder}
    manifest |= {"languages": by_language, "sources": sources}
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / _NETWORK).write_bytes(weights)
        (scratch / _MANIFEST).write_bytes(lzma.compress(json.dumps(manifest).encode()))


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(lzma.decompress((folder / _MANIFEST).read_bytes()))
    except lzma.LZMAError:
        raise ClbtError(f"{folder / _MANIFEST} is damaged. Install spacy-clbt again.") from None
    check_format(str(folder), manifest.get("format"), FORMAT)
    return manifest


def stored_weights(folder: Path, manifest: dict[str, Any]) -> dict[str, Tensor]:
    return decompress(safetensors.torch.load(checked_bytes(folder / _NETWORK, manifest["sha256"])))


def unpack_finder(folder: Path, manifest: dict[str, Any]) -> BoundaryFinder:
    """For no language in particular."""
    weights = stored_weights(folder, manifest)
    network, published = new_network(manifest["encoder"], len(weights["languages"]))
    network.eval().load_state_dict(weights)
    network.pieces = cast(ProjectedTable, network.pieces).computed()
    return BoundaryFinder(network, published.pieces.tokenizer, "xx", Orthography())


def new_network(encoder: str, languages: int) -> tuple[BoundaryNetwork, WordEncoder]:
    """An untrained network, and the published encoder whose pieces it reads."""
    published = load_pretrained(encoder, [0])
    table = published.transformer.get_input_embeddings().weight.cpu()
    return BoundaryNetwork(ProjectedTable(table), languages), published
