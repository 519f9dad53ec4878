"""The `dep_graph` component."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from typing import Any

import torch
from spacy import Language
from spacy.pipeline import Tagger
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model, Optimizer, get_torch_default_device
from torch import Tensor

from ...batching import batch_by_length
from ...core.network_io import dump_network, restore_network
from ...core.parser import Parser, TrainingExample
from ...core.sources import Encoded
from ...decode.arcs import Decoding
from ...decode.calibration import Calibration
from ...decode.labels import LabelSet
from ...errors import ClbtError, warn
from ...nn.encoder import WordEncoder
from ...nn.parser import BUDGET, Targets, collect_labels
from ...runtime.parser import RuntimeNetwork
from ...segment.truecasing import in_written_spelling
from ...ud import Analysis
from ..architectures.ace_embedder import active_layers, core_sources
from ..architectures.networks import torch_module, torch_shim
from ..architectures.sources import as_doc
from ..chunks import noun_chunks
from ..doc.handover import encoded_sentences, release, sentences_of
from ..doc.storage import Sentence, store_sentences
from ..doc.trees import annotations_of, write_trees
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
    def network(self) -> RuntimeNetwork:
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
        self.embedder.initialize(X=[as_doc(self.vocab, Encoded(s.words, {})) for s in gold[:10]])
        multilingual = len({sentence.lang for sentence in gold} - {None}) > 1
        self._build(collect_labels(self.model.attrs["heads"], gold, multilingual))
        if nlp:  # It goes on to make an optimizer from this section alone, which may hold ${steps}.
            nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]

    def core(
        self, encoders: Mapping[str, WordEncoder] = {}, maps: Mapping[str, Tensor] = {}
    ) -> Parser:
        settings = self.lang, self.lemmatize, self.reads_upos, self.ud_rules, self.calibration
        decoding, sources = (
            Decoding(*settings, self.case_labels),
            core_sources(self.embedder, self.vocab),
        )
        return Parser(self.network, sources, decoding, encoders, maps)

    def set_network(self, network: RuntimeNetwork) -> None:
        torch_shim(self.model).module = network.to(get_torch_default_device())
        for label in self.labels:
            self.vocab.strings.add(label)

    def forget_language(self) -> None:
        """One language's conventions and calibration say nothing about another."""
        self.calibration = None
        for head in self.network.heads.values():
            head.labels = head.labels.without_own_language()

    def take_over(self, other: "DepGraphParser", convert: Callable[[Tensor], Tensor]) -> None:
        """Become `other`, but for this embedder. `convert` adapts the weights that read it."""
        self._build(other.network.labels)
        self.network.load_state_dict(other.network.weights_for_inputs(convert))
        self.calibration, self.notice = other.calibration, other.notice

    def predict(self, docs: Iterable[Doc]) -> list[list[Sentence]]:
        docs = list(docs)
        found = iter(self.core().analyse([s for doc in docs for s in encoded_sentences(doc)]))
        return [
            [
                s._replace(analysis=in_written_spelling(next(found), s.analysis))
                for s in sentences_of(doc)
            ]
            for doc in docs
        ]

    def set_annotations(self, docs: Iterable[Doc], scores: list[list[Sentence]]) -> None:
        # spaCy's tagger leaves a tag that is set, so one that comes later must find none.
        fill_tags = not any(type(pipe) is Tagger for _, pipe in self.nlp.pipeline)
        for doc, sentences in zip(docs, scores, strict=True):
            store_sentences(doc, sentences)
            write_trees(doc, sentences, fill_tags)
            doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]
            release(doc)

    def learn(self, examples: list[Example], sgd: Optimizer | None) -> float:
        """Labels that it lacks are added."""
        inputs = [sentence for eg in examples for sentence in encoded_sentences(eg.predicted)]
        gold = [sentence for example in examples for sentence in _gold_sentences(example)]
        if not (targets := list(map(self.network.targets, gold))):
            return 0.0
        self._make_room(gold, targets)
        parser, own = self.core().train(), list(map(TrainingExample, inputs, targets))
        lengths = list(map(len, own))
        losses = (
            parser.loss(parser.batch([own[i] for i in batch])) * sum(lengths[i] for i in batch)
            for batch in batch_by_length(lengths, BUDGET)
        )
        (loss := torch.stack(list(losses)).sum() / sum(lengths)).backward()
        self.calibration = None
        if sgd:
            self.finish_update(sgd)
        return loss.item()

    def score(self, examples: Iterable[Example], **settings: object) -> dict[str, Any]:
        return score_examples(examples)

    def dump_files(self) -> dict[str, bytes]:
        if torch_shim(self.model).module is None:
            return {}
        line = self.calibration and self.calibration._asdict()
        files = dump_network(self.network, notice=self.notice, calibration=line)
        return files | {"tok2vec.msgpack": self.embedder.to_bytes()}

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        network, settings = restore_network(files, self.model.attrs["shape"])
        # A stored config that names no heads is of a parser that may have no features.
        heads = self.model.attrs["heads"]
        if list(network.heads) not in (heads, [head for head in heads if head != "features"]):
            raise ClbtError(
                f"{self.name} was trained with the heads {list(network.heads)}, and no others."
            )
        self.embedder.from_bytes(files["tok2vec.msgpack"])
        self.set_network(network)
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
            self.network.add_labels(gold, multilingual)

    def _build(self, labels: Mapping[str, LabelSet]) -> None:
        self.set_network(
            RuntimeNetwork(self.embedder.get_dim("nO"), self.model.attrs["shape"], labels)
        )


def _gold_sentences(example: Example) -> list[Analysis]:
    gold = annotations_of(example.reference)
    forms = [list(sentence.words.form) for sentence in gold]
    if forms != [list(s.analysis.words.form) for s in sentences_of(example.predicted)]:
        start = " ".join(islice(chain.from_iterable(forms), 8))
        raise ClbtError(
            f"dep_graph learns from gold words and sentences, but the example {start!r} has others "
            "on its predicted side. Read the corpus with spacy_clbt.corpus.v1."
        )
    return gold
