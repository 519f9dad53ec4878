"""Moving a trained parser's weights into one with more labels or fewer inputs."""

from torch import Tensor

from .parser import GraphParser


def copy_into_larger(old: GraphParser, new: GraphParser) -> None:
    """Labels run along the first axis of a weight, and the new ones come last."""
    weights = new.state_dict()
    for name, weight in old.state_dict().items():
        weights[name][: len(weight)] = weight


def keep_inputs(parser: GraphParser, kept: Tensor) -> dict[str, Tensor]:
    """The weights without the input columns for which `kept` is false."""
    weights = parser.state_dict()
    readers = ["root", "lstm.forwards.0.weight_ih_l0", "lstm.backwards.0.weight_ih_l0"]
    for name in ["project.weight"] if parser.residual else readers:
        weights[name] = weights[name][..., kept.to(parser.root.device)]
    return weights
