"""From arc scores to trees and graphs.

Scores are [sentence, dependent, head]. Position 0 is the root, and words count from 1.
"""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating]
Heads = NDArray[np.intp]
Lengths = NDArray[np.integer]


def decode_trees(scores: Scores, lengths: Lengths) -> Heads:
    """Return the heads [sentence, dependent] of each best tree that has one root arc.

    `lengths` counts words. The root and the padding get head 0.
    """
    size = scores.shape[1]
    allowed = possible_arcs(size, lengths)
    heads = np.where(allowed, scores, -np.inf).argmax(-1)
    # Each word's best head nearly always gives a tree already. Search only where it does not.
    ancestors = heads
    for _ in range(size.bit_length()):
        ancestors = np.take_along_axis(ancestors, ancestors, axis=1)
    root_arcs = ((heads == 0) & allowed[:, :, 0]).sum(1)
    for i in np.flatnonzero(ancestors.any(1) | (root_arcs != 1)):
        end = lengths[i] + 1
        heads[i, :end] = _best_single_rooted_tree(scores[i, :end, :end])
    return heads


def decode_graphs(scores: Scores, lengths: Lengths) -> NDArray[np.bool_]:
    """Choose the best spanning tree, which connects the graph, and each arc scoring above 0."""
    chosen = scores > 0
    np.put_along_axis(chosen, decode_trees(scores, lengths)[..., None], True, axis=2)
    return chosen & possible_arcs(scores.shape[1], lengths)


def possible_arcs(size: int, lengths: Lengths) -> NDArray[np.bool_]:
    present = np.arange(size) <= lengths[:, None]
    allowed = present[:, :, None] & present[:, None, :] & ~np.eye(size, dtype=bool)
    allowed[:, 0] = False
    return allowed


def _best_single_rooted_tree(scores: Scores) -> Heads:
    """Chu-Liu-Edmonds in quadratic time. It stops once the best heads form a tree with one root.

    Under a huge penalty on root arcs the best tree has only one (Stanojević and Cohen 2021). So any
    cycle of best heads other than the root may be contracted, down to a single node if need be.
    """
    size = len(scores)
    weights = np.nan_to_num(scores.astype(np.float64), nan=-1e30, neginf=-1e30, posinf=1e30)
    np.fill_diagonal(weights, -np.inf)
    # A contracted cycle lives on in the row and column of one member. `origin` remembers which
    # arc of the sentence each entry stands for, as dependent * size + head.
    origin = np.arange(size * size).reshape(size, size)
    owner, columns, nodes = np.arange(size), np.arange(size), np.arange(1, size)
    inner = weights[:, 1:].argmax(1) + 1  # the best head other than the root
    contractions = []
    while True:
        heads = np.where(weights[:, 0] >= weights[columns, inner], 0, inner)
        roots = nodes[heads[nodes] == 0].tolist()
        cycle = _find_cycle(heads, nodes.tolist()) if len(roots) < 2 else _find_cycle(inner, roots)
        if cycle is None:
            break
        kept, cycle_heads = cycle[0], inner[cycle]
        contractions.append((cycle, origin[cycle, cycle_heads], owner.copy()))
        gains = weights[cycle] - weights[cycle, cycle_heads][:, None]
        entry = gains.argmax(0)
        weights[kept], origin[kept] = gains[entry, columns], origin[cycle[entry], columns]
        exit_ = cycle[weights[:, cycle].argmax(1)]
        best_weights, best_origin = weights[columns, exit_], origin[columns, exit_]
        weights[:, cycle] = -np.inf
        weights[:, kept], origin[:, kept] = best_weights, best_origin
        weights[kept, kept] = -np.inf
        renamed = columns.copy()
        renamed[cycle] = kept
        owner, inner, nodes = renamed[owner], renamed[inner], nodes[renamed[nodes] == nodes]
        inner[kept] = weights[kept, 1:].argmax() + 1

    arc_into = dict(zip(nodes.tolist(), origin[nodes, heads[nodes]].tolist(), strict=True))
    for cycle, cycle_arcs, owner in reversed(contractions):
        entering = arc_into[cycle[0]]
        arc_into.update(zip(cycle, cycle_arcs, strict=True))
        arc_into[owner[entering // size]] = entering
    return np.array([0, *(arc_into[word] % size for word in range(1, size))])


def _find_cycle(heads: Heads, starts: list[int]) -> Heads | None:
    head_of, reached_from = heads.tolist(), {0: 0}
    for start in starts:
        word = start
        while word not in reached_from:
            reached_from[word], word = start, head_of[word]
        if reached_from[word] == start:
            cycle = [word]
            while head_of[cycle[-1]] != word:
                cycle.append(head_of[cycle[-1]])
            return np.array(cycle)
    return None
