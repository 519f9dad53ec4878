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
from ...core.network_io import dump_network, shared_network
from ...core.parser import Parser, TrainingExample
from ...core.sources import Encoded
from ...decode.arcs import Decoding
from ...decode.calibration import Calibration
from ...decode.conventions import OWN
from ...decode.labels import LabelSet
from ...errors import ClbtError, warn
from ...nn.encoder import WordEncoder
from ...nn.parser import BUDGET, Targets, collect_labels
from ...runtime.parser import RuntimeNetwork
from ...segment.languages import MULTILINGUAL
from ...segment.truecasing import in_written_spelling
from ...ud import Analysis
from ..architectures.ace_embedder import active_layers, core_sources
from ..architectures.networks import torch_module, torch_shim
from ..architectures.sources import as_doc
from ..chunks import noun_chunks
from ..doc.handover import encoded_sentences, release, sentences_of
from ..doc.names import write_names
from ..doc.storage import Sentence, store_sentences
from ..doc.trees import annotations_of, write_trees
from .batched import BatchedPipe, Corpus, Examples
from .scorer import score_examples, score_names
from .serialization import StoredAsFiles


class DepGraphParser(StoredAsFiles, BatchedPipe):
    """Gives tags, features, lemmas, the tree and the enhanced graph, with arcs' probabilities."""

    FORMAT = 5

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
        # For the languages that `xx` finds.
        self.calibrations: dict[str, Calibration] = {}
        # A warning to give whenever the component is loaded.
        self.notice: str | None = None

    @property
    def network(self) -> RuntimeNetwork:
        return torch_module(self.model)

    @property
    def _network(self) -> Any:
        """Only to be read, as other pipelines may have it too."""
        return torch_shim(self.model).shared or self.network

    @property
    def _is_blank(self) -> bool:
        return not (torch_shim(self.model).shared or torch_shim(self.model).module)

    @property
    def labels(self) -> tuple[str, ...]:
        if self._is_blank:
            return ()
        names = self._network.labels["tree"].for_language(self.lang).relations.names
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
        sources = core_sources(self.embedder, self.vocab)
        return Parser(self.network, sources, self._decoding, encoders, maps)

    @property
    def _decoding(self) -> Decoding:
        settings = self.lang, self.lemmatize, self.reads_upos, self.ud_rules, self.calibration
        return Decoding(*settings, self.case_labels)

    def set_network(self, network: RuntimeNetwork) -> None:
        torch_shim(self.model).module = network.to(get_torch_default_device())
        self._add_strings()

    def _add_strings(self) -> None:
        for label in self.labels:
            self.vocab.strings.add(label)

    def forget_language(self) -> None:
        """One language's conventions and calibration say nothing about another."""
        self.calibration, self.calibrations = None, {}
        for head in self.network.heads.values():
            head.labels = head.labels.without_own_language()

    def take_over(self, other: "DepGraphParser", convert: Callable[[Tensor], Tensor]) -> None:
        """Become `other`, but for this embedder. `convert` adapts the weights that read it."""
        self._build(other.network.labels)
        self.network.load_state_dict(other.network.weights_for_inputs(convert))
        self.calibration, self.notice = other.calibration, other.notice

    def predict(self, docs: Iterable[Doc]) -> list[list[Sentence]]:
        docs = list(docs)
        found = iter(self._analyse([s for doc in docs for s in encoded_sentences(doc)]))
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
        as_entities = self._sets_entities
        for doc, sentences in zip(docs, scores, strict=True):
            store_sentences(doc, sentences)
            write_trees(doc, sentences, fill_tags)
            if "names" in self._network.heads:
                write_names(doc, sentences, as_entities)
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
        self.calibration, self.calibrations = None, {}
        if sgd:
            self.finish_update(sgd)
        return loss.item()

    def score(self, examples: Iterable[Example], **settings: object) -> dict[str, Any]:
        examples = list(examples)
        has_names = self._sets_entities and "names" in self._network.heads
        return score_examples(examples) | (score_names(examples) if has_names else {})

    def dump_files(self) -> dict[str, bytes]:
        if self._is_blank:
            return {}
        line = self.calibration and self.calibration._asdict()
        files = dump_network(
            self._network, notice=self.notice, calibration=line, calibrations=self.calibrations
        )
        return files | {"tok2vec.msgpack": self.embedder.to_bytes()}

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        network = shared_network(files, self.model.attrs["shape"])
        settings, shim = network.notes, torch_shim(self.model)
        # A stored config that names no heads is of a parser that may have no features.
        heads = self.model.attrs["heads"]
        if list(network.heads) not in (heads, [head for head in heads if head != "features"]):
            raise ClbtError(
                f"{self.name} was trained with the heads {list(network.heads)}, and no others."
            )
        self.embedder.from_bytes(files["tok2vec.msgpack"])
        shim.module, shim.shared = None, network
        self._add_strings()
        line = settings.get("calibration")
        self.calibration, self.notice = line and Calibration(**line), settings["notice"]
        lines = settings.get("calibrations", {})
        self.calibrations = {lang: Calibration(*line) for lang, line in lines.items()}
        if self.notice:
            warn(self.notice)

    @property
    def _sets_entities(self) -> bool:
        """Names would keep spaCy's `ner` and `entity_ruler` from setting entities over them."""
        return not any(
            "doc.ents" in self.nlp.get_pipe_meta(name).assigns or getattr(pipe, "annotate_ents", 0)
            for name, pipe in self.nlp.pipeline
        )

    def _analyse(self, sentences: list[Encoded]) -> list[Analysis]:
        """`xx` keeps to each sentence's language, unless it has learned a language of its own."""
        core = Parser(self._network, core_sources(self.embedder, self.vocab), self._decoding)
        labels = self._network.labels
        if self.lang != MULTILINGUAL or OWN in labels["tree"].conventions:
            return core.analyse(sentences)
        found, general = dict[int, Analysis](), core.decoding
        for lang in {sentence.words.lang for sentence in sentences}:
            own = {i: s for i, s in enumerate(sentences) if s.words.lang == lang}
            core.decoding = general._replace(
                lang=lang or MULTILINGUAL,
                ud_rules=self.ud_rules
                and ("graph" not in labels or labels["graph"].is_unseen(lang)),
                calibration=self.calibrations.get(lang or MULTILINGUAL, self.calibration),
            )
            found.update(zip(own, core.analyse(list(own.values())), strict=True))
        return [found[i] for i in range(len(sentences))]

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
