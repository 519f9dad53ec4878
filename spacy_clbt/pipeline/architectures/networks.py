"""The Thinc models of the word encoder and the parser: thin wrappers around torch modules."""

from collections.abc import Sequence
from typing import Any, NoReturn, cast

from spacy import registry
from thinc.api import Model

from ...errors import ClbtError
from ...nn.heads.base import ParserShape
from ...nn.pieces import Words
from .shim import TorchShim


@registry.architectures("spacy_clbt.word_encoder.v1")
def word_encoder(name: str, layers: list[int], rate_scale: float = 1.0) -> Model:
    """Read `layers` of the Hugging Face model `name`. It learns at `rate_scale` times the rate."""
    attrs = {"name": name, "layers": layers}
    return Model("word_encoder", _encode, attrs=attrs, shims=[TorchShim(rate_scale)])


@registry.architectures("spacy_clbt.graph_parser.v1")
def graph_parser(
    tok2vec: Model,
    lstm_width: int = 192,
    lstm_depth: int = 1,
    residual: bool = True,
    arc_width: int = 256,
    label_width: int = 64,
    dropout: float = 0.15,
    label_share: float = 0.5,
    heads: list[str] = ["tags", "features", "lemmas", "tree", "graph"],  # noqa: B006
) -> Model:
    """A BiLSTM over `tok2vec`, and `heads` that each fill a column, in their order.

    With `residual`, the input is projected to the BiLSTM's width and added to its output.
    `label_share` is the ACE paper's lambda: the labels' share of the loss, beside the arcs'.
    """
    if "tree" not in heads or "graph" in heads[: heads.index("tree")]:
        raise ClbtError(f"The heads are {heads}, but must have tree, and graph only after it.")
    sizes = lstm_width, lstm_depth, residual, arc_width, label_width
    shape = ParserShape(*sizes, dropout, label_share)
    parts: Any = {"layers": [tok2vec], "refs": {"tok2vec": tok2vec}, "shims": [TorchShim()]}
    return Model("graph_parser", _forward, attrs={"shape": shape, "heads": heads}, **parts)


def torch_shim(model: Model) -> TorchShim:
    return cast(TorchShim, model.shims[0])


def torch_module(model: Model) -> Any:
    if (module := torch_shim(model).module) is None:
        raise ClbtError(f"The {model.name} has no weights yet. Call nlp.initialize() first.")
    return module


def _encode(model: Model, sentences: Sequence[Words], is_train: bool) -> Any:
    """The gradient comes back through torch's autograd graph, so Thinc has nothing to do."""
    if is_train:
        encoder = torch_module(model)
        return encoder(encoder.pieces.split(sentences)), lambda gradient: None
    stored = torch_shim(model).stored
    return (stored if stored and stored.can_predict() else torch_module(model)).predict(
        sentences
    ), None


def _forward(model: Model, inputs: object, is_train: bool) -> NoReturn:
    raise ClbtError("The graph_parser is run by dep_graph, in its `pipe` and its `update`.")
