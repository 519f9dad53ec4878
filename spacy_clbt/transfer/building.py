"""A pipeline for a target language, from a source pipeline and parallel text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from spacy.language import Language
from torch import Tensor

from ..errors import ClbtError
from ..models.architectures import torch_shim
from ..models.encoder_io import depth_of
from ..models.static_vectors import load_vec, look_up, rotate_vectors
from ..pipeline.dep_graph import DepGraphParser
from ..pipeline.languages import facts_code
from ..pipeline.projector import Projector, projectors_of
from ..pipeline.segmenter import segmenter_of
from ..pipeline.word_encoder import WordEncoderPipe, encoders_of
from ..training.assembly import full_name, inherit_settings, parser_of
from .coverage import warn_if_unfamiliar
from .estimate import Estimate
from .fitting import fit_map
from .kinds import MapKind
from .lessons import Lessons
from .linking import Spaces, link_text
from .links import Links
from .parallel import ParallelText
from .report import Report
from .statistical_aligner import align_statistically
from .teaching import Recipe, teach


@dataclass(frozen=True)
class OwnEmbeddings:
    """What the target language has of its own, and does not share with the source."""

    encoder: str | None = None
    layer: int | None = None
    vectors: Path | None = None


class Transfer:
    """Adds the source's components to `target`, which only segments, and fits its maps.

    The two pipelines share the weights that they have in common, until the target is taught.
    """

    def __init__(self, source: Language, target: Language, own: OwnEmbeddings) -> None:
        self.source, self.target = source, target
        parser = parser_of(source)
        encoders = encoders_of(source)
        _check_embeddings(source, own, len(encoders))
        inherit_settings(target, source)
        # For each map, by the name of its component or as "vectors": the two spaces that it joins.
        self.spaces: dict[str, Spaces] = {}
        self._lessons = Lessons()
        for encoder in encoders:
            self._add_encoder(encoder, own, "" if len(encoders) == 1 else f"_{encoder.name}")
        if own.vectors:
            load_vec(target.vocab, own.vectors)
            self.spaces["vectors"] = Spaces(look_up(source.vocab), look_up(target.vocab))
        self._add_parser(parser)

    @property
    def encoders(self) -> list[WordEncoderPipe]:
        return encoders_of(self.target)

    def fit(
        self,
        text: ParallelText,
        kind: MapKind | None,
        links: Iterable[Links] | None,
        teach: bool = True,
    ) -> dict[str, Report]:
        """Fit each map, and keep what is needed to `teach`. Without `links` each map aligns."""
        if text.skipped == text.lines:
            raise ClbtError(
                f"{text.paths[0]} and {text.paths[1]} have no usable pair of sentences."
            )
        for pipe in self.encoders:
            sample = next(batch for batch in text.batches() if any(pair.target for pair in batch))
            warn_if_unfamiliar(pipe.encoder.pieces, [pair.target for pair in sample])
        if links is not None and len(self.spaces) > 1:
            links = list(links)
        reports, upstream = {}, {pipe.name: pipe.upstream for pipe in projectors_of(self.target)}
        for name, spaces in self.spaces.items():
            chosen = MapKind.svd if name == "vectors" else _choose_kind(kind, spaces)
            batches = link_text(text, spaces, links)
            if teach and self.can_teach:
                batches = self._lessons.watch(upstream.get(name, name), batches)
            weight, reports[name] = fit_map(batches, chosen)
            self._set_map(name, weight)
        return reports

    @property
    def can_teach(self) -> bool:
        """A parser that is given tags cannot read the parallel text, which has none."""
        return not parser_of(self.source).reads_upos

    def teach(self, recipe: Recipe) -> Estimate | None:
        """Train the target on the text of `fit`, and calibrate it to its estimated accuracy."""
        estimate = teach(self.source, self.target, self._lessons.kept, recipe)
        parser_of(self.target).calibration = estimate and estimate.calibration()
        return estimate

    def learn_sentences(self, text: ParallelText) -> None:
        """The target side is one sentence a line, which is all that a splitter needs."""
        if segmenter := segmenter_of(self.target):
            segmenter.learn_sentences(text.target_lines(), self.target)

    def align_statistically(self, text: ParallelText) -> Iterator[Links]:
        if not self.encoders:
            raise ClbtError(
                "Statistical alignment works on an encoder's pieces, and there is none."
            )
        target = self.encoders[0]
        source = self.source.get_pipe(target.name)
        assert isinstance(source, WordEncoderPipe)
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
        projector = self.target.get_pipe(name)
        assert isinstance(projector, Projector)
        # A source that was itself transferred has a map of its own, which leads on to the parser.
        for _, onward in self.source.pipeline:
            if isinstance(onward, Projector) and onward.upstream == projector.upstream:
                weight = onward.apply(weight.T).T
        projector.set_map(weight)

    def _add_encoder(self, encoder: WordEncoderPipe, own: OwnEmbeddings, suffix: str) -> None:
        config = self.source.get_pipe_config(encoder.name).copy()
        config.pop("factory")
        if own.encoder:
            layers = _matching_layers(encoder, own)
            config["model"] = {**config["model"], "name": own.encoder, "layers": layers}
        pipe = self.target.add_pipe("clbt_word_encoder", encoder.name, config=config)
        assert isinstance(pipe, WordEncoderPipe)
        if own.encoder:
            pipe.initialize(list)
        else:
            torch_shim(pipe.model).module = encoder.encoder
        name = f"clbt_projector{suffix}"
        self.target.add_pipe("clbt_projector", name, config={"upstream": encoder.name})
        self.spaces[name] = Spaces(encoder.encoder.predict, pipe.encoder.predict)

    def _add_parser(self, parser: DepGraphParser) -> None:
        config = self.source.get_pipe_config(parser.name).copy()
        # The parsers that are given tags are the CLBT paper's, and decode as it does.
        config.update(lang=facts_code(self.target), ud_rules=not parser.reads_upos)
        copy = self.target.add_pipe(config.pop("factory"), parser.name, config=config)
        assert isinstance(copy, DepGraphParser)
        copy.restore_files(parser.dump_files())
        copy.forget_language()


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
    return sorted({min(layer, depth_of(str(own.encoder))) for layer in source.encoder.layers})


def _choose_kind(kind: MapKind | None, spaces: Spaces) -> MapKind:
    shared = spaces.source == spaces.target
    if kind == MapKind.shrunk and not shared:
        raise ClbtError(
            "The shrunk map needs one encoder for both languages. Use ridge, svd or gd."
        )
    return kind or (MapKind.shrunk if shared else MapKind.ridge)
