"""A sentence's basic arcs as those of its tokens, and back once a user has changed those."""

from collections.abc import Iterator, Mapping, Sequence

from spacy.tokens import Token

from ...errors import ClbtError
from ...ud import Analysis
from ...ud.enhancer import enhance
from ...ud.markers import learn_spellings, remove_markers, restore_markers
from .attributes import top_words


def token_arcs(
    words: Analysis, tokens: Sequence[int], top: Mapping[int, int]
) -> Iterator[tuple[int, int, str]]:
    """Each token with its head and label. `tokens` has one for each word, and `top` their rows.

    spaCy would start a sentence at each root, so any later root hangs on the first.
    """
    root = None
    for token, row in top.items():
        if head := words.head[row]:
            yield token, tokens[head - 1], words.deprel[row] or "dep"
        else:
            root = token if root is None else root
            yield token, root, "ROOT" if token == root else "dep"


def with_changed_arcs(parsed: Analysis, tokens: list[Token], places: Sequence[int]) -> Analysis:
    """The sentence with any `token.head` and `token.dep_` that was set after parsing."""
    words = parsed.words
    if None in words.head or not tokens[0].dep:
        return parsed
    arcs = token_arcs(words, places, top_words(words.head, places))
    if all(tokens[i].head.i == tokens[h].i and tokens[i].dep_ == label for i, h, label in arcs):
        return parsed
    return with_arcs_of(bare_words(parsed), tokens, places, parsed)


def bare_words(parsed: Analysis) -> Analysis:
    """With no empty nodes and no markers, neither of which need fit another tree."""
    words = remove_markers(parsed).words
    return words.but(deps=[tuple(d for d in deps if "." not in d.head) for deps in words.deps])


def with_arcs_of(
    words: Analysis, tokens: list[Token], places: Sequence[int], parsed: Analysis
) -> Analysis:
    """The tokens' tree, and the enhanced graph that follows from it and from the `parsed` one."""
    heads, labels, sure = list(words.head), list(words.deprel), list(words.head_probability)
    top, place_of = top_words(heads, places), {token.i: i for i, token in enumerate(tokens)}
    for place, row in top.items():
        token, old = tokens[place], (heads[row], labels[row])
        head, is_root = place_of.get(token.head.i), token.dep_.lower() == "root"
        if head is None or is_root != (head == place) or token.dep_.split() != [token.dep_]:
            raise _no_tree(token)
        if not (old[0] and places[old[0] - 1] == head):
            heads[row] = 0 if is_root else top[head] + 1
        labels[row] = "root" if is_root else token.dep_
        sure[row] = sure[row] if (heads[row], labels[row]) == old else None
    reached = [0]
    for word in reached:
        reached += (number for number, head in enumerate(heads, 1) if head == word)
    if lost := set(range(len(heads) + 1)).difference(reached):
        raise _no_tree(tokens[places[min(lost) - 1]])
    words = words.but(head=heads, deprel=labels, head_probability=sure)
    if not any(parsed.deps):
        return words
    # A spelling counts once it has been seen twice.
    return restore_markers(enhance(words), learn_spellings([parsed, parsed]))


def _no_tree(token: Token) -> ClbtError:
    return ClbtError(
        f"Token {token.i} ({token.text!r}) has the head {token.head.text!r} and the label "
        f"{token.dep_!r}, which gives no tree. Only the root is its own head and is called ROOT. "
        "No head is whitespace, or lies below its dependent."
    )
