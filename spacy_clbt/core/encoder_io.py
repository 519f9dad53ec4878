"""Getting a word encoder from Hugging Face, and storing it with a pipeline.

`transformers` takes seconds to import, so each function imports what it needs of it.
"""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import safetensors.torch
import torch
from thinc.api import get_torch_default_device

from ..errors import ClbtError
from ..nn.encoder import WordEncoder, as_stored
from ..nn.pieces import PieceTokenizer
from ..nn.quantization import Int8Embedding
from ..nn.unigram import prepared, shared_tokenizer
from ..nn.word_forming import FormingShape, add_forming, forming_of
from ..process import quiet_transformers
from ..runtime.encoder import RuntimeEncoder
from .base_model import fetch_base_model

_MAX_PIECES = 512


def load_pretrained(name: str, layers: Sequence[int]) -> WordEncoder:
    """Load a model by its Hugging Face name or from a folder, cut above the highest layer."""
    from transformers import AutoModel

    _check_layers(name, (config := published_config(name)).num_hidden_layers, layers)
    settings = {"num_hidden_layers": max(*layers, 1), "return_dict": True}
    if hasattr(config, "attention_probs_dropout_prob"):
        # On a CPU its random numbers cost more than the attention itself.
        settings["attention_probs_dropout_prob"] = 0
    with _explained(name), quiet_transformers():
        config = published_config(name, **settings)
        # By default it would fetch kernels from the hub. A stored encoder has none of those.
        transformer = AutoModel.from_pretrained(
            fetch_base_model(name), config=config, use_kernels=False
        )
    transformer.pooler = None
    transformer = transformer.to(get_torch_default_device()).float()
    return RuntimeEncoder(transformer, published_pieces(name), layers)


def published_pieces(name: str) -> PieceTokenizer:
    if fetch_base_model(name) == name:
        return _read_pieces(name)
    stored, *sizes = _pinned_tokenizer(name)
    return PieceTokenizer(shared_tokenizer(stored), *sizes)


@lru_cache(maxsize=1)
def _pinned_tokenizer(name: str) -> tuple[bytes, int, int]:
    """Both the segmenter and the encoder ask for it, and reading it takes two seconds."""
    pieces = _read_pieces(name)
    return pieces.tokenizer.to_str().encode(), pieces.unknown, pieces.max_pieces


def _read_pieces(name: str) -> PieceTokenizer:
    from transformers import AutoTokenizer

    with _explained(name), quiet_transformers():
        tokenizer = AutoTokenizer.from_pretrained(fetch_base_model(name), add_prefix_space=True)
    sizes = tokenizer.unk_token_id or 0, min(tokenizer.model_max_length, _MAX_PIECES)
    return PieceTokenizer(prepared(tokenizer.backend_tokenizer), *sizes)


def published_config(name: str, **changes: object) -> Any:
    from transformers import AutoConfig

    with _explained(name):
        return AutoConfig.from_pretrained(fetch_base_model(name), **changes)


def with_layers(encoder: WordEncoder, layers: Sequence[int]) -> WordEncoder:
    """The same weights, read at other layers and cut above the highest."""
    config = copy.deepcopy(encoder.transformer.config)
    _check_layers("This encoder", config.num_hidden_layers, layers)
    config.num_hidden_layers = max(*layers, 1)
    return RuntimeEncoder(_built(config, encoder.transformer.state_dict()), encoder.pieces, layers)


def dump_encoder(encoder: WordEncoder, omit_frozen: bool) -> dict[str, bytes]:
    """Return the encoder's files. Without its frozen weights it needs its base model to load."""
    # A wheel's table is no longer the base model's, and no base model forms words.
    omit_frozen &= not (encoder.has_coarse_table or forming_of(encoder.transformer))
    weights = {
        name: as_stored(weight)
        for name, weight in encoder.transformer.named_parameters()
        if weight.requires_grad or not omit_frozen
    }
    config = copy.copy(encoder.transformer.config)
    config.name_or_path = ""
    settings = {
        "transformer": config.to_dict(),
        "layers": encoder.layers,
        "unknown_piece": encoder.pieces.unknown,
        "max_pieces": encoder.pieces.max_pieces,
        "rounded_table": encoder.has_quantized_table,
        "complete": not omit_frozen,
        "fingerprint": encoder.fingerprint,
    }
    return {
        "encoder.json": json.dumps(settings, indent=1).encode(),
        "tokenizer.json": encoder.pieces.tokenizer.to_str().encode(),
        "weights.safetensors": safetensors.torch.save(weights),
    }


def restore_transformer(config: Mapping[str, Any], weights: Mapping[str, torch.Tensor]) -> Any:
    from transformers import AutoConfig

    return _built(AutoConfig.for_model(**config), weights)


def restore_checkpoint(files: Mapping[str, bytes], base_name: str) -> WordEncoder:
    """An encoder that was stored without its frozen weights."""
    settings = json.loads(files["encoder.json"])
    weights = safetensors.torch.load(files["weights.safetensors"])
    encoder = load_pretrained(base_name, settings["layers"])
    encoder.transformer.load_state_dict(weights, strict=False)
    if encoder.pieces.tokenizer.to_str().encode() != files["tokenizer.json"]:
        encoder.pieces.tokenizer = shared_tokenizer(files["tokenizer.json"])
    if settings.get("rounded_table"):
        encoder.quantize_table()
    if encoder.fingerprint != settings["fingerprint"]:
        raise ClbtError(
            f"This checkpoint takes its frozen weights from {base_name}, "
            "which has changed since the checkpoint was trained."
        )
    return encoder


def _check_layers(name: str, depth: int, layers: Sequence[int]) -> None:
    if not layers or not 0 <= min(layers) <= max(layers) <= depth:
        raise ClbtError(f"{name} has layers 0 to {depth}, so layers {list(layers)} cannot be read.")


def _built(config: Any, weights: Mapping[str, torch.Tensor]) -> Any:
    from transformers import AutoModel
    from transformers.initialization import no_init_weights

    with no_init_weights():
        transformer = AutoModel.from_config(config, dtype=torch.float16)
    transformer.pooler = None
    if shape := getattr(config, "word_forming", None):
        add_forming(transformer, FormingShape(**shape))
    table = transformer.get_input_embeddings()
    name = next(name for name, module in transformer.named_modules() if module is table)
    if (scale := weights.get(f"{name}.scale")) is not None:
        transformer.set_input_embeddings(Int8Embedding(weights[f"{name}.weight"], scale))
    if missing := sorted(dict(transformer.named_parameters()).keys() - weights.keys()):
        raise ClbtError(f"The stored encoder lacks the weights {missing[0]}.")
    transformer.load_state_dict(weights, strict=False, assign=True)
    embeddings = transformer.get_input_embeddings().weight
    for tensor in (*transformer.parameters(), *transformer.buffers()):
        if tensor is not embeddings and tensor.is_floating_point():
            tensor.data = tensor.data.float()
    return transformer.to(get_torch_default_device())


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (ClbtError, MemoryError):
        raise
    except Exception as error:  # Those of a dropped connection have no common base class.
        raise ClbtError(f"Cannot load the encoder {name}: {error}") from error
