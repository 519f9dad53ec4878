"""Fewer feed-forward units in the layers of a BERT-like transformer.

A pruned unit keeps its place, with zeros as its output weights, so the transformer keeps its
published shape. ONNX Runtime's graph leaves such units out.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .encoder import WordEncoder
from .least_squares import Sums, fit_ridge
from .pieces import Words
from .readers import is_bert_like


def live_units(layer: Any) -> Tensor:
    """An even number of them, as 8-bit products come in pairs."""
    is_live = layer.output.dense.weight.any(0)
    count = int(is_live.sum())
    return is_live.argsort(descending=True, stable=True)[: count + count % 2].sort().values


def pruned_layers(transformer: Any) -> dict[str, Tensor]:
    """The live units of each layer that has others, by its name."""
    layers = transformer.encoder.layer if is_bert_like(transformer.config.to_dict()) else ()
    return {
        f"encoder.layer.{depth}": units
        for depth, layer in enumerate(layers)
        if len(units := live_units(layer)) < len(layer.intermediate.dense.weight)
    }


@torch.no_grad()
def prune(encoder: WordEncoder, units: int, sample: Sequence[Words]) -> None:
    """Keep the `units` of each layer that move its output most. They stand in for the others."""
    for layer in encoder.transformer.encoder.layer:
        dense, inputs = layer.output.dense, _inputs_of(layer.output.dense, encoder, sample)
        mean = inputs.mean(0)
        inputs -= mean
        kept = _least_redundant(inputs.T @ inputs, dense.weight, units)
        lost = dense.weight.index_fill(1, kept, 0)
        stand_in = fit_ridge(Sums.of(inputs[:, kept], inputs @ lost.T)).to(lost.device)
        dense.bias += lost @ mean - stand_in @ mean[kept]
        dense.weight -= lost
        dense.weight[:, kept] += stand_in
    encoder.weights_changed()


@contextmanager
def narrowed(transformer: Any, units: Mapping[str, Tensor]) -> Iterator[None]:
    """For now these layers have only these units. The others come back as pruned ones."""
    whole = []
    for name, kept in units.items():
        layer = transformer.get_submodule(name)
        first, second = layer.intermediate.dense, layer.output.dense
        for module, part, axis in ((first, "weight", 0), (first, "bias", 0), (second, "weight", 1)):
            weight = getattr(module, part)
            whole.append((module, part, axis, kept.to(weight.device), weight))
            narrow = weight.data.index_select(axis, kept.to(weight.device))
            setattr(module, part, nn.Parameter(narrow, weight.requires_grad))
            weight.data.zero_()  # With zeros on both sides, a unit gets no gradient.
    try:
        yield
    finally:
        for module, part, axis, kept, weight in whole:
            weight.data.index_copy_(axis, kept, getattr(module, part).data)
            setattr(module, part, weight)


def _inputs_of(dense: nn.Module, encoder: WordEncoder, sample: Sequence[Words]) -> Tensor:
    seen: list[Tensor] = []
    with dense.register_forward_pre_hook(lambda module, given: seen.append(given[0].float())):
        encoder(encoder.pieces.split(sample))
    return torch.cat([rows.flatten(0, -2) for rows in seen])


def _least_redundant(covariance: Tensor, weight: Tensor, count: int) -> Tensor:
    """Drop, a few at a time, the units that the rest can best replace (Hassibi and Stork 1992)."""
    covariance, weight = covariance.double(), weight.double()
    covariance.diagonal().add_(0.01 * covariance.diagonal().mean())
    kept, target = torch.arange(len(covariance), device=weight.device), weight @ covariance
    while len(kept) > count:
        inverse = torch.linalg.inv(covariance[kept][:, kept])
        worth = (target[:, kept] @ inverse).square().sum(0) / inverse.diagonal()
        kept = kept[worth.topk(max(count, len(kept) * 7 // 8)).indices]
    return kept.sort().values
