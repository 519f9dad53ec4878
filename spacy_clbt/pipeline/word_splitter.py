"""Choosing a token's syntactic words, by a language's rules and what a treebank has taught."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..graph.types import Graph, surface_tokens
from ..lang.facts import fold
from ..lang.splitting import WordRules, spelled_like
from ..models.word_edits import Case, WordEdits


@dataclass
class WordSplitter:
    rules: WordRules
    edits: WordEdits | None = None

    def joins(self, left: str, right: str) -> bool:
        return left[-1].isalnum() and " " not in left and self.rules.joins(fold(left), fold(right))

    def split(self, tokens: Sequence[str]) -> list[list[str]]:
        """The words of each token of a sentence."""
        cases = self._cases(tokens)
        found = (self.edits.split(case) if self.edits else case.by_rule for case in cases)
        return [
            spelled_like(token, words) if len(words) > 1 and " " not in token else [token]
            for token, words in zip(tokens, found, strict=True)
        ]

    def learn(self, treebank: Iterable[Graph]) -> None:
        examples: list[tuple[Case, list[str]]] = []
        for graph in treebank:
            tokens = list(surface_tokens(graph))
            gold = ([fold(word.form) for word in token.words] for token in tokens)
            examples += zip(self._cases([token.form for token in tokens]), gold, strict=True)
        # With no multiword token at all, a corpus may merely be in a format that has none.
        if any(len(words) > 1 for _, words in examples):
            self.edits = (self.edits or WordEdits()).learned(examples)

    def _cases(self, tokens: Sequence[str]) -> Iterator[Case]:
        forms = [fold(token) for token in tokens]
        around = ["", *forms, ""]
        for i, form in enumerate(forms):
            by_rule = self.rules.split(forms, i)
            if len(by_rule) > 1 and self._is_name(tokens, i):
                by_rule = [form]
            yield Case(around[i], form, around[i + 2], by_rule)

    def _is_name(self, tokens: Sequence[str], i: int) -> bool:
        """Inside a sentence a capital marks a name, such as Al Jazeera, unless a quote opens."""
        inside = i > 0 and tokens[i - 1][-1].isalnum()
        if not (inside and tokens[i][0].isupper() and not tokens[i].isupper()):
            return False
        following = tokens[i + 1] if i + 1 < len(tokens) else ""
        return following[:1].isupper() or fold(tokens[i]) not in self.rules.facts.contractions
