"""The loss of a student's heads against the probabilities that the teacher's heads give."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ..nn.heads.base import States
from ..nn.parser import ParserNetwork
from ..nn.precision import autocast

# An enhanced arc's label is taught from these log-odds on.
_LIKELY = -1.0


def imitation_loss(
    student: ParserNetwork,
    states: States,
    scores: dict[str, Tensor],
    teacher: ParserNetwork,
    taught: States,
) -> Tensor:
    """Summed over the batch. Both networks have the same heads and labels."""
    with torch.no_grad():
        wanted = teacher.head_scores(taught)
    words, pairs = states.is_word, states.possible

    def labels(head: str, arcs: Tensor) -> Tensor:
        with autocast(words.device):
            with torch.no_grad():
                right = teacher.heads[head].label_scorer(taught.values, arcs)
            return _cross_entropy(student.heads[head].label_scorer(states.values, arcs), right)

    loss = labels("tree", torch.stack([*words.nonzero().T, wanted["tree"].argmax(-1)[words]]))
    loss = loss - (wanted["tree"][pairs].exp() * scores["tree"][pairs]).sum()
    for head in (head for head in ("tags", "names") if head in scores):
        loss = loss + _cross_entropy(scores[head][words], wanted[head][words])
    if "features" in scores:
        sides = (own["features"][words] for own in (scores, wanted))
        loss = loss + student.heads["features"].cross_entropy(*sides)
    if "graph" in scores:
        arcs, right = scores["graph"][pairs], wanted["graph"][pairs].sigmoid()
        loss = loss + binary_cross_entropy_with_logits(arcs, right, reduction="sum")
        loss = loss + labels("graph", (pairs & (wanted["graph"] > _LIKELY)).nonzero().T)
    return loss


def _cross_entropy(scores: Tensor, wanted: Tensor) -> Tensor:
    return -(wanted.float().softmax(-1) * scores.float().log_softmax(-1)).sum()
