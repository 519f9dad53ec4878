"""What each language's treebanks do in a column, and so what a parser may say in that language."""

import re
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ..ud import universal
from ..ud.collapsing import PARALLEL, STEP
from ..ud.markers import MARKER

# Stands for the pipeline's own language, whatever its code, where one language was learned alone.
OWN = ""
# A language with no treebank gets the subtypes and features that this share of the others has.
_SHARED_BY = 1 / 4
# And a tag can have the features that it has in this share of them.
_PAIRED_BY = 1 / 10
# One relation of a label such as `conj>obj+nsubj`.
_RELATION = re.compile(f"[^{PARALLEL}{STEP}]+")


@dataclass(frozen=True)
class Conventions:
    labels: Sequence[str] = ()
    # False if none of the language's treebanks has the column.
    annotated: bool = False
    # How its enhanced labels spell the form of each marker.
    spellings: Mapping[str, str] = field(default_factory=dict)
    # Its words and their lemmas, as `segment.lexicon` writes them, or `packed`.
    lexicon: str = ""
    # Each tag with a feature that it can have, as `NOUN Case=Nom`. With none, any can have any.
    tagged: Sequence[str] = ()

    @cached_property
    def plain_lexicon(self) -> str:
        if not self.lexicon or self.lexicon.endswith("\n"):
            return self.lexicon
        return zlib.decompress(b64decode(self.lexicon)).decode()

    def packed(self) -> "Conventions":
        """As they are stored. A parser has the words of many languages, and reads those of one."""
        if not self.lexicon.endswith("\n"):
            return self
        return replace(self, lexicon=b64encode(zlib.compress(self.lexicon.encode())).decode())

    def extended(self, other: "Conventions") -> "Conventions":
        entries = dict.fromkeys((self.plain_lexicon + other.plain_lexicon).split("\n")[:-1])
        return Conventions(
            sorted({*self.labels, *other.labels}),
            self.annotated or other.annotated,
            {**self.spellings, **other.spellings},
            "".join(f"{entry}\n" for entry in entries),
            self.tagged and sorted({*self.tagged, *other.tagged}),
        )


def shared_labels(languages: Collection[Conventions]) -> list[str]:
    """The labels that many languages use. A feature that many use keeps all of its values."""
    return _shared([own.labels for own in languages], _SHARED_BY)


def shared_pairings(languages: Collection[Conventions]) -> list[str]:
    """The features that a tag has in some number of languages, each with all of its values."""
    return _shared([own.tagged for own in languages], _PAIRED_BY)


def _shared(by_language: Collection[Sequence[str]], share: float) -> list[str]:
    kinds = Counter(kind for own in by_language for kind in set(map(_kind, own)))
    labels = {label for own in by_language for label in own}
    return sorted(label for label in labels if kinds[_kind(label)] >= share * len(by_language))


def in_conventions(labels: Sequence[str], allowed: Collection[str]) -> list[str]:
    """Each label as a language would put it: `obl:unmarked` as `obl`, if it has no such subtype."""
    by_relation: dict[str, set[str]] = {}
    for relation in (found for label in allowed for found in _RELATION.findall(label)):
        by_relation.setdefault(universal(relation), set()).add(relation)
    return [_RELATION.sub(partial(_nearest, by_relation), label) for label in labels]


def _nearest(by_relation: Mapping[str, set[str]], found: re.Match[str]) -> str:
    """The allowed relation that keeps most of its parts, and adds none but a marker."""
    parts, relation = set(found[0].split(":")), universal(found[0])
    options = {option: set(option.split(":")) for option in sorted(by_relation.get(relation, ()))}
    fitting = [option for option, own in options.items() if own - {MARKER} <= parts]

    def likeness(option: str) -> tuple[int, int]:
        return len(options[option] & parts - {MARKER}), -len(options[option] ^ parts)

    return max(fitting, key=likeness, default=relation)


def _kind(label: str) -> str:
    return label.partition("=")[0]
