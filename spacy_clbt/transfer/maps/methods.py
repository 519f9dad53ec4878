"""Linear maps W from target vectors X to source vectors Y, applied as `x @ W.T`.

Every method needs only sums over the linked words, so the vectors themselves are never kept.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from ...errors import ClbtError
from ...nn.least_squares import Sums

# With fewer links per dimension than this, a map mostly fits noise.
LINKS_PER_DIMENSION = 10


def fit_orthogonal(yx: Tensor) -> Tensor:
    """Return the rotation W that minimises |X Wᵀ - Y|. The CLBT paper prints its transpose."""
    u, _, vt = torch.linalg.svd(yx, full_matrices=False)
    return (u @ vt).float()


def fit_shrunk(sums: Sums) -> Tensor:
    """The orthogonal map, drawn toward the identity. Both sides must share an encoder.

    The pull is the mean singular value of YᵀX, and grows where links are scarce.
    """
    width = len(sums.yx)
    scarcity = max(1.0, LINKS_PER_DIMENSION * width / sums.links)
    pull = scarcity * torch.linalg.svdvals(sums.yx).mean()
    return fit_orthogonal(sums.yx + pull * torch.eye(width))


def halfway(rotation: Tensor) -> Tensor:
    """The rotation by half of each of its angles."""
    return fit_orthogonal(rotation + torch.eye(len(rotation)))


def fit_by_descent(batches: Iterator[Sums], held_out: Sums | None, max_steps: int = 1000) -> Tensor:
    """The CLBT paper's unconstrained map: Adam from the identity, on the mean squared distance.

    `batches` has no end. The map that was best on `held_out` is returned once none does better.
    """
    weight = torch.eye(*next(batches).yx.shape)
    adam = torch.optim.Adam([weight], lr=0.001, weight_decay=0.01)
    best, best_loss, best_step = weight.clone(), float("inf"), 0
    for step, batch in enumerate(islice(batches, max_steps), 1):
        weight.grad = 2 * (weight @ batch.xx.float() - batch.yx.float()) / batch.links
        adam.step()
        if held_out and step % 10 == 0:
            if (loss := held_out.loss(weight)) < best_loss:
                best, best_loss, best_step = weight.clone(), loss, step
            elif step - best_step >= 100:
                break
    return best if held_out else weight.detach()


def read_map(path: Path) -> Tensor:
    """Read a map that the CLBT authors released, or a pipeline's `map.safetensors`."""
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except OSError:
        raise
    except Exception:  # An unpickler can fail in any way on bytes that are no pickle.
        stored = None
    weight = stored.get("weight") if isinstance(stored, dict) else None
    if not isinstance(weight, Tensor) or weight.dim() != 2:
        raise ClbtError(
            f"{path} is not a map: a file of plain tensors with a matrix called `weight`. "
            "Code in a pickle is never run."
        )
    return weight.float()
