"""Making treebank sentences into text as people have it, whose boundaries are still known.

Treebanks have few headings, lists, citations, footnote marks, dialogues or wrapped lines.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from string import ascii_uppercase

import regex

from .examples import ROLES, Segment, SegmentedSentence
from .positions import NOTHING, SENTENCE, TOKEN, WORD, Orthography

_Words = list[Segment]
_PARAGRAPH_WORDS = (8, 130)
_QUOTES = ['""', "“”", "«»", "„“", "‘’", "»«", "()"]
_BULLETS = "•-*–·"
_NUMBERED = "Fig Figs fig Eq Tab Sec Ch No no Nr p pp vol Vol art Art cap ref".split()  # noqa: SIM905
_TITLES = "Dr Prof Mr Mrs St Sr".split()  # noqa: SIM905
_NAME, _VERB = ROLES.index("PROPN"), ROLES.index("VERB")
_OPEN_CLASSES = (_NAME, _VERB, ROLES.index("NOUN"), ROLES.index("ADJ"))
# The shares of words that give way to another, and of Han ones among those that are invented.
_SWAPPED, _INVENTED = 0.4, 0.5
_CLUSTER, _is_word = regex.compile(r"\X"), regex.compile(r"[\p{L}\p{M}]+").fullmatch
_HAN = regex.compile(r"\p{Han}{2,}")


class ParagraphSampler:
    """Draws paragraphs from one corpus."""

    def __init__(
        self, sentences: Sequence[SegmentedSentence], orthography: Orthography, draw: Random
    ):
        self.sentences, self.draw = sentences, draw
        listed = orthography.abbreviations
        self.abbreviations = sorted(a[:-1] for a in listed if a[:-1].isalpha() and a[2:])
        self.titles = list(filter(str.istitle, self.abbreviations)) or _TITLES
        self._alike: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for words, _ in sentences if orthography.cuts_letters else ():
            for word in words:
                if word.roles[0] in _OPEN_CLASSES and not word.form.isascii():
                    self._alike[_class_of(word)].append(word.form)
        self._alterations: dict[Callable[[_Words], _Words], float] = {
            self._shortened: 0.015,
            self._ending_in_acronym: 0.006,
            self._ending_in_letters: 0.012,
            self._ending_in_reference: 0.01,
            self._with_title: 0.015,
            self._with_other_stop: 0.025,
            self._without_stop: 0.035,
            self._with_citation: 0.02,
            self._with_abbreviation: 0.05,
            self._with_initials: 0.025,
            self._as_dialogue: 0.015,
            self._quoted: 0.015,
            self._with_footnote: 0.02,
            _in_capitals: 0.012,
        }
        self._layouts: dict[Callable[[list[_Words]], list[_Words]], float] = {
            _with_tight_punctuation: 0.3,
            self._in_lines: 0.07,
            self._as_list: 0.05,
            self._as_conversation: 0.015,
            _spaced_out: 0.02,
            self._wrapped: 0.12,
        }

    def paragraph(self) -> _Words:
        sentences = []
        for words in self._neighbours():
            if self._alike:
                words = list(map(self._swapped, words))
            for alter, chance in self._alterations.items():
                if len(words) > 3 and self.draw.random() < chance:
                    words = alter(words)
            sentences.append(words)
        for lay_out, chance in self._layouts.items():
            if self.draw.random() < chance:
                sentences = lay_out(sentences)
        return [w for first, *rest in sentences for w in (first._replace(cut=SENTENCE), *rest)]

    def _neighbours(self) -> list[_Words]:
        """Mostly sentences that follow each other. A real paragraph's end may stop them."""
        draw, chosen = self.draw, list[_Words]()
        room, keeps_paragraphs = draw.randint(*_PARAGRAPH_WORDS), draw.random() < 0.5
        place = draw.randrange(len(self.sentences))
        while room > 0:
            words, opens_paragraph = self.sentences[place % len(self.sentences)]
            if chosen and opens_paragraph and keeps_paragraphs:
                break
            chosen.append(words)
            room, place = room - len(words), place + 1
            if not keeps_paragraphs and draw.random() < 0.25:
                place = draw.randrange(len(self.sentences))
        return chosen

    def _swapped(self, word: Segment) -> Segment:
        """Where words are cut from runs of letters, a small treebank is soon learned by heart."""
        if self.draw.random() > _SWAPPED or not (alike := self._alike.get(_class_of(word))):
            return word
        form, other = self.draw.choices(alike, k=2)
        if _HAN.fullmatch(form) and self.draw.random() < _INVENTED:
            form = form[:-1] + other[-1]
        return word._replace(form=form)

    def _shortened(self, words: _Words) -> _Words:
        if words[-1].form not in ".?!" or not _is_word(words[0].form):
            return words
        return [*_then(words[: self.draw.randint(1, 3)], ""), words[-1]]

    def _ending_in_acronym(self, words: _Words) -> _Words:
        letters = self.draw.choices(ascii_uppercase, k=self.draw.randint(2, 4))
        letters.insert(-1, self.draw.choice(["", "&"]))
        return [*_then(words[:-2], " "), Segment("".join(letters), ""), words[-1]]

    def _ending_in_letters(self, words: _Words) -> _Words:
        """As in `plan B.` and `the U.S.`. Only the next word tells them from a name's initials."""
        if words[-1].form != "." or not words[-3].form.islower():
            return words
        letters = self.draw.choices(ascii_uppercase, k=self.draw.choice([1, 1, 2]))
        first = _dotted(2 * letters.pop(0)) if letters[1:] and self.draw.random() < 0.3 else []
        last = Segment(".".join(letters) * (1 + bool(first)), "", inside=NOTHING | TOKEN)
        stop = words[-1]._replace(cut=TOKEN if len(last.form) == 1 else NOTHING | TOKEN)
        return [*_then(words[:-2], " "), *first, last, stop]

    def _ending_in_reference(self, words: _Words) -> _Words:
        """The number of `Fig. 3.` opens no list."""
        if words[-1].form != ".":
            return words
        number = Segment(str(self.draw.randint(1, 15)), "")
        return [*_then(words[:-2], " "), *_dotted(self.draw.choice(_NUMBERED)), number, words[-1]]

    def _with_title(self, words: _Words) -> _Words:
        """A stop in a quoted title does not end the sentence around it."""
        other = self.draw.choice(self.sentences).segments[: self.draw.randint(1, 5)]
        if not all(_is_word(word.form) for word in other):
            return words
        is_wide = words[-1].form in "。！？"
        cut, stop = self.draw.randint(1, len(other)), self.draw.choice("！？" if is_wide else "!?")
        title = [*_then(other[:cut], ""), Segment(stop, " " * (not is_wide))]
        title += _resumed(other[cut:]) if other[cut:] else []
        pair = self.draw.choice(["《》", "《》", "『』", "「」"] if is_wide else _QUOTES)
        if is_wide:
            end = self.draw.randrange(1, len(words) - 1)
            return [*words[:end], *self._enclosed(title, pair), *_resumed(words[end:])]
        return self._inserted(words, self._enclosed(title, pair))

    def _with_other_stop(self, words: _Words) -> _Words:
        if words[-1].form != ".":
            return words
        opening, stop = self.draw.choice(["¿?", "¡!", " ?", " !", " …", " …", (" ", "...")])
        return [*_marks(opening.strip()), *words[:-1], words[-1]._replace(form=stop)]

    def _without_stop(self, words: _Words) -> _Words:
        """As a heading that runs into the text. Only the next capital shows where it ends."""
        if words[-1].form != "." or not words[0].form.istitle():
            return words
        end = self.draw.choice([len(words) - 1, self.draw.randrange(2, len(words))])
        is_whole = words[end - 1].roles[0] in _OPEN_CLASSES and words[end].cut != WORD
        return _then(words[:end], " ") if is_whole and _is_word(words[end - 1].form) else words

    def _with_citation(self, words: _Words) -> _Words:
        year = Segment(str(self.draw.randint(1950, 2030)))
        others = [Segment("et"), *_dotted("al")]
        if self.draw.random() < 0.7:
            cited = [*others, *self._enclosed([year], self.draw.choice(["[]", "()"]))]
        else:
            cited = self._enclosed([*_then(others, ""), Segment(","), year], "()")
            cited.insert(1, Segment(self._word().title()))
        return self._inserted(words, cited)

    def _with_abbreviation(self, words: _Words) -> _Words:
        """One that stands before a name or a number: a common, a listed or an invented one."""
        draw, invented = self.draw, self._word()[: self.draw.randint(1, 4)]
        listed = draw.choice(self.abbreviations or [invented])
        names = [i for i, word in enumerate(words) if word.roles[0] == _NAME and words[i - 1].gap]
        if names and draw.random() < 0.5:
            initial = draw.choice([invented[0].upper(), words[names[0]].form[0]])
            title = draw.choice([*_TITLES, initial, initial, *draw.choices(self.titles, k=8)])
            second = _dotted(draw.choice(ascii_uppercase)) * (
                title == initial and draw.random() < 0.3
            )
            return [*words[: names[0]], *_dotted(title), *second, *words[names[0] :]]
        if draw.random() < 0.1:
            return self._inserted(words, [*_dotted(listed.upper()), *_dotted(listed.upper())])
        short = draw.choice([draw.choice(_NUMBERED), listed, invented, invented.title()])
        return self._inserted(words, [*_dotted(short), Segment(str(draw.randint(1, 120)))])

    def _with_initials(self, words: _Words) -> _Words:
        """In a script with no capitals, only their shortness tells them from a sentence's end."""
        letters = [_CLUSTER.findall(self._word())[0] for _ in range(self.draw.randint(1, 4))]
        if letters[0].upper() != letters[0].lower() and len(letters) == 1:
            return words
        name, stop = _dotted(".".join(letters).upper())
        return self._inserted(words, [name._replace(inside=NOTHING | TOKEN), stop])

    def _as_dialogue(self, words: _Words) -> _Words:
        draw, other = self.draw, self.draw.choice(self.sentences).segments
        dash = Segment(draw.choice("———–―"), draw.choice(["", "", " "]))
        start = next((i for i, word in enumerate(other) if word.roles[0] == _VERB), 1)
        said = [word for word in other[start : start + draw.randint(1, 3)] if _is_word(word.form)]
        if not said or not said[0].form.islower() or draw.random() < 0.2:
            return [dash, *words]
        gap, body, stop = draw.choice(["", " ", " "]), words[:-1], Segment(".")
        if draw.random() < 0.4:
            cut, comma = draw.randrange(1, len(body)), _marks(draw.choice([",", ""]))
            aside = [*_then([*_then(body[:cut], ""), *comma], gap), dash, *_then(said, "")]
            return [dash, *aside, *comma, dash._replace(gap=gap), *_resumed(words[cut:])]
        pairs = [("¿", "?"), ("¡", "!"), ("", "?"), ("", "!"), ("", ","), ("", "")]
        opening, mark = draw.choice(pairs)
        speech = _then([*_marks(opening), *_then(body, ""), *_marks(mark)], gap)
        closing = _marks(dash.form * draw.randint(0, 1))
        return [dash, *speech, dash, *_then(_resumed(said), ""), *closing, stop]

    def _quoted(self, words: _Words) -> _Words:
        if words[-1].form == "." and self.draw.random() < 0.4:
            return [*_then(self._enclosed(words[:-1], self.draw.choice(_QUOTES)), ""), words[-1]]
        return self._enclosed(words, self.draw.choice(_QUOTES))

    def _with_footnote(self, words: _Words) -> _Words:
        numbers = (str(self.draw.randint(1, 40)) for _ in range(self.draw.choice([1, 1, 2])))
        marks = [mark for number in numbers for mark in _marks(["[", number, "]"])]
        ends = [i for i, word in enumerate(words[:-1], 1) if word.gap]
        end = self.draw.choice(ends) if ends and self.draw.random() < 0.3 else len(words)
        return [*_then(words[:end], ""), *_then(marks, words[end - 1].gap), *words[end:]]

    def _in_lines(self, sentences: list[_Words]) -> list[_Words]:
        """Most sentences end their line. Some of those are headings, or have no stop."""
        lines = []
        for words in sentences:
            if (chance := self.draw.random()) < 0.45 and len(words) > 1:
                words = words[: self.draw.randint(1, 7)] if chance < 0.25 else words
                words = words[:-1] if words[1:] and not _is_word(words[-1].form) else words
            lines.append(_then(words, "\n") if chance < 0.8 else words)
        return lines

    def _as_list(self, sentences: list[_Words]) -> list[_Words]:
        draw, items = self.draw, []
        bullet, mark, first = draw.choice(_BULLETS), draw.choice("...) "), draw.randint(0, 1)
        start, is_lettered = draw.choice([1, 1, 1, draw.randint(2, 15)]), draw.random() < 0.15
        for number, words in enumerate(sentences[first:], start):
            name = chr(ord("a") + (number - 1) % 26) if is_lettered else str(number)
            marker = [Segment(bullet)] if mark == " " else _dotted(name, mark)
            items.append([*marker, *words])
        if draw.random() < 0.15:
            return sentences[:first] + items
        return [_then(words, "\n") for words in sentences[:first] + items]

    def _as_conversation(self, sentences: list[_Words]) -> list[_Words]:
        """Older books put no space between a stop and the next speaker's dash."""
        gap = self.draw.choice(["", "", " "])
        turns = (self._as_dialogue(words) if len(words) > 3 else words for words in sentences)
        return [_then(words, gap) if len(words) > 3 else words for words in turns]

    def _wrapped(self, sentences: list[_Words]) -> list[_Words]:
        width, column = self.draw.randint(30, 100), 0
        words = [word for own in sentences for word in own]
        for i, (word, following) in enumerate(zip(words[:-1], words[1:], strict=True)):  # noqa: RUF007
            column = 0 if word.gap == "\n" else column + len(word.form + word.gap)
            if (word.gap or word.form == "-") and column + len(following.form) > width:
                words[i], column = word._replace(gap="\n"), 0
        rest = iter(words)
        return [[next(rest) for _ in own] for own in sentences]

    def _inserted(self, words: _Words, more: _Words) -> _Words:
        """After a word, and so maybe just before the stop."""
        ends = [i for i, word in enumerate(words[:-1], 1) if _is_word(word.form)]
        ends = [i for i in ends if words[i - 1].gap or words[i].form in ",."] or [1]
        end = self.draw.choice(ends)
        if more[-1].form == "." and words[end].form == ".":
            return words
        return [*_then(words[:end], " "), *_then(more, words[end - 1].gap), *_resumed(words[end:])]

    def _enclosed(self, words: _Words, pair: str) -> _Words:
        return [Segment(pair[0], ""), *_then(words, ""), Segment(pair[1], words[-1].gap)]

    def _word(self) -> str:
        forms = [word.form for word in self.draw.choice(self.sentences).segments]
        return self.draw.choice([form for form in forms if form[4:] and _is_word(form)] or ["x"])


def _class_of(word: Segment) -> tuple[object, ...]:
    return word.roles, min(len(word.form), 3), word.form.isascii(), bool(_HAN.match(word.form))


def _then(words: _Words, gap: str) -> _Words:
    return [*words[:-1], words[-1]._replace(gap=gap)]


def _resumed(words: _Words) -> _Words:
    """What stands before them is new, so they no longer go on a multiword token."""
    return [words[0]._replace(cut=TOKEN), *words[1:]]


def _marks(forms: Sequence[str]) -> _Words:
    return [Segment(form, "") for form in forms]


def _dotted(form: str, mark: str = ".") -> _Words:
    """Treebanks differ on whether the full stop is part of the token."""
    return [Segment(form, ""), Segment(mark, cut=NOTHING | TOKEN)]


def _in_capitals(words: _Words) -> _Words:
    return [word._replace(form=word.form.upper()) for word in words]


def _with_tight_punctuation(sentences: list[_Words]) -> list[_Words]:
    """The text of some treebanks has a space around each token."""
    return [
        [
            word._replace(gap="") if after.form in ",.;:!?)" or word.form == "(" else word
            for word, after in zip(words[:-1], words[1:], strict=True)  # noqa: RUF007
        ]
        + words[-1:]
        for words in sentences
    ]


def _spaced_out(sentences: list[_Words]) -> list[_Words]:
    """As the text of a Doc that was made from words."""
    is_plain = all(word.cut in (TOKEN, WORD) for words in sentences for word in words)
    spaced = [[word._replace(gap=" ", cut=TOKEN) for word in words] for words in sentences]
    return spaced if is_plain else sentences
