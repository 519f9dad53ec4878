"""The learned segmenter in the form that ships, and giving it to a pipeline."""

import hashlib
import json
import lzma
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import safetensors.torch
from spacy import Language

from ..errors import ClbtError, check_format
from ..files import replacing
from ..nn.boundaries.finder import BoundaryFinder
from ..nn.boundaries.network import BoundaryNetwork, ProjectedTable
from ..nn.encoder import WordEncoder
from ..pipeline.components.segmenter import Segmenter
from ..pipeline.encoder_io import load_pretrained
from ..pipeline.meta import add_sources
from ..segment.languages import listed_abbreviations
from ..segment.positions import Orthography
from ..segment.word_edits import WordEdits
from .cache import load_cached
from .compression import compress, decompress

FORMAT = 1
SHIPPED = Path(__file__).parent / "segmenter_weights"
_NETWORK, _MANIFEST = "network.safetensors", "manifest.json.xz"


class Learned(NamedTuple):
    """What a language's treebanks taught, beside the network."""

    orthography: Orthography
    edits: WordEdits | None


def write_segmenter(
    network: BoundaryNetwork,
    encoder: str,
    languages: Mapping[str, Learned],
    sources: list[dict[str, str]],
    folder: Path,
) -> None:
    """The network reads the published word embeddings of `encoder`, which are not stored."""
    weights = safetensors.torch.save(compress(network.state_dict(), 8))
    by_language = {
        lang: {
            "orthography": {k: v for k, v in vars(orthography).items() if k != "abbreviations"},
            "edits": edits and edits.to_json(),
        }
        for lang, (orthography, edits) in languages.items()
    }
    manifest = {"format": FORMAT, "sha256": hashlib.sha256(weights).hexdigest(), "encoder": encoder}
    manifest |= {"languages": by_language, "sources": sources}
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / _NETWORK).write_bytes(weights)
        (scratch / _MANIFEST).write_bytes(lzma.compress(json.dumps(manifest).encode()))


def load_segmenter(pipe: Segmenter, nlp: Language, folder: Path = SHIPPED) -> None:
    """Give the segmenter of `nlp` the network, and all that was learned about its language."""
    try:
        manifest = json.loads(lzma.decompress((folder / _MANIFEST).read_bytes()))
    except lzma.LZMAError:
        raise ClbtError(f"{folder / _MANIFEST} is damaged. Install spacy-clbt again.") from None
    check_format(str(folder), manifest.get("format"), FORMAT)
    shared = Segmenter(pipe.name, pipe.lang, pipe.max_length)
    load_cached(shared, "segmenter", manifest["sha256"], lambda: _unpack(shared, manifest, folder))
    own = manifest["languages"].get(pipe.lang, {"orthography": {}, "edits": None})
    orthography = Orthography(**own["orthography"], abbreviations=listed_abbreviations(pipe.lang))
    pipe.finder = shared.finder and replace(shared.finder, orthography=orthography)
    pipe.splitter.edits = own["edits"] and WordEdits.from_json(own["edits"])
    add_sources(nlp.meta, manifest["sources"])


def new_network(encoder: str) -> tuple[BoundaryNetwork, WordEncoder]:
    """An untrained network, and the published encoder whose pieces it reads."""
    published = load_pretrained(encoder, [0])
    table = published.transformer.get_input_embeddings().weight.cpu()
    return BoundaryNetwork(ProjectedTable(table)), published


def _unpack(pipe: Segmenter, manifest: dict[str, Any], folder: Path) -> None:
    weights = (folder / _NETWORK).read_bytes()
    if hashlib.sha256(weights).hexdigest() != manifest["sha256"]:
        raise ClbtError(f"{folder / _NETWORK} is damaged. Install spacy-clbt again.")
    network, published = new_network(manifest["encoder"])
    network.eval().load_state_dict(decompress(safetensors.torch.load(weights)))
    network.pieces = cast(ProjectedTable, network.pieces).computed()
    pipe.finder = BoundaryFinder(network, published.pieces.tokenizer, pipe.lang, Orthography())
