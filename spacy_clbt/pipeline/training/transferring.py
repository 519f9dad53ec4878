"""A pipeline for a target language, from a source pipeline and parallel text."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from spacy import Language
from torch import Tensor

from ...core.encoder_io import published_config
from ...errors import ClbtError, warn
from ...transfer import MapKind
from ...transfer.align.links import Links
from ...transfer.align.statistical import align_statistically
from ...transfer.coverage import warn_if_unfamiliar
from ...transfer.maps.fitting import Report, fit_map
from ...transfer.maps.linking import Spaces, link_text
from ...transfer.parallel import ParallelText
from ...transfer.self_training.estimate import Estimate
from ...transfer.self_training.rounds import SelfTraining
from ...transfer.self_training.sample import EncodedPair, keep_sample
from ..architectures.static_vectors import load_vec, look_up, rotate_vectors
from ..blank import facts_code
from ..components.projector import projectors_of
from ..components.word_encoder import WordEncoderPipe, encoders_of
from ..loading import core_of, full_name, parser_of
from ..saving import inherit_settings, remake


class OwnEmbeddings(NamedTuple):
    """What the target language has of its own, and does not share with the source."""

    encoder: str | None = None
    layer: int | None = None
    vectors: Path | None = None


class Transfer:
    """Adds the source's components to `target`, which only segments, and fits its maps.

    The two pipelines share the weights that they have in common, until the target self-trains.
    """

    def __init__(self, source: Language, target: Language, own: OwnEmbeddings) -> None:
        self.source, self.target = source, target
        parser = parser_of(source)
        encoders = encoders_of(source)
        _check_embeddings(source, own, len(encoders))
        inherit_settings(target, source)
        # For each map, by the name of its component or as "vectors": the two spaces that it joins.
        self.spaces: dict[str, Spaces] = {}
        self.sample: list[EncodedPair] = []
        for encoder in encoders:
            self._add_encoder(encoder, own, "" if len(encoders) == 1 else f"_{encoder.name}")
        self.encoders = encoders_of(target)
        if own.vectors:
            load_vec(target.vocab, own.vectors)
            self.spaces["vectors"] = Spaces(look_up(source.vocab), look_up(target.vocab))
        # The parsers that are given tags are the CLBT paper's, and decode as it does.
        graphs = parser.network.labels.get("graph")
        lang = facts_code(target)
        has_graphs = graphs and lang in graphs.languages and graphs.conventions[lang].annotated
        changes = {"lang": lang, "ud_rules": not (parser.reads_upos or has_graphs)}
        copy = remake(target, source, parser.name, **changes)
        copy.from_bytes(parser.to_bytes()).forget_language()

    def fit(
        self, text: ParallelText, kind: MapKind | None, links: Iterable[Links] | None, keep: bool
    ) -> dict[str, Report]:
        """Fit each map, and `keep` a sample to self-train on. Without `links` each map aligns."""
        for pipe in self.encoders:
            sample = next(batch for batch in text.batches() if any(pair.target for pair in batch))
            warn_if_unfamiliar(pipe.encoder.pieces, [pair.target for pair in sample])
        if links is not None and len(self.spaces) > 1:
            links = list(links)
        reports, upstream = {}, {pipe.name: pipe.upstream for pipe in projectors_of(self.target)}
        for name, spaces in self.spaces.items():
            chosen = MapKind.svd if name == "vectors" else _choose_kind(kind, spaces)
            batches = link_text(text, spaces, links)
            if keep and self.can_self_train:
                batches = keep_sample(self.sample, upstream.get(name, name), batches)
            # A whole map would make a multilingual parser take the target for the source.
            halved = core_of(self.source).is_multilingual and chosen == MapKind.shrunk
            weight, reports[name] = fit_map(batches, chosen, halved)
            self._set_map(name, weight)
        return reports

    @property
    def can_self_train(self) -> bool:
        """A parser that is given tags cannot read the parallel text, which has none."""
        return not parser_of(self.source).reads_upos

    def self_train(self, plain: Sequence[list[str]] = ()) -> tuple[Estimate | None, list[str]]:
        """Train the target on the text of `fit` and on `plain` sentences. Also return a report."""
        if not self.sample:
            warn("No pair of sentences is short enough to learn from.")
        (spaces, *others), pipes = self.spaces.values(), self.encoders
        is_shared = not others and spaces.source == spaces.target and not pipes[0].frozen
        shared = pipes[0].name if is_shared else None
        training = SelfTraining(core_of(self.source), self.sample, shared)
        self.separate()
        estimate = training.run(core_of(self.target), plain)
        parser_of(self.target).calibration = estimate and estimate.calibration()
        return estimate, training.lines()

    def separate(self) -> None:
        """Copy what the two still share, so that training either leaves the other as it is."""
        shared = [pipe.encoder for pipe in encoders_of(self.source)]
        for pipe in self.encoders:
            if pipe.encoder in shared:
                pipe.set_encoder(pipe.encoder.twin())

    def align_statistically(self, text: ParallelText) -> Iterator[Links]:
        if not self.encoders:
            raise ClbtError("Statistical alignment needs an encoder's pieces, and there is none.")
        source, target = encoders_of(self.source)[0], self.encoders[0]
        return align_statistically(text, source.encoder.pieces, target.encoder.pieces)

    def import_map(self, weight: Tensor | None) -> None:
        """Take a finished map, or with None the identity."""
        if len(self.spaces) != 1:
            raise ClbtError(f"{full_name(self.source)} needs {len(self.spaces)} maps, not one.")
        (name,) = self.spaces
        self._set_map(name, torch.eye(self._shape(name)[1]) if weight is None else weight)

    def _shape(self, name: str) -> tuple[int, ...]:
        """The widths of the source's and the target's vectors."""
        return tuple(encode([["a"]])[0].shape[1] for encode in self.spaces[name])

    def _set_map(self, name: str, weight: Tensor) -> None:
        """Set a map into the space of the source's encoder."""
        if weight.shape != (shape := self._shape(name)):
            raise ClbtError(f"The map's shape is {tuple(weight.shape)}, but {shape} is needed.")
        if name == "vectors":
            rotate_vectors(self.target.vocab, weight)
            return
        projector: Any = self.target.get_pipe(name)
        # A source that was itself transferred has a map of its own, which leads on to the parser.
        for onward in projectors_of(self.source):
            if onward.upstream == projector.upstream:
                weight = onward.apply(weight.T).T
        projector.set_map(weight)

    def _add_encoder(self, encoder: WordEncoderPipe, own: OwnEmbeddings, suffix: str) -> None:
        model = self.source.get_pipe_config(encoder.name)["model"]
        if own.encoder:
            model = model | {"name": own.encoder, "layers": _matching_layers(encoder, own)}
        pipe = remake(self.target, self.source, encoder.name, model=model)
        if own.encoder:
            pipe.initialize(list, nlp=self.target)
        else:
            pipe.set_encoder(encoder.encoder)
        name = f"clbt_projector{suffix}"
        self.target.add_pipe("clbt_projector", name, config={"upstream": encoder.name})
        self.spaces[name] = Spaces(encoder.encoder.predict, pipe.encoder.predict)


def _check_embeddings(source: Language, own: OwnEmbeddings, encoders: int) -> None:
    name = full_name(source)
    reads_vectors = any(layer.name == "static_vectors" for layer in parser_of(source).model.walk())
    if reads_vectors and not own.vectors:
        raise ClbtError(f"{name} reads static vectors. Give the target language's with --vectors.")
    if own.vectors and not reads_vectors:
        raise ClbtError(f"{name} reads no static vectors, so it has no use for {own.vectors}.")
    if not encoders and not reads_vectors:
        raise ClbtError(f"{name} has neither a clbt_word_encoder nor static vectors to map into.")
    if own.encoder and encoders != 1:
        raise ClbtError(f"--encoder stands in for one encoder, but {name} has {encoders}.")
    if own.layer is not None and not own.encoder:
        raise ClbtError("--layer chooses the layer of --encoder, which was not given.")


def _matching_layers(source: WordEncoderPipe, own: OwnEmbeddings) -> list[int]:
    """Unless a layer is named: the source's, or the last if the encoder is not that deep."""
    if own.layer is not None:
        return [own.layer]
    depth = published_config(str(own.encoder)).num_hidden_layers
    return sorted({min(layer, depth) for layer in source.encoder.layers})


def _choose_kind(kind: MapKind | None, spaces: Spaces) -> MapKind:
    shared = spaces.source == spaces.target
    if kind == MapKind.shrunk and not shared:
        raise ClbtError("The shrunk map needs one encoder for both sides. Use ridge, svd or gd.")
    return kind or (MapKind.shrunk if shared else MapKind.ridge)
