"""The parser's network: a BiLSTM over word vectors, under named heads."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..batching import batch_by_length
from ..decode.arcs import Scored
from ..decode.conventions import OWN
from ..decode.labels import LabelSet, Numbers, Target
from ..decode.spanning_trees import Heads, Scores
from ..errors import ClbtError
from ..ud import Analysis
from . import heads
from .heads.base import ArcHead, Gold, Head, ParserShape, States
from .layers import BiLSTM, SharedDropout
from .precision import autocast, on_device, uses_bf16

# Words in one call of the parser.
BUDGET = 2048
# The same and the padding in it, when a CPU predicts. In fp32, larger batches fall out of its
# cache. In bf16, padding is cheap and each new shape costs a kernel.
FP32_BATCH, _BF16_BATCH = (1024, 96), (2048, 400)

Targets = Mapping[str, Target]  # of one sentence, by head
ScoredBatch = tuple[list[int], dict[str, Scored]]  # some sentences' indices, and scores by head


def head_class(name: str) -> type[Head]:
    known = [m.name for m in pkgutil.iter_modules(heads.__path__) if m.name != "base"]
    if name not in known:
        raise ClbtError(f"The parser has no head called {name!r}. There are: {', '.join(known)}.")
    return import_module(f"{heads.__name__}.{name}").HEAD


def collect_labels(
    heads: Iterable[str], treebank: Iterable[Analysis], multilingual: bool = False
) -> dict[str, LabelSet]:
    by_language: dict[str, list[Analysis]] = {}
    for sentence in treebank:
        by_language.setdefault((multilingual and sentence.lang) or OWN, []).append(sentence)
    return {head: head_class(head).collect(by_language) for head in heads}


class ParserNetwork(nn.Module):
    def __init__(self, n_in: int, shape: ParserShape, labels: Mapping[str, LabelSet]) -> None:
        """It has a head for each of the `labels`, in their order."""
        super().__init__()
        self.n_in, self.shape, width = n_in, shape, shape.width
        self.dropout = SharedDropout(shape.dropout)
        self.project = nn.Linear(n_in, width) if shape.residual else nn.Identity()
        # Where the root stands among the inputs it stays zero, as a masked source does.
        self.root = nn.Parameter(torch.zeros(width if shape.residual else n_in), shape.residual)
        self.lstm = BiLSTM(len(self.root), shape.lstm_width, shape.lstm_depth, shape.dropout)
        self.heads: Any = nn.ModuleDict({n: head_class(n)(shape, labels[n]) for n in labels})

    @property
    def labels(self) -> dict[str, LabelSet]:
        return {name: head.labels for name, head in self.heads.items()}

    def targets(self, sentence: Analysis) -> Targets:
        return {name: head.target(sentence) for name, head in self.heads.items()}

    def gold(self, targets: Sequence[Targets], longest: int) -> dict[str, Gold]:
        """For the heads that have something to learn from this batch."""
        columns = {name: [row.get(name, Target()) for row in targets] for name in self.heads}
        taught = (name for name, column in columns.items() if any(own.labels for own in column))
        return {name: self.heads[name].gold(columns[name], longest) for name in taught}

    def forward(self, vectors: Sequence[Tensor]) -> tuple[States, dict[str, Tensor]]:
        """The states, and each head's scores."""
        states = self.states(vectors)
        return states, self.head_scores(states)

    def states(self, vectors: Sequence[Tensor]) -> States:
        device = self.root.device
        sizes = [len(rows) + 1 for rows in vectors]
        lengths, positions = on_device(sizes, device), torch.arange(max(sizes), device=device)
        present = positions < lengths[:, None]
        is_word = present & (positions > 0)
        possible = is_word[:, :, None] & present[:, None, :] & (positions[:, None] != positions)
        with autocast(device):
            words = self.project(self.dropout(_padded(vectors)))
            inputs = torch.cat([self.root.to(words.dtype).expand(len(words), 1, -1), words], 1)
            values = self.lstm(inputs, lengths)
            return States(values + inputs if self.shape.residual else values, is_word, possible)

    def head_scores(self, states: States) -> dict[str, Tensor]:
        scores: dict[str, Tensor] = {}
        with autocast(self.root.device):
            for name, head in self.heads.items():
                scores[name] = head(states, scores)
        return scores

    def loss(self, states: States, scores: dict[str, Tensor], gold: Mapping[str, Gold]) -> Tensor:
        total = states.values[..., :0].sum(dtype=torch.float32)  # a zero that has a gradient
        with autocast(device := self.root.device):
            for name, columns in gold.items():
                own = Gold._make(on_device(column, device) for column in columns)
                total = total + self.heads[name].loss(states, scores[name], own)
        return total

    def score_all(self, vectors: Sequence[Tensor]) -> Iterator[ScoredBatch]:
        """In batches of similar lengths."""
        on_cpu = _BF16_BATCH if uses_bf16(self.root.device) else FP32_BATCH
        limits = on_cpu if self.root.is_cpu else (BUDGET, 0)
        for batch in batch_by_length(list(map(len, vectors)), *limits):
            yield batch, self.score([vectors[i] for i in batch])

    @torch.no_grad()
    def score(self, vectors: Sequence[Tensor]) -> dict[str, Scored]:
        states, scores = self.eval()(vectors)

        def score_labels(head: ArcHead, arcs: Heads, numbers: Numbers) -> Scores:
            with torch.no_grad(), autocast(device := self.root.device):
                found = head.score_labels(states, torch.from_numpy(arcs).to(device))
            return found.cpu().numpy()[..., numbers]

        lengths = np.array(list(map(len, vectors)))
        return {
            name: Scored(scores[name].float().cpu().numpy(), lengths, partial(score_labels, head))
            for name, head in self.heads.items()
        }

    def add_labels(self, treebank: Iterable[Analysis], multilingual: bool = False) -> None:
        self.extend(collect_labels(self.heads, treebank, multilingual))

    def extend(self, labels: Mapping[str, LabelSet]) -> None:
        """Make room for more heads and labels. Weights stay the same objects, for an optimiser."""
        for name in (name for name in labels if name not in self.heads):
            self.heads[name] = head_class(name)(self.shape, labels[name]).to(self.root.device)
        for name, old in list(self.heads.items()):
            new = type(old)(self.shape, old.labels.extended(labels[name]))
            for path, weight in old.named_parameters():
                # Labels run along the first axis of a weight, and the new ones come last.
                if (larger := new.get_parameter(path).data).shape != weight.shape:
                    larger[: len(weight)] = weight.data
                    weight.data, weight.grad = larger.to(weight.device), None
            new.load_state_dict(dict(old.named_parameters()), assign=True)
            self.heads[name] = new

    def weights_for_inputs(self, convert: Callable[[Tensor], Tensor]) -> dict[str, Tensor]:
        """`convert` changes the last axis of the weights that read the word vectors."""
        weights = self.state_dict()
        readers = ["root", "lstm.forwards.0.weight_ih_l0", "lstm.backwards.0.weight_ih_l0"]
        for name in ["project.weight"] if self.shape.residual else readers:
            weights[name] = convert(weights[name])
        return weights


def _padded(vectors: Sequence[Tensor]) -> Tensor:
    """As `pad_sequence`, whose backward pass copies the whole batch once for each sentence."""
    rows, lengths = torch.cat(list(vectors)), np.array(list(map(len, vectors)))
    present = np.arange(lengths.max()) < lengths[:, None]
    places = on_device(np.flatnonzero(present), rows.device)
    padded = rows.new_zeros(present.size, rows.shape[1]).index_copy_(0, places, rows)
    return padded.view(*present.shape, -1)
