"""The parser: a BiLSTM under named heads. It reads words and their vectors, and knows no Doc."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..batching import batch_by_length, in_threads
from ..decode.arcs import Decoding, Scored
from ..decode.labels import LabelSet, Numbers, Target
from ..decode.names import with_opening_names
from ..decode.spanning_trees import Heads, Scores
from ..errors import ClbtError
from ..segment.dictionary import is_only_a_name
from ..ud import Analysis
from . import heads
from .heads.base import ArcHead, Head, ParserShape, States
from .layers import BiLSTM, SharedDropout
from .precision import autocast, uses_bf16

# Words in one call of the parser.
BUDGET = 2048
# The same and the padding in it, when a CPU predicts. In fp32, larger batches fall out of its
# cache. In bf16, padding is cheap and each new shape costs a kernel.
_FP32_BATCH, _BF16_BATCH = (1024, 96), (2048, 400)

Targets = Mapping[str, Target]  # of one sentence, by head
Score = Callable[[Sequence[Tensor]], dict[str, Scored]]  # a batch's scores, by head


def head_class(name: str) -> type[Head]:
    known = [m.name for m in pkgutil.iter_modules(heads.__path__) if m.name != "base"]
    if name not in known:
        raise ClbtError(f"The parser has no head called {name!r}. There are: {', '.join(known)}.")
    return import_module(f"{heads.__name__}.{name}").HEAD


class GraphParser(nn.Module):
    def __init__(self, n_in: int, shape: ParserShape, labels: Mapping[str, LabelSet]) -> None:
        super().__init__()
        self.n_in, self.shape, width = n_in, shape, shape.width
        self.dropout = SharedDropout(shape.dropout)
        self.project = nn.Linear(n_in, width) if shape.residual else nn.Identity()
        # Where the root stands among the inputs it stays zero, as a masked source does.
        self.root = nn.Parameter(torch.zeros(width if shape.residual else n_in), shape.residual)
        self.lstm = BiLSTM(len(self.root), shape.lstm_width, shape.lstm_depth, shape.dropout)
        self.heads: Any = nn.ModuleDict({n: head_class(n)(shape, labels[n]) for n in shape.heads})
        self.has_learned = False

    def train(self, mode: bool = True) -> Self:
        self.has_learned |= mode
        return super().train(mode)

    @property
    def labels(self) -> dict[str, LabelSet]:
        return {name: head.labels for name, head in self.heads.items()}

    def targets(self, sentence: Analysis) -> Targets:
        return {name: head.target(sentence) for name, head in self.heads.items()}

    def forward(self, vectors: Sequence[Tensor]) -> tuple[States, dict[str, Tensor]]:
        """The states, and each head's scores."""
        states = self.states(vectors)
        return states, self.head_scores(states)

    def states(self, vectors: Sequence[Tensor]) -> States:
        device = self.root.device
        lengths = torch.tensor([len(rows) + 1 for rows in vectors], device=device)
        positions = torch.arange(int(lengths.max()), device=device)
        present = positions < lengths[:, None]
        is_word = present & (positions > 0)
        possible = is_word[:, :, None] & present[:, None, :] & (positions[:, None] != positions)
        with autocast(device):
            words = self.project(self.dropout(_padded(vectors, is_word[:, 1:])))
            inputs = torch.cat([self.root.to(words.dtype).expand(len(words), 1, -1), words], 1)
            values = self.lstm(inputs, lengths)
            return States(values + inputs if self.shape.residual else values, is_word, possible)

    def head_scores(self, states: States) -> dict[str, Tensor]:
        scores: dict[str, Tensor] = {}
        with autocast(self.root.device):
            for name, head in self.heads.items():
                scores[name] = head(states, scores)
        return scores

    def loss(self, states: States, scores: dict[str, Tensor], targets: Sequence[Targets]) -> Tensor:
        total = states.values[..., :0].sum(dtype=torch.float32)  # a zero that has a gradient
        with autocast(self.root.device):
            for name, head in self.heads.items():
                total = total + head.loss(states, scores[name], [row[name] for row in targets])
        return total

    def analyse(
        self,
        sentences: Sequence[Analysis],
        vectors: Sequence[Tensor],
        decoding: Decoding,
        score: Score | None = None,
    ) -> list[Analysis]:
        """Score, decode and label, in batches of similar lengths. By default torch scores."""
        on_cpu = _BF16_BATCH if uses_bf16(self.root.device) and not score else _FP32_BATCH
        limits, results = on_cpu if self.root.is_cpu else (BUDGET, 0), list(sentences)
        batches = list(batch_by_length(list(map(len, vectors)), *limits))
        inputs = [[vectors[i] for i in batch] for batch in batches]
        # The other threads score ahead while this one decodes.
        ahead = in_threads(score or self.score, inputs, torch.get_num_threads() if score else 1)
        scores: Mapping[str, Scored]
        for batch, scores in zip(batches, ahead, strict=True):
            given = [sentences[i] for i in batch]
            if np.isnan(scores["tree"].scores.sum()):
                raise ClbtError(
                    "The parser's scores are not numbers. Its weights or its input vectors are "
                    "damaged, or training has diverged."
                )
            if self.labels["tree"].is_unseen(decoding.lang) and not decoding.keep_tags:
                is_name = partial(is_only_a_name, lang=decoding.lang or "xx")
                scores = with_opening_names(scores, given, self.labels, is_name)
            for name, scored in scores.items():
                head = self.heads[name]
                if decoding.trust:
                    scored = head.favour(scored, given, decoding.trust)
                for i, choice in zip(batch, head.decode(scored, decoding), strict=True):
                    results[i] = head.label(results[i], choice, decoding)
        return results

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

    def extend(self, labels: Mapping[str, LabelSet]) -> None:
        """Make room for more labels. The weights stay the same objects, for an optimiser's sake."""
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


def _padded(vectors: Sequence[Tensor], present: Tensor) -> Tensor:
    """As `pad_sequence`, whose backward pass copies the whole batch once for each sentence."""
    rows = torch.cat(list(vectors))
    places = present.flatten().nonzero()[:, 0]
    padded = rows.new_zeros(present.numel(), rows.shape[1]).index_copy_(0, places, rows)
    return padded.view(*present.shape, -1)
