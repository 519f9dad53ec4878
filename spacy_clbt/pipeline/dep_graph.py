"""The `dep_graph` component."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import safetensors.torch
from spacy.attrs import POS
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, get_torch_default_device, set_dropout_rate
from torch import Tensor

from ..errors import ClbtError
from ..graph.types import Graph, has_tree
from ..lang.dictionary import find_lemma
from ..models.ace_embedder import active_layers
from ..models.architectures import learn_graphs, parse_graphs, torch_module, torch_shim
from ..models.calibration import Calibration
from ..models.handover import WordVectors, put_vectors, release_vectors, vectors_of
from ..models.labels import LabelSet, Target
from ..models.parser import Decoding, GraphParser
from ..models.resizing import copy_into_larger, with_inputs
from .batched import BatchedPipe
from .chunks import noun_chunks
from .scores import gold_graphs, score_examples
from .storage import Sentence, store_sentences
from .stored import StoredAsFiles
from .trees import write_trees
from .words import sentences_of

# Arc scores are quadratic in the length. The segmenter cuts running text long before this.
MAX_WORDS = 2000


class DepGraphParser(StoredAsFiles, BatchedPipe):
    """Gives UPOS, lemmas, the basic tree and the enhanced graph, each arc with a probability."""

    FORMAT = 1

    def __init__(
        self, vocab: Vocab, model: Model[Any, Any], name: str, lang: str | None, ud_rules: bool
    ) -> None:
        """`lang` names the dictionary for lemmas."""
        super().__init__(vocab, model, name)
        self.lang, self.ud_rules = lang, ud_rules
        vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
        self.label_set = LabelSet([], [], [], enhanced=False)
        # Set by a transfer. It holds until the parser learns again.
        self.calibration: Calibration | None = None
        # A warning to give whenever the component is loaded.
        self.notice: str | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple("ROOT" if label == "root" else label for label in self.label_set.tree)

    @property
    def embedder(self) -> Model[Any, Any]:
        return self.model.get_ref("tok2vec")

    @property
    def reads_upos(self) -> bool:
        """Whether the tags are an input, as in the CLBT paper, and so not predicted."""
        return any(layer.attrs.get("reads_upos") for layer in active_layers(self.model))

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        graphs = [graph for example in get_examples() for graph in gold_graphs(example)]
        if not any(map(has_tree, graphs)):
            raise ClbtError(
                f"{self.name} cannot learn: no training sentence has a dependency tree."
            )
        self.embedder.initialize(X=[_word_doc(self.vocab, graph) for graph in graphs[:10]])
        self._build(LabelSet.collect(graphs), self.embedder.get_dim("nO"))

    def add_labels(self, treebank: Iterable[Graph]) -> None:
        """Make room for a treebank's new labels, and keep what was learned about the others."""
        old = torch_module(self.model)
        grown = self._build(self.label_set.extended(LabelSet.collect(treebank)), old.n_in)
        copy_into_larger(old, grown)

    def forget_language(self) -> None:
        """One language's spelling of markers, and its calibration, say nothing about another."""
        self.label_set, self.calibration = replace(self.label_set, spellings={}), None

    def take_over(self, other: "DepGraphParser", convert: Callable[[Tensor], Tensor]) -> None:
        """Become `other`, but for this embedder. `convert` adapts the weights that read it."""
        weights = with_inputs(torch_module(other.model), convert)
        self._build(other.label_set, self.embedder.get_dim("nO")).load_state_dict(weights)

    def predict(self, docs: Iterable[Doc]) -> list[list[Sentence]]:
        by_doc = [(doc, sentences_of(doc)) for doc in docs]
        inputs = [word_doc for doc, ss in by_doc for word_doc in word_docs(doc, ss)]
        decoding = Decoding(self.ud_rules, self.calibration)
        predictions = iter(parse_graphs(self.model, inputs, decoding))
        lemmatize = partial(find_lemma, lang=self.lang or "xx")
        annotate = partial(
            self.label_set.annotate,
            keep_tags=self.reads_upos,
            lemmatize=lemmatize,
            ud_rules=self.ud_rules,
        )
        return [
            [s._replace(graph=annotate(s.graph, next(predictions))) for s in sentences]
            for _, sentences in by_doc
        ]

    def set_annotations(self, docs: Iterable[Doc], scores: list[list[Sentence]]) -> None:
        for doc, sentences in zip(docs, scores, strict=True):
            store_sentences(doc, sentences)
            write_trees(doc, sentences)
            doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]
            release_vectors(doc)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        inputs: list[Doc] = []
        targets: list[Target] = []
        for example in examples:
            sentences, gold = sentences_of(example.predicted), gold_graphs(example)
            _check_same_words([sentence.graph for sentence in sentences], gold)
            inputs += word_docs(example.predicted, sentences)
            targets += map(self.label_set.target, gold)
        if targets:
            self.calibration = None
            set_dropout_rate(self.model, drop)
            losses[self.name] += learn_graphs(self.model, inputs, targets)
            if sgd:
                self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **settings: object) -> dict[str, Any]:
        return score_examples(examples)

    def dump_files(self) -> dict[str, bytes]:
        parser = torch_shim(self.model).module
        if parser is None:
            return {}
        settings = {"labels": asdict(self.label_set), "width": parser.n_in, "notice": self.notice}
        settings["calibration"] = self.calibration and self.calibration._asdict()
        return {
            "parser.json": json.dumps(settings, ensure_ascii=False, indent=1).encode(),
            "weights.safetensors": safetensors.torch.save(
                {name: weight.cpu() for name, weight in parser.state_dict().items()}
            ),
            "tok2vec.msgpack": self.embedder.to_bytes(),
        }

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        settings = json.loads(files["parser.json"])
        self.embedder.from_bytes(files["tok2vec.msgpack"])
        parser = self._build(LabelSet(**settings["labels"]), settings["width"])
        parser.load_state_dict(safetensors.torch.load(files["weights.safetensors"]))
        line = settings.get("calibration")
        self.calibration, self.notice = line and Calibration(**line), settings["notice"]
        if self.notice:
            warnings.warn(self.notice, stacklevel=2)

    def _build(self, label_set: LabelSet, width: int) -> GraphParser:
        self.label_set = label_set
        for label in self.labels:
            self.vocab.strings.add(label)
        parser = GraphParser(width, self.model.attrs["shape"], label_set)
        torch_shim(self.model).module = parser.to(get_torch_default_device())
        return parser


def word_docs(doc: Doc, sentences: list[Sentence]) -> list[Doc]:
    """One Doc per sentence whose tokens are its words, so that any tok2vec can embed words."""
    lengths = [len(sentence.graph.words) for sentence in sentences]
    for graph, _, _ in sentences:
        if len(graph.words) > MAX_WORDS:
            raise ClbtError(
                f"The sentence that starts {graph.text[:40]!r} has {len(graph.words):,} words, and "
                f"the limit is {MAX_WORDS:,}. Split it, or give it as running text."
            )
    docs = [_word_doc(doc.vocab, sentence.graph) for sentence in sentences]
    for encoder, (vectors, _) in vectors_of(doc).items():
        if len(vectors) != sum(lengths):
            raise ClbtError(f"The Doc's tokens changed after the component {encoder!r} read them.")
        for word_doc, rows in zip(docs, vectors.split(lengths) if lengths else (), strict=True):
            put_vectors(word_doc, encoder, WordVectors(rows))
    return docs


def _word_doc(vocab: Vocab, graph: Graph) -> Doc:
    doc = Doc(vocab, [word.form for word in graph.words])
    if any(word.upos for word in graph.words):
        tags = [POS_IDS.get(word.upos or "", POS_IDS["X"]) for word in graph.words]
        doc.from_array([POS], np.array(tags, np.uint64))  # type: ignore[arg-type]
    return doc


def _check_same_words(given: list[Graph], gold: list[Graph]) -> None:
    forms = [[[word.form for word in graph.words] for graph in graphs] for graphs in (given, gold)]
    if forms[0] != forms[1]:
        start = " ".join(islice((form for words in forms[1] for form in words), 8))
        raise ClbtError(
            f"dep_graph learns from gold words and sentences, but the example {start!r} has others "
            "on its predicted side. Read the corpus with spacy_clbt.corpus.v1."
        )
