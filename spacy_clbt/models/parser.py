"""The network that predicts tags, the basic tree and the enhanced graph from word vectors.

Position 0 of each sentence is the root. Arcs are [3, arcs]: sentence, dependent, head.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ..errors import ClbtError
from ..graph.constraints import TreeRules
from ..graph.decoding import decode_graphs, decode_trees
from .calibration import Calibration
from .labels import UNKNOWN, LabelSet, Prediction, Target
from .layers import ArcScorer, BiLSTM, LabelScorer, SharedDropout, TreePaths
from .precision import autocast

_OPTIONS = 4


@dataclass(frozen=True)
class ParserShape:
    lstm_width: int
    lstm_depth: int
    residual: bool
    arc_width: int
    label_width: int
    dropout: float
    label_share: float


class Decoding(NamedTuple):
    ud_rules: bool = False  # whether the tree keeps to UD's guidelines
    calibration: Calibration | None = None


class _Scored(NamedTuple):
    states: Tensor  # [sentence, position, feature]
    is_word: Tensor  # [sentence, position]
    possible: Tensor  # [sentence, dependent, head], as are the next two
    tree: Tensor  # log-probabilities over heads
    graph: Tensor  # log-odds


class GraphParser(nn.Module):
    def __init__(self, n_in: int, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__()
        self.n_in, self.residual = n_in, shape.residual
        # With equal shares, each loss counts once.
        self.label_weight, self.arc_weight = 2 * shape.label_share, 2 - 2 * shape.label_share
        width, dropout = 2 * shape.lstm_width, shape.dropout
        self.dropout = SharedDropout(dropout)
        self.project = nn.Linear(n_in, width) if shape.residual else nn.Identity()
        # Where the root stands among the inputs it stays zero, as a masked source does.
        self.root = nn.Parameter(torch.zeros(width if shape.residual else n_in), shape.residual)
        self.lstm = BiLSTM(len(self.root), shape.lstm_width, shape.lstm_depth, dropout)
        self.tags = nn.Linear(width, len(labels.tags))
        self.tree_arcs = ArcScorer(width, shape.arc_width, dropout)
        self.tree_labels = LabelScorer(width, shape.label_width, len(labels.tree), dropout)
        self.graph_arcs = ArcScorer(width, shape.arc_width, dropout)
        self.graph_paths = TreePaths(width)
        self.graph_labels = LabelScorer(width, shape.label_width, len(labels.graph), dropout)
        self.rules = TreeRules(labels.tree)
        self.tree_for_root: Tensor
        self.graph_for_root: Tensor
        for name, names in (("tree_for_root", labels.tree), ("graph_for_root", labels.graph)):
            for_root = torch.tensor([label.startswith("root") for label in names])
            self.register_buffer(name, for_root, persistent=False)

    def loss(self, vectors: Sequence[Tensor], targets: Sequence[Target]) -> Tensor:
        """The summed loss of all five tasks. What a target leaves unknown costs nothing."""
        with autocast(self.root.device):
            scored = self._score(vectors)
        return self._loss(scored, targets)

    def loss_and_states(
        self, vectors: Sequence[Tensor], targets: Sequence[Target]
    ) -> tuple[Tensor, Tensor]:
        """The loss, and what the scorers read of each word."""
        with autocast(self.root.device):
            scored = self._score(vectors)
        return self._loss(scored, targets), scored.states[scored.is_word].float()

    def word_states(self, vectors: Sequence[Tensor]) -> Sequence[Tensor]:
        with autocast(self.root.device):
            scored = self._score(vectors)
        return scored.states[scored.is_word].split([len(rows) for rows in vectors])

    def _loss(self, scored: _Scored, targets: Sequence[Target]) -> Tensor:
        device = self.root.device
        with autocast(device):
            words = torch.tensor([row for target in targets for row in target.words], device=device)
            tags, heads, labels = words.T
            loss = _summed(self.tags(scored.states[scored.is_word]), tags)
            loss = loss + self.arc_weight * _summed(scored.tree[scored.is_word], heads)
            tree = torch.cat([scored.is_word.nonzero().T, heads.clamp(min=0)[None]])
            loss = loss + self.label_weight * _summed(self.tree_labels(scored.states, tree), labels)

            arcs = [(i, *arc) for i, target in enumerate(targets) for arc in target.arcs]
            if not arcs:
                return loss
            graph, labels = torch.tensor(arcs, device=device).T.split([3, 1])
            gold = torch.zeros_like(scored.graph).index_put_(tuple(graph), loss.new_ones(()))
            known = scored.possible & gold.flatten(1).any(1)[:, None, None]
            loss = loss + self.arc_weight * binary_cross_entropy_with_logits(
                scored.graph[known], gold[known], reduction="sum"
            )
            label_loss = _summed(self.graph_labels(scored.states, graph), labels[0])
            return loss + self.label_weight * label_loss

    @torch.no_grad()
    def predict(self, vectors: Sequence[Tensor], decoding: Decoding) -> list[Prediction]:
        calibrated = decoding.calibration or torch.as_tensor
        device = self.root.device
        lengths = np.array([len(rows) for rows in vectors])
        with autocast(device):
            scored = self._score(vectors)
            if scored.tree.sum().isnan():
                raise ClbtError(
                    "The parser's scores are not numbers. Its weights or its input vectors are "
                    "damaged, or training has diverged."
                )
            tags = self.tags(scored.states[scored.is_word]).argmax(-1)
            tree = self._tree_by_rules if decoding.ud_rules else self._tree
            heads, labels, sure = tree(scored, lengths)
            columns = (tags, heads, labels, calibrated(sure))
            words = list(zip(*(column.tolist() for column in columns), strict=True))

            chosen = decode_graphs(scored.graph.cpu().numpy(), lengths)
            graph = torch.from_numpy(chosen).to(device).nonzero().T
            labels, sure = _best(
                self.graph_labels(scored.states, graph), graph, self.graph_for_root
            )
            sure = calibrated(sure * scored.graph[tuple(graph)].sigmoid())
            arcs = list(zip(*(t.tolist() for t in (graph[1], graph[2], labels, sure)), strict=True))

        word_ends, arc_ends = [0, *lengths.cumsum()], [0, *chosen.sum((1, 2)).cumsum()]
        return [
            Prediction(words[word_ends[i] : word_ends[i + 1]], arcs[arc_ends[i] : arc_ends[i + 1]])
            for i in range(len(vectors))
        ]

    def _tree(self, scored: _Scored, lengths: NDArray[np.integer]) -> tuple[Tensor, ...]:
        """Each word's head, label and probability."""
        heads = torch.from_numpy(decode_trees(scored.tree.cpu().numpy(), lengths))
        words = scored.is_word.nonzero().T
        tree = torch.cat([words, heads.to(words.device)[scored.is_word][None]])
        labels, sure = _best(self.tree_labels(scored.states, tree), tree, self.tree_for_root)
        return tree[2], labels, sure * scored.tree[tuple(tree)].exp()

    def _tree_by_rules(self, scored: _Scored, lengths: NDArray[np.integer]) -> tuple[Tensor, ...]:
        """The same, with heads and labels chosen together among each word's likeliest heads."""
        scores = scored.tree
        # The best tree is always among the options, so they hold at least one.
        best = torch.from_numpy(decode_trees(scores.cpu().numpy(), lengths)).to(scores.device)
        options = scores.scatter(2, best[..., None], 1.0).topk(min(_OPTIONS, best.shape[1])).indices
        labels = self.tree_labels.of_options(scored.states, options)
        labels = _of_right_kind(labels, options, self.tree_for_root).log_softmax(-1)
        joint = scores.gather(2, options)[..., None] + labels  # [sentence, position, option, label]
        decoded = self.rules.decode(options.cpu().numpy(), joint.cpu().numpy(), lengths)
        option, label = (torch.from_numpy(side).to(best.device)[scored.is_word] for side in decoded)
        chosen = (*scored.is_word.nonzero().T, option)
        return options[chosen], label, joint[*chosen, label].exp()

    def _score(self, vectors: Sequence[Tensor]) -> _Scored:
        device = self.root.device
        lengths = torch.tensor([len(rows) + 1 for rows in vectors], device=device)
        words = self.project(self.dropout(_padded(vectors, lengths - 1)))
        inputs = torch.cat([self.root.to(words.dtype).expand(len(words), 1, -1), words], 1)
        states = self.lstm(inputs, lengths)
        if self.residual:
            states = states + inputs

        positions = torch.arange(states.shape[1], device=device)
        present = positions < lengths[:, None]
        is_word = present & (positions > 0)
        possible = is_word[:, :, None] & present[:, None, :] & (positions[:, None] != positions)
        tree = self.tree_arcs(states).masked_fill(~possible, -1e9).log_softmax(-1)
        parent = tree.detach().exp() * possible
        graph = self.graph_arcs(states) + self.graph_paths(states, parent)
        return _Scored(states, is_word, possible, tree, graph)


def _padded(vectors: Sequence[Tensor], lengths: Tensor) -> Tensor:
    """As `pad_sequence`, whose backward pass copies the whole batch once for each sentence."""
    present = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    rows = torch.cat(list(vectors))
    places = present.flatten().nonzero()[:, 0]
    padded = rows.new_zeros(present.numel(), rows.shape[1]).index_copy_(0, places, rows)
    return padded.view(*present.shape, -1)


def _summed(scores: Tensor, gold: Tensor) -> Tensor:
    return cross_entropy(scores.float(), gold, ignore_index=UNKNOWN, reduction="sum")


def _best(scores: Tensor, arcs: Tensor, for_root: Tensor) -> tuple[Tensor, Tensor]:
    """Each arc's label and its probability."""
    probabilities, labels = _of_right_kind(scores, arcs[2], for_root).softmax(-1).max(-1)
    return labels, probabilities


def _of_right_kind(scores: Tensor, heads: Tensor, for_root: Tensor) -> Tensor:
    """Root arcs, and only they, get a root label."""
    return scores.masked_fill((heads == 0)[..., None] != for_root, -1e9)
