"""A multilingual parser in the form that ships: a small difference from the published encoder."""

import hashlib
import json
import lzma
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from ..core.base_model import encoder_knows
from ..core.encoder_io import load_pretrained
from ..core.network_io import dump_network, restore_network
from ..core.parser import Parser
from ..decode.arcs import Decoding
from ..decode.calibration import Calibration
from ..errors import ClbtError, check_format
from ..files import replacing
from ..nn.encoder import WordEncoder
from ..nn.heads.base import ParserShape
from ..nn.pruning import narrowed, pruned_layers
from ..nn.word_forming import LANGUAGES, SHIFTS, FormingShape, add_forming, forming_of
from ..runtime.parser import RuntimeNetwork
from ..segment.languages import MULTILINGUAL
from .compression import compress, decompress

FORMAT = 3
SHIPPED = Path(__file__).parent / "weights"
SIZES = {"base": SHIPPED, "small": SHIPPED.with_name("small_weights")}
# The encoder's difference gets as many bits a weight as fit in this many bytes.
_ENCODER_BYTES = 18_500_000
_LEAST_SHIFT_BITS, _MOST_SHIFT_BITS = 3, 4
_LABELS = "parser.json.xz"
# Beside the name of a pruned layer, for its live units.
_UNITS = ":units"
# Which pieces have their shifts stored. The others have none.
_SHIFTED = f"{SHIFTS}:pieces"


def write_weights(
    parser: Parser, facts: Mapping[str, Any], folder: Path, most_bits: int = 4
) -> None:
    """Store a parser of one encoder, whose word embeddings must be the published ones.

    `facts` has a manifest's `encoder`, `parser`, `batch_size` and `sources`, and any `projected`.
    With `shares_labels` among them, the labels and lexicons are the shipped file's, and not stored.
    """
    (encoder,) = parser.encoders.values()
    tuned, units = encoder.transformer, pruned_layers(encoder.transformer)
    published = load_pretrained(facts["encoder"]["name"], encoder.layers).transformer
    if forming := forming_of(tuned):
        _add_blank_forming(published, forming.shape)
    with narrowed(tuned, units), narrowed(published, units):
        changes = _changes(tuned, published.state_dict())
    apart = {f"{name}{_UNITS}": own.int().cpu() for name, own in units.items()}
    shifts = changes.pop(SHIFTS, None)
    if LANGUAGES in changes:  # An error here would be the same in all of a language's pieces.
        apart[LANGUAGES] = changes.pop(LANGUAGES).half()
    count = sum(change.numel() for change in changes.values())
    bits = max(1, min(8 * _ENCODER_BYTES // max(count, 1), most_bits))
    if shifts is not None:
        apart[_SHIFTED] = shifts.any(1)
        shift_bits = max(_LEAST_SHIFT_BITS, min(bits, _MOST_SHIFT_BITS))
        apart |= compress({SHIFTS: shifts[apart[_SHIFTED]]}, shift_bits)
    stored, shares_labels = dump_network(parser.network), facts.get("shares_labels", False)
    own = safetensors.torch.load(stored["weights.safetensors"])
    files = {
        "encoder.safetensors": safetensors.torch.save(compress(changes, bits) | apart),
        "parser.safetensors": safetensors.torch.save(compress(own, 8)),
        _LABELS: (SHIPPED / _LABELS).read_bytes()
        if shares_labels
        else lzma.compress(stored["parser.json"]),
    }
    graphs = parser.network.labels["graph"]
    manifest = {
        "format": FORMAT,
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        "shares_labels": shares_labels,
        "languages": graphs.languages,
        "with_graphs": [lang for lang in graphs.languages if graphs.conventions[lang].annotated],
        "projected": facts.get("projected", []),
        "forming": forming and forming.shape._asdict(),
        **{key: facts[key] for key in ("batch_size", "encoder", "parser", "sources")},
    }
    with replacing(folder) as scratch:
        scratch.mkdir()
        for name in files.keys() - {_LABELS} if shares_labels else files:
            (scratch / name).write_bytes(files[name])
        text = json.dumps(manifest, ensure_ascii=False, indent=1)
        (scratch / "manifest.json").write_text(f"{text}\n", encoding="utf-8")


class Weights:
    """A folder that `write_weights` wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
        check_format(str(folder), self.manifest.get("format"), FORMAT)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.manifest["sha256"]).encode()).hexdigest()[:16]

    @property
    def encoder_name(self) -> str:
        return str(self.manifest["encoder"]["name"])

    @cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        """By language, if these very weights have been measured."""
        return self._measured("scores.json", "languages")

    @cached_property
    def calibrations(self) -> dict[str, Calibration]:
        """By kind of language, if these very weights have been calibrated."""
        lines = self._measured("calibration.json", "kinds")
        return {kind: Calibration(**line) for kind, line in lines.items()}

    def decoding(self, lang: str) -> Decoding:
        """A language whose treebank has enhanced graphs gets the learned ones, and no rules."""
        by_rules = lang not in self.manifest["with_graphs"]
        return Decoding(lang, True, False, by_rules, self.calibration(lang))

    def calibration(self, lang: str) -> Calibration | None:
        return self.calibrations.get(self.calibrated_as(lang))

    def calibrated_as(self, lang: str) -> str:
        """No gold trees show how projected ones do in a language that the encoder lacks."""
        return "source" if self.kind_of(lang) == "source" else _by_encoder(lang)

    @property
    def languages(self) -> list[str]:
        """Those that it learned, from a treebank or from parallel text."""
        return sorted({*self.manifest["languages"], *self.manifest.get("projected", ())})

    def data_of(self, lang: str) -> str:
        """What it learned the language from, in words."""
        kinds = {"treebank": "languages", "parallel text": "projected"}
        own = (name for name, key in kinds.items() if lang in self.manifest.get(key, ()))
        return " and ".join(own) or "other languages"

    def expected_las(self, lang: str) -> float | None:
        scores = self.scores.get(lang, {})
        return scores.get("LAS") or scores.get("estimated LAS")

    def kind_of(self, lang: str) -> str:
        if lang in self.manifest["languages"]:
            return "source"
        if lang in self.languages:
            return "projected"
        return _by_encoder(lang)

    def parser(self, lang: str = MULTILINGUAL) -> Parser:
        """It can learn further, and be written again, so a long run can go in stages."""
        return Parser.of(self.encoder(), self.network(), self.decoding(lang))

    def encoder(self) -> WordEncoder:
        encoder = load_pretrained(self.encoder_name, self.manifest["encoder"]["layers"])
        stored = safetensors.torch.load(self._read("encoder.safetensors"))
        units = {k.removesuffix(_UNITS): v.long() for k, v in stored.items() if k.endswith(_UNITS)}
        if shape := self.manifest.get("forming"):
            _add_blank_forming(encoder.transformer, FormingShape(**shape))
        with narrowed(encoder.transformer, units):
            for name, change in decompress(stored).items():
                weight = encoder.transformer.get_parameter(name)
                rows = stored[_SHIFTED] if name == SHIFTS else slice(None)
                weight.data[rows] += change.to(weight)
        encoder.quantize_table()
        encoder.weights_changed()
        return encoder

    def network(self) -> RuntimeNetwork:
        weights = decompress(safetensors.torch.load(self._read("parser.safetensors")))
        files = {"parser.json": lzma.decompress(self._read(_LABELS))}
        shape = ParserShape(*(self.manifest["parser"][field.name] for field in fields(ParserShape)))
        files["weights.safetensors"] = safetensors.torch.save(weights)
        (source,) = self.manifest["parser"]["tok2vec"]["sources"].values()
        return restore_network(files, shape, source["width"])

    def _measured(self, name: str, key: str) -> dict[str, dict[str, Any]]:
        path = self.folder / name
        measured = json.loads(path.read_bytes()) if path.exists() else {}
        return measured[key] if measured.get("weights") == self.digest else {}

    def _read(self, name: str) -> bytes:
        folder = SHIPPED if name == _LABELS and self.manifest.get("shares_labels") else self.folder
        return checked_bytes(folder / name, self.manifest["sha256"][name])


def checked_bytes(path: Path, checksum: str) -> bytes:
    if hashlib.sha256(content := path.read_bytes()).hexdigest() != checksum:
        raise ClbtError(f"{path} is damaged. Install spacy-clbt again.")
    return content


def shipped_weights(size: str = "base") -> Weights:
    if size not in SIZES:
        raise ClbtError(f"There is no size {size!r}. The sizes are {' and '.join(SIZES)}.")
    return Weights(SIZES[size])


def _by_encoder(lang: str) -> str:
    return "unseen" if encoder_knows(lang) or lang == MULTILINGUAL else "unknown"


def _add_blank_forming(transformer: Any, shape: FormingShape) -> None:
    """No published model forms words, so those weights are a difference from zero."""
    add_forming(transformer, shape)
    transformer.forming.lift.weight.data.zero_()


def _changes(tuned: Any, published: Mapping[str, Tensor]) -> dict[str, Tensor]:
    table = tuned.get_input_embeddings()
    # A checkpoint is in half precision, so a weight that has not learned differs by that rounding.
    return {
        name: weight.detach().cpu() - published[name].cpu()
        for name, weight in tuned.named_parameters()
        if not any(weight is part for part in table.parameters())
        and not weight.half().equal(published[name].half())
    }
