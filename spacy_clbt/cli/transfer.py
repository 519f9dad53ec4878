from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import ClbtError
from ..transfer import Aligner, MapKind
from . import options


def transfer(
    pipeline: options.Pipeline,
    lang: options.TargetLang,
    output: options.OutputFolder,
    source_text: Annotated[Path | None, Option(help="One source sentence a line.")] = None,
    target_text: Annotated[Path | None, Option(help="Its translation, line by line.")] = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face model for the target.")] = None,
    layer: Annotated[int | None, Option(help="That model's layer. Default: as the source.")] = None,
    vectors: Annotated[Path | None, Option(help="The target's static vectors (.vec).")] = None,
    kind: Annotated[MapKind | None, Option("--map", help="Default: shrunk, or ridge.")] = None,
    map_file: Annotated[Path | None, Option(help="Take this map, and fit none.")] = None,
    aligner: options.AlignerOption = Aligner.vectors,
    alignments: Annotated[Path | None, Option(help="Word links in Pharaoh format.")] = None,
    teach: Annotated[bool, Option(help="Also self-train, and estimate the LAS.")] = True,
    tokenized: options.Tokenized = False,
    tokenizer: options.TokenizerName = None,
    words: options.Words = None,
    credits: options.Credits = None,
    encoding: options.Encoding = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Make a pipeline for a new language from two line-parallel files."""
    from ..pipeline import loading, saving
    from ..pipeline.components.segmenter import segmenter_of
    from ..pipeline.languages import blank_pipeline, word_splitter
    from ..transfer.align.links import read_pharaoh
    from ..transfer.building import OwnEmbeddings, Transfer
    from ..transfer.maps.methods import read_map
    from ..transfer.parallel import ParallelText
    from ..transfer.self_training.loop import Recipe

    fits = not map_file and kind != MapKind.identity
    if fits and not (source_text and target_text):
        raise ClbtError("Give the parallel text with --source-text and --target-text.")
    if not fits and (source_text or target_text or alignments or (map_file and kind)):
        raise ClbtError("--map-file and --map identity each stand alone, with no text or links.")
    saving.check_destination(output, source=pipeline)
    target = blank_pipeline(lang, tokenizer, tokenized, words)
    source = loading.load_pipeline(pipeline, gpu_id)
    job = Transfer(source, target, OwnEmbeddings(encoder, layer, vectors))
    saving.add_credits(target, credits)
    report = []
    if source_text and target_text:
        # Given links count words as `clbt align` does, which has learned from no treebank.
        counted = blank_pipeline(source.meta["lang"], None, tokenized) if alignments else source
        splitters = word_splitter(counted, tokenized), word_splitter(target, tokenized)
        text = ParallelText((source_text, target_text), splitters, encoding)
        links = None
        if alignments:
            links = read_pharaoh(alignments, text)
        elif aligner == Aligner.statistical:
            links = job.align_statistically(text)
        reports = job.fit(text, kind, links, teach)
        if not tokenized and (segmenter := segmenter_of(target)):
            segmenter.learn_sentences(text.target_lines(), target)
        report.append(text.summary())
        for name, result in reports.items():
            report += [f"{name}: " * (len(reports) > 1) + line for line in result.lines()]
        if teach and job.can_self_train:
            estimate = job.self_train(Recipe())
            report.append(estimate.line() if estimate else "LAS: too few pairs for an estimate")
    else:
        job.import_map(read_map(map_file) if map_file else None)
    description = f"A Universal Dependencies parser, transferred from {loading.full_name(source)}."
    saving.save_pipeline(target, output, description)
    print(*report, f"Wrote {loading.full_name(target)} to {output}", sep="\n")
