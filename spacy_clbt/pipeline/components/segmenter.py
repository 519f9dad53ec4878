"""The `clbt_segmenter` component."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import safetensors.torch
from spacy import Language
from spacy.pipeline import Pipe
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ...errors import ClbtError, warn
from ...nn.sentence_tagger import SentenceTagger
from ...process import collector_paused
from ...segment.facts import WordFacts, language_facts, read_word_facts
from ...segment.word_edits import WordEdits
from ...segment.word_rules import WordRules
from ...segment.word_splitter import WordSplitter
from ...ud import Graph
from ..doc.boundaries import learn_sentences, set_sentence_starts
from ..doc.handover import pass_on
from ..doc.storage import store_sentences
from ..doc.trees import annotated_graphs
from ..doc.words import read_sentences
from ..tokenizer import unsplit_cases
from .batched import Corpus, Examples, doc_batches
from .serialization import StoredAsFiles


class Segmenter(StoredAsFiles, Pipe):
    """Finds sentences and syntactic words. It keeps the boundaries and words that a Doc has."""

    FORMAT = 1

    def __init__(self, name: str, lang: str, max_length: int) -> None:
        if max_length < 1:
            raise ClbtError(f"{name} has max_length = {max_length}, but it must be at least 1.")
        self.name, self.lang, self.max_length = name, lang, max_length
        self.tagger: SentenceTagger | None = None
        self.splitter = WordSplitter(WordRules(language_facts(lang), lang))
        self._own_facts = WordFacts()

    def __call__(self, doc: Doc) -> Doc:
        self._segment([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in doc_batches(stream, batch_size):
            try:
                self._segment(docs)
            except Exception:
                yield from super().pipe(docs)  # One by one, only the Doc at fault is lost.
            else:
                yield from docs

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
        self.learn([graph for doc in split for graph in annotated_graphs(doc)], nlp)

    def learn(self, treebank: Sequence[Graph], nlp: Language | None) -> None:
        """Learn words and sentences afresh. The second needs the pipeline's tokenizer."""
        self.tagger, self.splitter.edits = None, None
        self.splitter.learn(treebank)
        if nlp:
            self.learn_sentences((graph.text for graph in treebank), nlp)

    def add_words(self, path: str | Path, nlp: Language) -> None:
        """Add the contractions and clitics in a TOML file. They are stored with the pipeline."""
        facts = read_word_facts(Path(path))
        self._set_own_facts(self._own_facts.extended(facts))
        if isinstance(nlp.tokenizer, Tokenizer):
            nlp.tokenizer.rules = (nlp.tokenizer.rules or {}) | unsplit_cases(facts.contractions)

    def learn_sentences(self, texts: Iterable[str], nlp: Language) -> None:
        with nlp.memory_zone():
            self.tagger = learn_sentences(texts, nlp.make_doc)

    def dump_files(self) -> dict[str, bytes]:
        edits = self.splitter.edits
        facts = self._own_facts.model_dump(mode="json", exclude_defaults=True)
        words = {"facts": facts, "learned": edits and edits.to_json()}
        files = {"words.json": json.dumps(words, ensure_ascii=False).encode()}
        if self.tagger:
            weights = {name: weight.half() for name, weight in self.tagger.state_dict().items()}
            files["sentences.safetensors"] = safetensors.torch.save(weights)
            files["sentences.json"] = json.dumps(self.tagger.features).encode()
        return files

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        words = json.loads(files["words.json"])
        self._set_own_facts(WordFacts(**words["facts"]))
        self.splitter.edits = words["learned"] and WordEdits.from_json(words["learned"])
        self.tagger = None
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
    def _segment(self, docs: list[Doc]) -> None:
        set_sentence_starts(docs, self.tagger, self.max_length)
        for doc in docs:
            store_sentences(doc, sentences := read_sentences(doc, self.splitter))
            pass_on(doc, sentences)

    def _set_own_facts(self, facts: WordFacts) -> None:
        self._own_facts = facts
        self.splitter.rules = WordRules(language_facts(self.lang).extended(facts), self.lang)


def segmenter_of(nlp: Language) -> Segmenter | None:
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, Segmenter)), None)
