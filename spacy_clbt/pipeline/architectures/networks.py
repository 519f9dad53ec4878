"""The Thinc models of the word encoder and the parser: thin wrappers around torch modules."""

from collections.abc import Sequence
from typing import Any, cast

from spacy import registry
from thinc.api import Model, torch2xp, xp2torch

from ...batching import batch_by_length
from ...decode.arcs import Decoding
from ...errors import ClbtError
from ...nn.encoder import WordEncoder
from ...nn.heads.base import ParserShape
from ...nn.parser import BUDGET, GraphParser, Targets
from ...nn.pieces import Words
from ...runtime.parser import fast_scorer
from ...ud import Analysis
from ..stored_encoder import StoredEncoder
from .shim import TorchShim
from .sources import WordInput, embed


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
    heads: list[str] = ["tags", "lemmas", "tree", "graph"],  # noqa: B006
) -> Model:
    """A BiLSTM over `tok2vec`, and `heads` that each fill a column, in their order.

    With `residual`, the input is projected to the BiLSTM's width and added to its output.
    `label_share` is the ACE paper's lambda: the labels' share of the loss, beside the arcs'.
    """
    if "tree" not in heads or "graph" in heads[: heads.index("tree")]:
        raise ClbtError(f"The heads are {heads}, but must have tree, and graph only after it.")
    sizes = lstm_width, lstm_depth, residual, arc_width, label_width
    shape = ParserShape(*sizes, dropout, label_share, heads)
    parts: Any = {"layers": [tok2vec], "refs": {"tok2vec": tok2vec}, "shims": [TorchShim()]}
    return Model("graph_parser", _parse, attrs={"shape": shape}, **parts)


def torch_shim(model: Model) -> TorchShim:
    return cast(TorchShim, model.shims[0])


def torch_module(model: Model) -> Any:
    if (module := torch_shim(model).module) is None:
        raise ClbtError(f"The {model.name} has no weights yet. Call nlp.initialize() first.")
    return module


def predicting_encoder(model: Model) -> WordEncoder | StoredEncoder:
    stored = torch_shim(model).stored
    return stored if stored and stored.can_predict() else torch_module(model)


def learn_graphs(model: Model, sentences: list[WordInput], targets: list[Targets]) -> float:
    """Add the gradient of the mean loss per word to the parser and its sources."""
    parser: GraphParser = torch_module(model).train()
    arrays, backprop = embed(model.get_ref("tok2vec"), sentences, is_train=True)
    vectors = [xp2torch(rows, requires_grad=True, device=parser.root.device) for rows in arrays]
    n_words, total = sum(map(len, vectors)), 0.0
    for batch in batch_by_length([len(rows) for rows in vectors], BUDGET):
        states, scores = parser([vectors[i] for i in batch])
        loss = parser.loss(states, scores, [targets[i] for i in batch]) / n_words
        loss.backward()
        total += loss.item()
    backprop([torch2xp(rows.grad, ops=model.ops) for rows in vectors])  # type: ignore[arg-type, misc]
    return total


def _encode(model: Model, sentences: Sequence[Words], is_train: bool) -> Any:
    """The gradient comes back through torch's autograd graph, so Thinc has nothing to do."""
    encode = torch_module(model) if is_train else predicting_encoder(model).predict
    return encode(sentences), lambda gradient: None


def _parse(model: Model, sentences: list[WordInput], is_train: bool) -> Any:
    if is_train:
        raise ClbtError("The graph_parser learns from gold graphs, through dep_graph's update().")
    return parse_graphs(model, sentences, Decoding()), lambda gradient: None


def parse_graphs(model: Model, sentences: list[WordInput], decoding: Decoding) -> list[Analysis]:
    parser: GraphParser = torch_module(model)
    arrays = embed(model.get_ref("tok2vec"), sentences, is_train=False)[0] if sentences else []
    vectors = [xp2torch(rows, device=parser.root.device) for rows in arrays]
    words = [sentence.words for sentence in sentences]
    return parser.analyse(words, vectors, decoding, fast_scorer(parser))
