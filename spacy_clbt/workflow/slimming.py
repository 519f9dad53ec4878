"""A smaller copy of a pipeline for its wheel: pieces in other scripts get coarser embeddings."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import regex
import safetensors.numpy

from ..nn.pieces import PieceTokenizer
from ..nn.split_table import SplitTable
from ..nn.unigram import UnigramTokenizer, shared_tokenizer
from ..pipeline.components.serialization import StoredAsFiles
from ..pipeline.components.word_encoder import WordEncoderPipe
from ..pipeline.shipped.scripts import scripts_of
from ..pipeline.stored_encoder import TABLE
from ..runtime.int8 import SAMPLE

_WEIGHTS = "weights.safetensors"
# So many pieces stay exact in any script. A vocabulary has its commonest first.
_COMMONEST = 10_000


def slim_pipeline(folder: Path, lang: str) -> None:
    """Rewrite its encoders. Text that is all in the language's script parses as before."""
    if foreign := _foreign_letters(lang):
        for settings in folder.glob("*/encoder.json"):
            _Slimmed(foreign).from_disk(settings.parent).to_disk(settings.parent)


def _foreign_letters(code: str) -> regex.Pattern[str] | None:
    """None for a language whose script is not known."""
    if not (scripts := scripts_of(code)):
        return None
    scripts |= {"Zyyy", "Zinh"}
    try:
        return regex.compile("[^" + "".join(rf"\p{{Script={own}}}" for own in scripts) + "]")
    except regex.error:
        return None


class _Slimmed(StoredAsFiles):
    """An encoder's files. One that is slim already, or whose table is not in 8 bits, stays."""

    FORMAT, name = WordEncoderPipe.FORMAT, "The encoder"

    def __init__(self, foreign: regex.Pattern[str]) -> None:
        self.foreign, self.files = foreign, dict[str, bytes]()

    def dump_files(self) -> dict[str, bytes]:
        return self.files

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        self.files = {name: files[name] for name in files if name != "manifest.json"}
        settings = json.loads(self.files["encoder.json"])
        config, weights = settings["transformer"], safetensors.numpy.load(self.files[_WEIGHTS])
        if config.get("coarse_table") or f"{TABLE}.scale" not in weights:
            return
        table, scale = weights.pop(f"{TABLE}.weight"), weights.pop(f"{TABLE}.scale")
        # Other vocabularies, such as RoBERTa's of bytes, may not spell a piece in its script.
        tokenizer = shared_tokenizer(self.files["tokenizer.json"])
        if not isinstance(tokenizer, UnigramTokenizer) or table.shape[1] % 2:
            return
        is_exact = self._exact_pieces(tokenizer, len(table), settings["unknown_piece"])
        parts = SplitTable.of(table, scale, is_exact)._asdict()
        weights |= {f"{TABLE}.{name}": np.ascontiguousarray(part) for name, part in parts.items()}
        config["coarse_table"] = True
        self.files["encoder.json"] = json.dumps(settings, indent=1).encode()
        self.files[_WEIGHTS] = safetensors.numpy.save(weights)

    def _exact_pieces(self, tokenizer: UnigramTokenizer, count: int, unknown: int) -> np.ndarray:
        is_exact = np.ones(count, bool)
        for piece, number in tokenizer.get_vocab().items():
            is_exact[number] = number < _COMMONEST or not self.foreign.search(piece)
        # The 8-bit graph is fitted to the sample, and must come out as it would with every row.
        (words,) = PieceTokenizer(tokenizer, unknown, count).split([SAMPLE.split()])
        is_exact[[*tokenizer.get_added_tokens_decoder(), *(n for word in words for n in word)]] = 1
        return is_exact
