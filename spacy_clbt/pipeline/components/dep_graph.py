"""The `dep_graph` component."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import safetensors.torch
from spacy import Language
from spacy.pipeline import Tagger
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model, Optimizer, get_torch_default_device
from torch import Tensor

from ...decode.arcs import Decoding
from ...decode.calibration import Calibration
from ...decode.conventions import OWN
from ...decode.labels import LabelSet
from ...errors import ClbtError, warn
from ...nn.parser import GraphParser, Targets, head_class
from ...segment.spelling import in_script_of
from ...ud import Analysis, Graph
from ..architectures.ace_embedder import active_layers
from ..architectures.networks import learn_graphs, parse_graphs, torch_module, torch_shim
from ..architectures.sources import WordInput
from ..chunks import noun_chunks
from ..doc.handover import checked_vectors, plain_sentences, release, sentences_of
from ..doc.storage import Sentence, store_sentences
from ..doc.trees import annotations_of, write_trees
from ..migrations import migrate_heads, migrate_weights, read_labels
from .batched import BatchedPipe, Corpus, Examples
from .scorer import score_examples
from .serialization import StoredAsFiles


class DepGraphParser(StoredAsFiles, BatchedPipe):
    """Gives tags, features, lemmas, the tree and the enhanced graph, with arcs' probabilities."""

    FORMAT = 4

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str,
        lang: str | None,
        lemmatize: bool,
        ud_rules: bool,
        case_labels: bool = False,
    ) -> None:
        """`lang` names the conventions to keep to, and the dictionary for lemmas."""
        super().__init__(nlp.vocab, model, name)
        self.nlp = nlp
        self.lang, self.lemmatize, self.ud_rules = lang, lemmatize, ud_rules
        self.case_labels = case_labels
        nlp.vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
        # Shipped, or set by a transfer. It holds until the parser learns again.
        self.calibration: Calibration | None = None
        # A warning to give whenever the component is loaded.
        self.notice: str | None = None

    @property
    def network(self) -> GraphParser:
        return torch_module(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        if torch_shim(self.model).module is None:
            return ()
        names = self.network.labels["tree"].for_language(self.lang).relations.names
        return tuple("ROOT" if label == "root" else label for label in names)

    @property
    def embedder(self) -> Model:
        return self.model.get_ref("tok2vec")

    @property
    def reads_upos(self) -> bool:
        """Whether the tags are an input, as in the CLBT paper, and so not predicted."""
        return any(layer.attrs.get("reads_upos") for layer in active_layers(self.model))

    def initialize(
        self, get_examples: Examples, *, nlp: Language | None = None, corpus: Corpus | None = None
    ) -> None:
        """Take the labels from `corpus`, or else from the examples."""
        examples = corpus(nlp) if corpus and nlp else get_examples()
        gold = [sentence for example in examples for sentence in annotations_of(example.reference)]
        if all(None in sentence.words.head for sentence in gold):
            raise ClbtError(f"{self.name} cannot learn: no training sentence has a tree.")
        self.embedder.initialize(X=[WordInput(s.words, {}, self.vocab).doc for s in gold[:10]])
        multilingual = len({sentence.lang for sentence in gold} - {None}) > 1
        self._build(self._collect(gold, multilingual), self.embedder.get_dim("nO"))
        if nlp:  # It goes on to make an optimizer from this section alone, which may hold ${steps}.
            nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]

    def add_labels(self, treebank: Iterable[Graph]) -> None:
        """Make room for a treebank's new labels, and keep what was learned about the others."""
        self.network.extend(self._collect(list(map(Analysis.of, treebank))))

    def forget_language(self) -> None:
        """One language's conventions and calibration say nothing about another."""
        self.calibration = None
        for head in self.network.heads.values():
            head.labels = head.labels.without_own_language()

    def take_over(self, other: "DepGraphParser", convert: Callable[[Tensor], Tensor]) -> None:
        """Become `other`, but for this embedder. `convert` adapts the weights that read it."""
        self._build(other.network.labels, self.embedder.get_dim("nO"))
        self.network.load_state_dict(other.network.weights_for_inputs(convert))
        self.calibration, self.notice = other.calibration, other.notice

    def analyse(self, sentences: list[WordInput], trust: float = 0.0) -> list[Analysis]:
        """The tags, heads and relations that the words have already gain `trust` in log-odds."""
        settings = self.lang, self.lemmatize, self.reads_upos, self.ud_rules, self.calibration
        return parse_graphs(self.model, sentences, Decoding(*settings, self.case_labels, trust))

    def predict(self, docs: Iterable[Doc]) -> list[list[Sentence]]:
        by_doc = [(doc, sentences_of(doc)) for doc in docs]
        found = iter(self.analyse([words for doc, _ in by_doc for words in word_inputs(doc)]))
        return [[_as_written(s, next(found)) for s in sentences] for _, sentences in by_doc]

    def set_annotations(self, docs: Iterable[Doc], scores: list[list[Sentence]]) -> None:
        # spaCy's tagger leaves a tag that is set, so one that comes later must find none.
        fill_tags = not any(type(pipe) is Tagger for _, pipe in self.nlp.pipeline)
        for doc, sentences in zip(docs, scores, strict=True):
            store_sentences(doc, sentences)
            write_trees(doc, sentences, fill_tags)
            doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]
            release(doc)

    def learn(self, examples: list[Example], sgd: Optimizer | None, **settings: Any) -> float:
        """Labels that it lacks are added, or with `new_labels=False` cost no loss."""
        inputs, gold = [], []
        for example in examples:
            inputs += word_inputs(example.predicted)
            gold += _of_same_words(
                sentences_of(example.predicted), annotations_of(example.reference)
            )
        if not (targets := list(map(self.network.targets, gold))):
            return 0.0
        if settings.get("new_labels", True):
            self._make_room(gold, targets)
        loss, self.calibration = learn_graphs(self.model, inputs, targets), None
        if sgd:
            self.finish_update(sgd)
        return loss

    def score(self, examples: Iterable[Example], **settings: object) -> dict[str, Any]:
        return score_examples(examples)

    def dump_files(self) -> dict[str, bytes]:
        if (parser := torch_shim(self.model).module) is None:
            return {}
        heads = {name: labels.to_json() for name, labels in parser.labels.items()}
        settings = {"heads": heads, "width": parser.n_in, "notice": self.notice}
        settings["calibration"] = self.calibration and self.calibration._asdict()
        weights = {name: weight.cpu() for name, weight in parser.state_dict().items()}
        return {
            "parser.json": json.dumps(settings, ensure_ascii=False, indent=1).encode(),
            "weights.safetensors": safetensors.torch.save(weights),
            "tok2vec.msgpack": self.embedder.to_bytes(),
        }

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        settings = json.loads(files["parser.json"])
        heads = settings.get("heads") or migrate_heads(settings["labels"])
        if list(heads) != list(self.model.attrs["shape"].heads):
            raise ClbtError(f"{self.name} was trained with the heads {list(heads)}, and no others.")
        self.embedder.from_bytes(files["tok2vec.msgpack"])
        self._build(
            {name: read_labels(stored) for name, stored in heads.items()}, settings["width"]
        )
        weights = safetensors.torch.load(files["weights.safetensors"])
        self.network.load_state_dict(migrate_weights(weights))
        line = settings.get("calibration")
        self.calibration, self.notice = line and Calibration(**line), settings["notice"]
        if self.notice:
            warn(self.notice)

    def _make_room(self, gold: list[Analysis], targets: list[Targets]) -> None:
        labels = self.network.labels
        multilingual = self.lang == "xx" and bool(labels["tree"].languages)
        langs = [sentence.lang if multilingual else self.lang for sentence in gold]
        rows = zip(targets, langs, strict=True)
        if not all(labels[head].covers(row[head], lang) for row, lang in rows for head in labels):
            self.network.extend(self._collect(gold, multilingual))

    def _collect(self, gold: Sequence[Analysis], multilingual: bool = False) -> dict[str, LabelSet]:
        treebanks: dict[str, list[Analysis]] = {}
        for sentence in gold:
            treebanks.setdefault((multilingual and sentence.lang) or OWN, []).append(sentence)
        return {h: head_class(h).collect(treebanks) for h in self.model.attrs["shape"].heads}

    def _build(self, labels: Mapping[str, LabelSet], width: int) -> None:
        parser = GraphParser(width, self.model.attrs["shape"], labels)
        torch_shim(self.model).module = parser.to(get_torch_default_device())
        for label in self.labels:
            self.vocab.strings.add(label)


def word_inputs(doc: Doc) -> list[WordInput]:
    by_sentence = plain_sentences(doc)
    lengths = list(map(len, by_sentence))
    split = {k: v.split(lengths) for k, v in checked_vectors(doc, sum(lengths)).items() if lengths}
    return [
        WordInput(words, {encoder: rows[i] for encoder, rows in split.items()}, doc.vocab)
        for i, words in enumerate(by_sentence)
    ]


def _as_written(given: Sentence, parsed: Analysis) -> Sentence:
    """The parse of the plain spelling, with the user's forms and with lemmas in their script."""
    words, lang = given.analysis.words, parsed.lang or "xx"
    if parsed.words.form == list(words.form):
        return given._replace(analysis=parsed)
    written, kept = words.by_id(words.form), words.by_id(words.lemma)
    # An empty node copies the form of a word.
    copied = dict(zip(parsed.words.form, words.form, strict=True))
    forms = [written.get(i) or copied.get(f, f) for i, f in parsed.by_id(parsed.form).items()]
    lemmas = [
        kept.get(node) or (lemma and in_script_of(form, lemma, lang))
        for node, form, lemma in zip(parsed.id, forms, parsed.lemma, strict=True)
    ]
    return given._replace(analysis=parsed.but(form=forms, lemma=lemmas))


def _of_same_words(given: list[Sentence], gold: list[Analysis]) -> list[Analysis]:
    forms = [list(sentence.words.form) for sentence in gold]
    if forms != [list(sentence.analysis.words.form) for sentence in given]:
        start = " ".join(islice(chain.from_iterable(forms), 8))
        raise ClbtError(
            f"dep_graph learns from gold words and sentences, but the example {start!r} has others "
            "on its predicted side. Read the corpus with spacy_clbt.corpus.v1."
        )
    return gold
