"""Moving a trained parser's weights into one with more labels or other inputs."""

from collections.abc import Callable

from torch import Tensor

from .parser import GraphParser


def copy_into_larger(old: GraphParser, new: GraphParser) -> None:
    """Labels run along the first axis of a weight, and the new ones come last."""
    weights = new.state_dict()
    for name, weight in old.state_dict().items():
        weights[name][: len(weight)] = weight


def with_inputs(parser: GraphParser, convert: Callable[[Tensor], Tensor]) -> dict[str, Tensor]:
    """The weights for other inputs. `convert` changes the last axis of those that read them."""
    weights = parser.state_dict()
    readers = ["root", "lstm.forwards.0.weight_ih_l0", "lstm.backwards.0.weight_ih_l0"]
    for name in ["project.weight"] if parser.residual else readers:
        weights[name] = convert(weights[name])
    return weights
