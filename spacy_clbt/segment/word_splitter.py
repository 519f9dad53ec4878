"""Choosing a token's syntactic words, by a language's rules and those learned from a treebank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..ud import Graph, surface_tokens
from .facts import fold
from .word_edits import Case, WordEdits
from .word_rules import WordRules, spelled_like


@dataclass
class WordSplitter:
    rules: WordRules
    edits: WordEdits | None = None

    def joins(self, left: str, right: str) -> bool:
        """Whether two tokens with no space between them are one multiword token in UD."""
        if not left[-1].isalnum() or " " in left:
            return False
        left, right = self._fold(left, right)
        return right in self.rules.facts.enclitics or left + right in self.rules.facts.fused

    def split(self, tokens: Sequence[str]) -> list[list[str]]:
        """The words of each token of a sentence."""
        forms, edits = self._fold("", *tokens, ""), self.edits
        by_token = [[token] for token in tokens]
        for i, form in enumerate(forms[1:-1]):
            if self.rules.fits(form) or (edits and edits.fits(form)):
                case = self._case(tokens, forms, i)
                words = edits.split(case) if edits else case.by_rule
                if len(words) > 1 and " " not in tokens[i]:
                    by_token[i] = spelled_like(tokens[i], words)
        return by_token

    def learn(self, treebank: Iterable[Graph], cuts_letters: bool = False) -> None:
        """With `cuts_letters`, a network finds the tokens that are just their words in a row."""
        examples: list[tuple[Case, list[str]]] = []
        for graph in treebank:
            tokens = list(surface_tokens(graph))
            forms = [token.form for token in tokens]
            folded = self._fold("", *forms, "")
            for i, (_, words, _) in enumerate(tokens):
                if cuts_letters and words[1:] and "".join(w.form for w in words) == forms[i]:
                    continue
                # A misspelling, such as `lets` for `let's`, says nothing of the word `lets`.
                if len(words) == 1 or not any("Typo=Yes" in (word.feats or "") for word in words):
                    gold = self._fold(*(word.form for word in words))
                    examples.append((self._case(forms, folded, i), gold))
        # With no multiword token at all, a corpus may merely be in a format that has none.
        if any(len(words) > 1 for _, words in examples):
            self.edits = (self.edits or WordEdits()).learned(examples)

    def _case(self, tokens: Sequence[str], forms: list[str], i: int) -> Case:
        """`forms` are folded, with an empty one before and after the sentence."""
        previous, form, following = forms[i : i + 3]
        by_rule = self.rules.split(previous, form, following)
        if len(by_rule) > 1 and self._is_name(tokens, i):
            by_rule = [form]
        return Case(previous, form, following, by_rule)

    def _is_name(self, tokens: Sequence[str], i: int) -> bool:
        """Inside a sentence a capital marks a name, such as Al Jazeera, unless a quote opens."""
        token, previous = tokens[i], tokens[i - 1] if i else ""
        following = tokens[i + 1] if i + 1 < len(tokens) else ""
        if len(token) > 1 and token.isupper():
            # An abbreviation, such as AI or AM, unless the words around it are in capitals too.
            return not any(len(word) > 2 and word.isupper() for word in (previous, following))
        if not (previous[-1:].isalnum() and token[0].isupper()):
            return False
        beside_name = following[:1].isupper() or previous[0].isupper()
        return beside_name or fold(token, self.rules.lang) not in self.rules.facts.contractions

    def _fold(self, *forms: str) -> list[str]:
        return [fold(form, self.rules.lang) for form in forms]
