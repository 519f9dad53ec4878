"""Fewer feed-forward units in the layers of a BERT-like transformer.

A pruned unit keeps its place, with zeros as its output weights, so the transformer keeps its
published shape. ONNX Runtime's graph leaves such units out.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .encoder import WordEncoder
from .least_squares import Sums, fit_ridge
from .pieces import Words


def live_units(layer: Any) -> Tensor:
    return layer.output.dense.weight.any(0).nonzero()[:, 0]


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
def live_units_alone(transformer: Any) -> Iterator[None]:
    """For now the pruned units are gone, so they cost no time and cannot come back by learning."""
    whole = []
    for layer in transformer.encoder.layer:
        first, second, kept = layer.intermediate.dense, layer.output.dense, live_units(layer)
        for module, name, axis in ((first, "weight", 0), (first, "bias", 0), (second, "weight", 1)):
            whole.append((module, name, axis, kept, weight := getattr(module, name)))
            setattr(module, name, nn.Parameter(weight.detach().index_select(axis, kept)))
    try:
        yield
    finally:
        for module, name, axis, kept, weight in whole:
            weight.data.index_copy_(axis, kept, getattr(module, name).data)
            setattr(module, name, weight)


def _inputs_of(dense: nn.Module, encoder: WordEncoder, sample: Sequence[Words]) -> Tensor:
    seen: list[Tensor] = []
    with dense.register_forward_pre_hook(lambda module, given: seen.append(given[0].float())):
        encoder(sample)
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
