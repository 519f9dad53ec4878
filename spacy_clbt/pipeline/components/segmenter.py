"""The `clbt_segmenter` component."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import safetensors.torch
from spacy import Language
from spacy.pipeline import Pipe
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ...core.boundaries import BoundaryFinder
from ...core.boundaries_io import dump_finder, restore_finder
from ...errors import ClbtError, warn
from ...nn.sentence_tagger import SentenceTagger
from ...pretrained.identifier import read_identifier
from ...process import collector_paused
from ...segment.facts import WordFacts, language_facts, read_word_facts
from ...segment.languages import MULTILINGUAL, known_code, language_name
from ...segment.learned import Learned
from ...segment.sentences import Boundaries
from ...segment.word_edits import WordEdits
from ...segment.word_rules import WordRules
from ...segment.word_splitter import WordSplitter
from ...training.segmenter_adaptation import with_lines, with_treebank
from ...ud import Graph
from ..doc.boundaries import MIN_SENTENCES, has_all_words, learn_sentences, set_sentence_starts
from ..doc.handover import release
from ..doc.language import forget_given_language, given_language
from ..doc.storage import store_sentences
from ..doc.trees import annotated_graphs
from ..doc.words import read_sentences
from ..tokenizer import unsplit_cases
from .batched import Corpus, Examples
from .serialization import StoredAsFiles

# The finder learns from so many lines of text. More would only take longer.
_MAX_LINES = 5000

# Of the texts of a stream, those that are checked for another language.
_ALWAYS_CHECKED, _CHECKED_EVERY = 20, 10


class _Found(WeakKeyDictionary[Doc, tuple[str, Boundaries]]):
    """The language and boundaries that the tokenizer found, until a Doc comes to the segmenter."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Found, ()


class Segmenter(StoredAsFiles, Pipe):
    """Finds sentences and syntactic words. It keeps the boundaries and words that a Doc has.

    Sentences come from the `finder`, which can also give the tokenizer its tokens. Without one they
    come from a rule, which a `tagger` may correct. One that has `languages` finds each text's.
    """

    FORMAT = 3

    def __init__(self, name: str, lang: str, max_length: int) -> None:
        if max_length < 1:
            raise ClbtError(f"{name} has max_length = {max_length}, but it must be at least 1.")
        self.name, self.lang, self.max_length = name, lang, max_length
        self.finder: BoundaryFinder | None = None
        self.tagger: SentenceTagger | None = None
        self.splitter = WordSplitter(WordRules(language_facts(lang), lang))
        self._own_facts = WordFacts()
        self.found = _Found()
        self.languages: dict[str, Any] = {}  # as `Learned` stores them
        self._by_language: dict[str, Segmenter] = {}
        self._has_met_other = False

    def language_of(self, text: str, given: str | None = None) -> str:
        """That in which a text is read. Only one that has `languages` obeys the `given` one."""
        if not self.languages:
            return self.lang
        return known_code(given) if given else read_identifier().language_of(text)

    def in_language(self, lang: str) -> "Segmenter":
        """One with the same network, and all that was learned about the language."""
        if lang == self.lang or not self.finder:
            return self
        if lang not in self._by_language:
            own = Segmenter(self.name, lang, self.max_length)
            orthography, own.splitter.edits = Learned.about(lang, self.languages)
            own.finder = replace(self.finder, lang=lang, orthography=orthography)
            own._set_own_facts(self._own_facts)
            self._by_language[lang] = own
        return self._by_language[lang]

    def __call__(self, doc: Doc) -> Doc:
        _warn_if_damaged(doc)
        return self._segment(doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        has_warned = False
        for count, doc in enumerate(stream):
            has_warned = has_warned or _warn_if_damaged(doc)
            try:
                yield self._segment(doc, count < _ALWAYS_CHECKED or not count % _CHECKED_EVERY)
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)

    def initialize(
        self,
        get_examples: Examples,
        *,
        nlp: Language | None = None,
        words: str | None = None,
        learn: bool = True,
        corpus: Corpus | None = None,
    ) -> None:
        """Add the rules in the TOML file `words`, and learn from `corpus` or else the examples.

        That is over in a minute, and takes no part in the updates, which see only gold words.
        """
        if words and nlp:
            self.add_words(words, nlp)
        examples = corpus(nlp) if corpus and nlp else get_examples()
        docs = (example.reference for example in (examples if learn else ()))
        split = (doc for doc in docs if doc.has_annotation("SENT_START"))
        treebank = [graph for doc in split for graph in annotated_graphs(doc)]
        self.finder, self.tagger, self.splitter.edits, self.languages = None, None, None, {}
        self.splitter.learn(treebank)
        if nlp:  # Sentences need the pipeline's tokenizer.
            self.learn_sentences((graph.text for graph in treebank), nlp)

    def adapt(self, treebank: Sequence[Graph], nlp: Language) -> None:
        """Learn from a treebank, on top of what was learned before."""
        self.languages = {}
        if self.finder:
            self.finder = with_treebank(self.finder, treebank)
        elif not self.tagger:
            self.learn_sentences((graph.text for graph in treebank), nlp)
        self.splitter.learn(treebank, bool(self.finder and self.finder.orthography.cuts_letters))

    def boundaries(self, doc: Doc) -> Boundaries | None:
        """What the finder makes of a Doc's text. The tokenizer has mostly asked it already."""
        if not self.finder or has_all_words(doc):
            return None
        return self.found.pop(doc)[1] if doc in self.found else self.finder(doc.text)

    def add_words(self, path: str | Path, nlp: Language) -> None:
        """Add the contractions and clitics in a TOML file. They are stored with the pipeline."""
        facts = read_word_facts(Path(path))
        self._set_own_facts(self._own_facts.extended(facts))
        if isinstance(nlp.tokenizer, Tokenizer):
            nlp.tokenizer.rules = (nlp.tokenizer.rules or {}) | unsplit_cases(facts.contractions)

    def learn_sentences(self, texts: Iterable[str], nlp: Language) -> None:
        """Each text is one sentence."""
        if not self.finder:
            with nlp.memory_zone():
                self.tagger = learn_sentences(texts, nlp.make_doc)
        elif len(lines := list(islice(texts, _MAX_LINES))) >= MIN_SENTENCES:
            self.finder = with_lines(self.finder, lines)

    def dump_files(self) -> dict[str, bytes]:
        edits = self.splitter.edits
        facts = self._own_facts.model_dump(mode="json", exclude_defaults=True)
        words = {"facts": facts, "learned": edits and edits.to_json()}
        files = {"words.json": json.dumps(words, ensure_ascii=False).encode()}
        if self.languages:
            files["languages.json"] = json.dumps(self.languages, ensure_ascii=False).encode()
        if self.tagger:
            weights = {name: weight.half() for name, weight in self.tagger.state_dict().items()}
            files["sentences.safetensors"] = safetensors.torch.save(weights)
            files["sentences.json"] = json.dumps(self.tagger.features).encode()
        return files | (dump_finder(self.finder) if self.finder else {})

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        words = json.loads(files["words.json"])
        self._set_own_facts(WordFacts(**words["facts"]))
        self.splitter.edits = words["learned"] and WordEdits.from_json(words["learned"])
        self.finder, self.tagger = restore_finder(files, self.lang), None
        self.languages = json.loads(files.get("languages.json", b"{}"))
        if weights := files.get("sentences.safetensors"):
            self.tagger = SentenceTagger(json.loads(files["sentences.json"])).eval()
            self.tagger.load_state_dict(safetensors.torch.load(weights))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if Path(path).exists():
            return super().from_disk(path, exclude=exclude)
        # The first pipelines of format 1 have no such folder, so it is no error.
        warn(f"{path} is missing, so the text is split by rules alone.")
        return self

    @collector_paused()
    def _segment(self, doc: Doc, checks_language: bool = True) -> Doc:
        lang, found = self.found.pop(doc, (None, None))
        if (given := given_language(doc) if self.languages else None) or not lang:
            by_tokenizer, lang = lang, self.language_of(doc.text, given)
            found = found if lang == by_tokenizer else None
        own = self.in_language(lang)
        found = own.boundaries(doc) if found is None or has_all_words(doc) else found
        set_sentence_starts(doc, found, self.tagger, self.max_length)
        sentences = read_sentences(doc, own.splitter, found)
        if self.lang != MULTILINGUAL or self.languages:  # Otherwise an example keeps its own.
            sentences = [s._replace(analysis=s.analysis.in_language(lang)) for s in sentences]
        if checks_language and self.finder and not (self.languages or self._has_met_other):
            self._warn_if_other(doc.text)
        forget_given_language(doc)
        store_sentences(doc, sentences)
        release(doc)
        return doc

    def _warn_if_other(self, text: str) -> None:
        if other := read_identifier().other_language(text, self.lang):
            self._has_met_other = True
            warn(
                f"The text that starts {text.strip()[:40]!r} seems to be in "
                f"{language_name(other)}, but is parsed as {language_name(self.lang)}. "
                "The code xx finds each text's language."
            )

    def _set_own_facts(self, facts: WordFacts) -> None:
        self._own_facts, self._by_language = facts, {}
        self.splitter.rules = WordRules(language_facts(self.lang).extended(facts), self.lang)


def _warn_if_damaged(doc: Doc) -> bool:
    text = doc.text
    if (place := text.find("\ufffd")) >= 0:
        warn(
            f"The text was damaged before it came: it has U+FFFD at character {place:,}, in "
            f"{text[max(place - 20, 0) : place + 20]!r}. It was probably read in a wrong encoding."
        )
    return place >= 0


def segmenter_of(nlp: Language) -> Segmenter | None:
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, Segmenter)), None)
