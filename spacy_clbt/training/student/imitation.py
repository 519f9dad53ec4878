"""The loss of a student's heads against the probabilities that the teacher's heads give."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ...decode.labels import LabelSet
from ...nn.heads.base import States
from ...nn.parser import GraphParser
from ...nn.precision import autocast

# An enhanced arc's label is taught from these log-odds on.
_LIKELY = -1.0
# Beyond this a feature's score would overflow.
_SURE = 40.0


def imitation_loss(
    student: GraphParser,
    states: States,
    scores: dict[str, Tensor],
    teacher: GraphParser,
    taught: States,
) -> Tensor:
    """Summed over the batch. Both parsers have every head, and the same labels."""
    with torch.no_grad():
        wanted = teacher.head_scores(taught)
    words, pairs = states.is_word, states.possible

    def labels(head: str, arcs: Tensor) -> Tensor:
        with autocast(words.device):
            with torch.no_grad():
                right = teacher.heads[head].label_scorer(taught.values, arcs).softmax(-1)
            own = student.heads[head].label_scorer(states.values, arcs)
        return cross_entropy(own, right, reduction="sum")

    tree = torch.stack([*words.nonzero().T, wanted["tree"].argmax(-1)[words]])
    tags, right_tags = (own["tags"][words].float() for own in (scores, wanted))
    features = (own["features"][words].float() for own in (scores, wanted))
    graph, right_graph = scores["graph"][pairs], wanted["graph"][pairs].sigmoid()
    return (
        cross_entropy(tags, right_tags.softmax(-1), reduction="sum")
        + _features_loss(student.labels["features"], *features)
        - (wanted["tree"][pairs].exp() * scores["tree"][pairs]).sum()
        + labels("tree", tree)
        + binary_cross_entropy_with_logits(graph, right_graph, reduction="sum")
        + labels("graph", (pairs & (wanted["graph"] > _LIKELY)).nonzero().T)
    )


def _features_loss(labels: LabelSet, scores: Tensor, wanted: Tensor) -> Tensor:
    """A softmax over each feature's values, in which having no value scores zero."""
    values = torch.from_numpy(labels.values_by_feature).to(scores.device)
    members = scores.new_zeros(len(values), len(labels.names) + 2).scatter_(1, values, 1.0)[:, :-2]
    scores, odds = scores.clamp(max=_SURE), wanted.clamp(max=_SURE).exp()
    right = odds / ((1 + odds @ members.T) @ members)
    return (scores.exp() @ members.T).log1p().sum() - (right * scores).sum()
