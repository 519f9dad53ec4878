"""What a language's treebanks taught the segmenter, beside its network."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from .languages import listed_abbreviations
from .positions import Orthography
from .word_edits import WordEdits


class Learned(NamedTuple):
    orthography: Orthography
    edits: WordEdits | None

    def to_json(self) -> dict[str, Any]:
        own = {k: v for k, v in vars(self.orthography).items() if k != "abbreviations"}
        return {"orthography": own, "edits": self.edits and self.edits.to_json()}

    @classmethod
    def about(cls, lang: str, languages: Mapping[str, Any]) -> Self:
        """`languages` has what `to_json` gave, for those that have a treebank."""
        own = languages.get(lang, {"orthography": {}, "edits": None})
        orthography = Orthography(**own["orthography"], abbreviations=listed_abbreviations(lang))
        return cls(orthography, own["edits"] and WordEdits.from_json(own["edits"]))
