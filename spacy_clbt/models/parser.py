"""The network that predicts tags, the basic tree and the enhanced graph from word vectors.

Position 0 of each sentence is the root. Arcs are [3, arcs]: sentence, dependent, head.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ..graph.decoding import decode_graphs, decode_trees
from .labels import UNKNOWN, LabelSet, Prediction, Target
from .layers import ArcScorer, BiLSTM, LabelScorer, SharedDropout, TreePaths
from .precision import autocast


@dataclass(frozen=True)
class ParserShape:
    lstm_width: int
    lstm_depth: int
    residual: bool
    arc_width: int
    label_width: int
    dropout: float
    label_share: float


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
        self.tree_for_root: Tensor
        self.graph_for_root: Tensor
        for name, names in (("tree_for_root", labels.tree), ("graph_for_root", labels.graph)):
            for_root = torch.tensor([label.startswith("root") for label in names])
            self.register_buffer(name, for_root, persistent=False)

    def loss(self, vectors: Sequence[Tensor], targets: Sequence[Target]) -> Tensor:
        """The summed loss of all five tasks. What a target leaves unknown costs nothing."""
        device = self.root.device
        with autocast(device):
            scored = self._score(vectors)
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
    def predict(self, vectors: Sequence[Tensor]) -> list[Prediction]:
        device = self.root.device
        lengths = np.array([len(rows) for rows in vectors])
        with autocast(device):
            scored = self._score(vectors)
            tags = self.tags(scored.states[scored.is_word]).argmax(-1)

            heads = torch.from_numpy(decode_trees(scored.tree.cpu().numpy(), lengths)).to(device)
            tree = torch.cat([scored.is_word.nonzero().T, heads[scored.is_word][None]])
            labels, sure = _best(self.tree_labels(scored.states, tree), tree, self.tree_for_root)
            sure = sure * scored.tree[tuple(tree)].exp()
            words = list(zip(*(t.tolist() for t in (tags, tree[2], labels, sure)), strict=True))

            chosen = decode_graphs(scored.graph.cpu().numpy(), lengths)
            graph = torch.from_numpy(chosen).to(device).nonzero().T
            labels, sure = _best(
                self.graph_labels(scored.states, graph), graph, self.graph_for_root
            )
            sure = sure * scored.graph[tuple(graph)].sigmoid()
            arcs = list(zip(*(t.tolist() for t in (graph[1], graph[2], labels, sure)), strict=True))

        word_ends, arc_ends = [0, *lengths.cumsum()], [0, *chosen.sum((1, 2)).cumsum()]
        return [
            Prediction(words[word_ends[i] : word_ends[i + 1]], arcs[arc_ends[i] : arc_ends[i + 1]])
            for i in range(len(vectors))
        ]

    def _score(self, vectors: Sequence[Tensor]) -> _Scored:
        device = self.root.device
        lengths = torch.tensor([len(rows) + 1 for rows in vectors], device=device)
        words = self.project(self.dropout(pad_sequence(list(vectors), batch_first=True)))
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


def _summed(scores: Tensor, gold: Tensor) -> Tensor:
    return cross_entropy(scores.float(), gold, ignore_index=UNKNOWN, reduction="sum")


def _best(scores: Tensor, arcs: Tensor, for_root: Tensor) -> tuple[Tensor, Tensor]:
    """Each arc's label and its probability. Root arcs, and only they, get a root label."""
    wrong_kind = (arcs[2] == 0)[:, None] != for_root
    probabilities, labels = scores.masked_fill(wrong_kind, -1e9).softmax(-1).max(-1)
    return labels, probabilities
