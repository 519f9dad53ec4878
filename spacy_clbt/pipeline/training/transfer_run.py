"""A whole transfer, from the checks of its input to a finished pipeline."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from spacy import Language
from spacy.util import get_model_meta

from ...errors import ClbtError, warn
from ...segment.languages import language_name, usual_code
from ...transfer import Aligner, MapKind
from ...transfer.align.links import check_pharaoh, read_pharaoh
from ...transfer.bitext import Languages
from ...transfer.bitext.checked import Bitext, File, Parallel
from ...transfer.maps.methods import read_map
from ...transfer.parallel import ParallelText
from ..blank import check_tokenizer, facts_code, word_splitter
from ..components.segmenter import segmenter_of
from ..folders import pipeline_folder
from ..loading import full_name, parser_of
from ..shipped.loading import language_of, load_pipeline
from ..shipped.scripts import able_to_read
from ..shipped.segmenting import counting_pipeline, pipeline_like
from .credits import credit_data
from .plain_text import first_paragraphs, first_sentences
from .transferring import OwnEmbeddings, Transfer


class Settings(NamedTuple):
    """The options of `clbt transfer`."""

    own: OwnEmbeddings = OwnEmbeddings()
    kind: MapKind | None = None
    map_file: Path | None = None
    aligner: Aligner = Aligner.vectors
    alignments: Path | None = None
    self_train: bool = True
    tokenized: bool = False
    tokenizer: str | None = None
    words: Path | None = None
    credits: Path | None = None
    encoding: str | None = None
    gpu_id: int = -1
    unlabeled: Path | None = None


def transfer_pipeline(
    pipeline: Language | File,
    lang: str,
    parallel: Parallel,
    *,
    tokenized: bool = False,
    encoder: str | None = None,
    self_train: bool = True,
    encoding: str | None = None,
    unlabeled: File | None = None,
    credits: File | None = None,
) -> Language:
    """Return a pipeline for the language `lang`. The one that is given does not change.

    pipeline: A loaded pipeline, a folder, an installed name or a language code.
    parallel: The path of a TSV, TMX or `source ||| target` file; the paths of two files with a
        sentence a line; or (source, target) pairs of strings. The source is in the pipeline's
        language.
    tokenized: Keep the words between spaces as they are given.
    encoder: A Hugging Face model for the target, if the pipeline's own does not know it.
    self_train: Also train on the target side, which is slower and parses better.
    encoding: That of the files, if it is not UTF-8, or UTF-16 with a BOM.
    unlabeled: The path of plain text in the target language, to train on as well.
    credits: The path of a JSON file with the text's `sources`, for meta.json.

    The lines of the report are in the result's `meta["transfer"]["report"]`.
    """
    own = OwnEmbeddings(encoder)
    settings = Settings(own, self_train=self_train, tokenized=tokenized, encoding=encoding)
    settings = settings._replace(unlabeled=Path(unlabeled) if unlabeled else None)
    settings = settings._replace(credits=Path(credits) if credits else None)
    return run_transfer(pipeline, lang, parallel, settings)


def run_transfer(
    pipeline: Language | File, lang: str, parallel: Parallel | None, settings: Settings
) -> Language:
    """With no parallel text, the map is that of `settings.map_file`, or the identity."""
    _check_map_source(parallel is not None, settings)
    lang = usual_code(lang)
    check_tokenizer(settings.tokenizer)
    weight = read_map(settings.map_file) if settings.map_file else None
    bitext = None
    if parallel is not None:
        bitext = _read(parallel, Languages(_language_of(pipeline), lang), settings)
    plain = _read_plain(settings, has_pairs=bitext is not None)
    source = _loaded(pipeline, settings.gpu_id)
    source = source if settings.own.encoder else able_to_read(source, lang)
    target = pipeline_like(source, lang, settings.tokenizer, settings.tokenized, settings.words)
    job = Transfer(source, target, settings.own)
    if plain and not job.can_self_train:
        raise ClbtError(f"{full_name(source)} needs gold tags, so --unlabeled is of no use to it.")
    files = bitext.files if bitext else []
    in_memory = ["the parallel text"] * bool(bitext and not files)
    others = filter(None, [settings.unlabeled, settings.own.vectors, settings.map_file])
    credit_data(target, settings.credits, [*files, *others], in_memory)
    record: dict[str, Any] = {"report": []}
    has_treebank = facts_code(target) in parser_of(source).network.labels["tree"].languages
    if bitext and has_treebank and not (settings.kind or settings.own.encoder):
        record = _keep(job, bitext)
    elif bitext:
        record = _learn(job, bitext, plain, settings)
    else:
        job.import_map(weight)
    if source is pipeline:
        job.separate()
    description = f"A Universal Dependencies parser, transferred from {full_name(source)}."
    target.meta.update(name="clbt_dep", description=description, transfer=record)
    learned_from = [*parser_of(source).network.labels["tree"].languages, facts_code(source)]
    target.meta["zero_shot"] = facts_code(target) not in learned_from
    return target


def _check_map_source(has_text: bool, settings: Settings) -> None:
    fits = not settings.map_file and settings.kind != MapKind.identity
    if fits and not has_text:
        raise ClbtError(
            "Give the parallel text with --parallel, or with --source-text and --target-text."
        )
    if not fits and (has_text or settings.alignments or (settings.map_file and settings.kind)):
        raise ClbtError("--map-file and --map identity each stand alone, with no text or links.")


def _loaded(pipeline: Language | File, gpu_id: int = -1) -> Language:
    if isinstance(pipeline, Language):
        return pipeline
    return load_pipeline(os.fspath(pipeline), gpu_id)


def _language_of(pipeline: Language | File) -> str:
    """Found without loading the weights. If the pipeline is damaged, the loader says so."""
    if not isinstance(pipeline, Language):
        if code := language_of(name := os.fspath(pipeline)):
            return code
        with suppress(ValueError, OSError):
            return str(get_model_meta(pipeline_folder(name))["lang"])
    return str(_loaded(pipeline).meta["lang"])


def _read(parallel: Parallel, languages: Languages, settings: Settings) -> Bitext:
    bitext = Bitext(parallel, languages, settings.tokenized, settings.encoding)
    if not bitext.usable:
        raise ClbtError(f"{bitext.name}: there is no usable pair of sentences.")
    if settings.alignments:
        check_pharaoh(settings.alignments, bitext.pairs)
    return bitext


def _read_plain(settings: Settings, has_pairs: bool) -> list[str]:
    if not settings.unlabeled:
        return []
    if not (has_pairs and settings.self_train):
        raise ClbtError("--unlabeled adds to the training on parallel text, and there is none.")
    return first_paragraphs(settings.unlabeled, settings.encoding, settings.tokenized)


def _keep(job: Transfer, bitext: Bitext) -> dict[str, Any]:
    """A map and projected trees would only lead the parser away from what gold trees taught it."""
    job.import_map(None)
    line = (
        f"The parser has learned {language_name(facts_code(job.target))} from a treebank, so it "
        f"stays as it is, and {bitext.name} was not used. `clbt adapt` adds trees of your own."
    )
    warn(line)
    return {"report": [line], "confidence": None}


def _learn(job: Transfer, bitext: Bitext, plain: list[str], settings: Settings) -> dict[str, Any]:
    """Fit the maps, learn to split sentences and self-train. Return what meta.json says of it."""
    counted, tokenized = (job.source, job.target), settings.tokenized
    if settings.alignments:  # They count words as `clbt align` does.
        source, target = bitext.languages
        counted = (
            counting_pipeline(source, None, tokenized),
            counting_pipeline(target, settings.tokenizer, tokenized, settings.words),
        )
    text = ParallelText(bitext, [word_splitter(nlp, tokenized) for nlp in counted])
    links = None
    if settings.alignments:
        links = read_pharaoh(settings.alignments, text)
    elif settings.aligner == Aligner.statistical:
        links = job.align_statistically(text)
    maps = job.fit(text, settings.kind, links, settings.self_train)
    if not tokenized and (segmenter := segmenter_of(job.target)):
        segmenter.learn_sentences(text.target_lines(), job.target)
    report = [text.summary()]
    for name, result in maps.items():
        report += [f"{name}: " * (len(maps) > 1) + line for line in result.lines()]
    estimate = None
    if settings.self_train and job.can_self_train:
        sentences = first_sentences(job.target, plain, tokenized)
        estimate, lines = job.self_train(sentences)
        report += [f"Plain sentences: {len(sentences):,} used"] * bool(plain)
        report += [*lines, estimate.line() if estimate else "LAS: too few pairs for an estimate"]
    return {"report": report, "confidence": estimate and estimate.confidence}
