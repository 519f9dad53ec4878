"""Word embeddings as the inputs of a graph, so that a table on disk is never copied."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.quantization import Int8Embedding
from ..nn.split_table import SplitTable

# From the pieces' numbers to the inputs that `GraphWriter.looked_up` reads.
Table = Callable[[Any], dict[str, Any]]


def stored_table(parts: Mapping[str, Tensor]) -> Table:
    """`parts` are those of an `Embedding`, an `Int8Embedding` or a `SplitTable`, by name."""
    arrays = {name: part.detach().numpy() for name, part in parts.items()}
    if "coarse" in arrays:
        return partial(_split_rows, SplitTable(**arrays))
    scales = {"scales": arrays["scale"]} if "scale" in arrays else {}
    return lambda pieces: {"pieces": pieces, "table": arrays["weight"], **scales}


def live_table(module: nn.Module) -> Table:
    if type(module) in (nn.Embedding, Int8Embedding):
        return stored_table(dict(module.named_parameters()))
    return partial(_computed_rows, module)


def _split_rows(table: SplitTable, pieces: Any) -> dict[str, Any]:
    rows = {"table": table.rows(pieces), "scales": table.scale[pieces]}
    return rows | {"pieces": np.arange(len(pieces))}


@torch.no_grad()
def _computed_rows(module: nn.Module, pieces: Any) -> dict[str, Any]:
    rows = module(torch.from_numpy(pieces)).half().numpy()
    return {"table": rows, "pieces": np.arange(len(pieces))}
