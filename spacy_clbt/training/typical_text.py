"""A line of text that is typical of a language, though it is no sentence of anyone's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

_WORDS = 8


def typical_text(sentences: Iterable[Sequence[str]]) -> list[str]:
    """Each word is the new one that most often follows the last. The commonest ending closes it."""
    following, endings = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for words in sentences:
        endings[words[-1]] += 1
        for before, word in pairwise(["", *words[:-1]]):
            following[before][word] += 1
    text = [""]
    for _ in range(_WORDS):
        options = (word for last in (text[-1], "") for word, _ in following[last].most_common())
        text += [next((word for word in options if word[0].isalpha() and word not in text), "")]
    return [*filter(None, text), *(word for word, _ in endings.most_common(1))]
