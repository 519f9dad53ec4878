"""From tokens to syntactic words, by a language's contractions and clitics."""

import unicodedata
from collections.abc import Iterator
from os.path import commonprefix

from .dictionary import MAX_LENGTH, has_dictionary, listed_lemma
from .facts import Host, Whole, WordFacts

_MAX_CLITICS = 3


class WordRules:
    """All forms that it takes and gives are folded."""

    def __init__(self, facts: WordFacts, lang: str) -> None:
        self.facts, self.lang = facts, lang
        separator = facts.clitics.separator
        self._pronouns = tuple(separator + pronoun for pronoun in facts.clitics.pronouns)
        self._endings = tuple(separator + ending for ending in facts.clitics.endings)

    def fits(self, form: str) -> bool:
        """Whether some rule might split the form. Most are dismissed at a glance."""
        return form in self.facts.contractions or form.endswith(self._pronouns + self._endings)

    def split(self, previous: str, form: str, following: str) -> list[str]:
        """The words of a token between its neighbours, which are empty beyond the sentence."""
        words = self.facts.contractions.get(form)
        if words is None and len(form) <= MAX_LENGTH and self.fits(form):
            words = self._split_clitics(form)
        if words is None:
            return [form]
        contexts = (whole for whole in self.facts.whole if form in whole.forms)
        return [form] if any(self._holds(c, previous, following) for c in contexts) else words

    def _holds(self, context: Whole, previous: str, following: str) -> bool:
        return (
            (not context.after or bool(context.after.fullmatch(previous)))
            and (not context.before or bool(context.before.fullmatch(following)))
            and (not context.after_verb or bool(self._verb_of(previous)))
            and (not context.before_verb or bool(self._verb_of(following)))
        )

    def _split_clitics(self, form: str) -> list[str] | None:
        for ending in ("", *filter(form.endswith, self._endings)):
            for stem, pronouns in self._chains(form.removesuffix(ending), _MAX_CLITICS):
                for host in self.facts.clitics.hosts:
                    fits = not host.before or host.before.fullmatch(pronouns[0])
                    if fits and (verb := self._as_host(stem + ending, host, form)):
                        return [verb, *pronouns]
        return None

    def _chains(self, form: str, most: int) -> Iterator[tuple[str, list[str]]]:
        """The ways to take pronouns off a form's end. A chain comes before its own last part."""
        for pronoun in filter(form.endswith, self._pronouns if most else ()):
            stem, bare = form[: -len(pronoun)], pronoun[len(self.facts.clitics.separator) :]
            for shorter, pronouns in self._chains(stem, most - 1):
                yield shorter, [*pronouns, bare]
            yield stem, [bare]

    def _as_host(self, stem: str, host: Host, token: str) -> str | None:
        """The verb as it is written alone, if `stem` is one of this shape."""
        if not (match := host.pattern.fullmatch(stem)):
            return None
        if host.listed_as == "nothing" or not has_dictionary(self.lang):
            return match.expand(host.form)
        # Pronouns move the stress, and a written accent then marks it: repite, repíteselo.
        for spell in (str, _without_acute):
            form = spell(match.expand(host.form))
            wanted = spell(match.expand(host.infinitive)) if host.infinitive else form
            any_word = host.listed_as == "any word"
            lemma = listed_lemma(wanted, self.lang) if any_word else self._verb_of(wanted)
            if lemma and (lemma == wanted or not host.infinitive):
                return None if self._is_other_word(token, lemma, host) else form
        return None

    def _is_other_word(self, token: str, lemma: str, host: Host) -> bool:
        """Dictionaries list quedarse too, under quedar or itself. Pétalo is another word."""
        listed = listed_lemma(token, self.lang)
        if not listed or host.only_unknown:
            return bool(listed)
        if host.listed_as == "verb":
            return not listed.startswith(lemma[:-1])
        return not any(map(self._verb_of, [listed, *(s for s, _ in self._chains(listed, 1))]))

    def _verb_of(self, form: str) -> str | None:
        lemma = listed_lemma(form, self.lang) or ""
        for ending, inflected in self.facts.conjugations:
            probe = lemma.removesuffix(ending) + inflected
            if lemma.endswith(ending) and listed_lemma(probe, self.lang) == lemma:
                return lemma
        # With no conjugations to tell verbs by, every listed word may be one.
        return None if self.facts.conjugations else lemma or None


def spelled_like(token: str, words: list[str]) -> list[str]:
    """Give the folded words of a token its capitals and apostrophes."""
    token = unicodedata.normalize("NFC", token)
    if "’" in token:
        words = [word.replace("'", "’") for word in words]
    if token.isupper() and len(token) > 1:
        return [word.upper() for word in words]
    kept = len(commonprefix([[letter.lower() for letter in token], list(words[0].lower())]))
    first = token[:kept] + words[0][kept:]
    return [first[0].upper() + first[1:] if token[0].isupper() else first, *words[1:]]


def _without_acute(form: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", form).replace("\u0301", ""))
