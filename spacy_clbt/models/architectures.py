"""The Thinc models of the word encoder and the parser: thin wrappers around torch modules."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from spacy import registry
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from torch import Tensor

from ..errors import ClbtError
from .batching import batch_by_length
from .labels import Prediction, Target
from .parser import Decoding, GraphParser, ParserShape
from .pieces import Words
from .precision import uses_bf16
from .shim import TorchShim

# Words in one call of the parser.
_BUDGET = 2048
# The same and the padding in it, when a CPU predicts. In fp32, larger batches fall out of its
# cache. In bf16, padding is cheap and each new shape costs a kernel.
_FP32_BATCH, _BF16_BATCH = (1024, 96), (2048, 400)


@registry.architectures("spacy_clbt.word_encoder.v1")
def word_encoder(name: str, layers: list[int], rate_scale: float = 1.0) -> Model[Any, Any]:
    """Read `layers` of the Hugging Face model `name`. It learns at `rate_scale` times the rate."""
    attrs = {"name": name, "layers": layers}
    return Model("word_encoder", _encode, attrs=attrs, shims=[TorchShim(rate_scale)])


@registry.architectures("spacy_clbt.graph_parser.v1")
def graph_parser(
    tok2vec: Model[Any, Any],
    lstm_width: int = 192,
    lstm_depth: int = 1,
    residual: bool = True,
    arc_width: int = 256,
    label_width: int = 64,
    dropout: float = 0.15,
    label_share: float = 0.5,
) -> Model[Any, Any]:
    """A BiLSTM and biaffine scorers over `tok2vec`. It reads one Doc of words per sentence.

    With `residual`, the input is projected to the BiLSTM's width and added to its output.
    `label_share` is the ACE paper's lambda: the labels' share of the loss, beside the arcs'.
    """
    shape = ParserShape(
        lstm_width, lstm_depth, residual, arc_width, label_width, dropout, label_share
    )
    model: Model[Any, Any] = Model(
        "graph_parser", _parse, layers=[tok2vec], refs={"tok2vec": tok2vec}, shims=[TorchShim()]
    )
    model.attrs["shape"] = shape
    return model


def torch_shim(model: Model[Any, Any]) -> TorchShim:
    return cast(TorchShim, model.shims[0])


def torch_module(model: Model[Any, Any]) -> Any:
    if (module := torch_shim(model).module) is None:
        raise ClbtError(f"The {model.name} has no weights yet. Call nlp.initialize() first.")
    return module


def learn_graphs(model: Model[Any, Any], sentences: list[Doc], targets: list[Target]) -> float:
    """Add the gradient of the mean loss per word to the parser and its sources.

    Labels are scored on the gold arcs, so the forward pass needs the targets.
    """
    parser: GraphParser = torch_module(model).train()
    arrays, backprop = model.get_ref("tok2vec").begin_update(sentences)
    vectors = [xp2torch(rows, requires_grad=True, device=parser.root.device) for rows in arrays]
    n_words, total = sum(map(len, vectors)), 0.0
    for batch in batch_by_length([len(rows) for rows in vectors], _BUDGET):
        loss = parser.loss([vectors[i] for i in batch], [targets[i] for i in batch]) / n_words
        loss.backward()
        total += loss.item()
    backprop([torch2xp(cast(Tensor, rows.grad), ops=model.ops) for rows in vectors])
    return total


def _encode(
    model: Model[Any, Any], sentences: Sequence[Words], is_train: bool
) -> tuple[list[Tensor], Callable[[object], None]]:
    """The gradient comes back through torch's autograd graph, so Thinc has nothing to do."""
    encoder = torch_module(model)
    return (encoder if is_train else encoder.predict)(sentences), lambda gradient: None


def _parse(
    model: Model[Any, Any], sentences: list[Doc], is_train: bool
) -> tuple[list[Prediction], Callable[[object], None]]:
    if is_train:
        raise ClbtError("The graph_parser learns from gold graphs, through dep_graph's update().")
    return parse_graphs(model, sentences, Decoding()), lambda gradient: None


def parse_graphs(
    model: Model[Any, Any], sentences: list[Doc], decoding: Decoding
) -> list[Prediction]:
    parser: GraphParser = torch_module(model).eval()
    arrays = model.get_ref("tok2vec").predict(sentences) if sentences else []
    vectors = [xp2torch(rows, device=parser.root.device) for rows in arrays]
    predictions: dict[int, Prediction] = {}
    on_cpu = _BF16_BATCH if uses_bf16(parser.root.device) else _FP32_BATCH
    limits = on_cpu if parser.root.is_cpu else (_BUDGET, 0)
    for batch in batch_by_length([len(rows) for rows in vectors], *limits):
        found = parser.predict([vectors[i] for i in batch], decoding)
        predictions.update(zip(batch, found, strict=True))
    return [predictions[i] for i in range(len(vectors))]
