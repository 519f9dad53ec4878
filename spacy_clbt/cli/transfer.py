from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import ClbtError
from ..transfer.kinds import Aligner, MapKind
from .options import (
    AlignerOption,
    Credits,
    Encoding,
    GpuId,
    OutputFolder,
    Pipeline,
    TargetLang,
    Tokenized,
    TokenizerName,
    Words,
)


def transfer(
    pipeline: Pipeline,
    lang: TargetLang,
    output: OutputFolder,
    source_text: Annotated[
        Path | None, Option(help="One sentence a line, in the pipeline's language.")
    ] = None,
    target_text: Annotated[Path | None, Option(help="Its translation, line by line.")] = None,
    encoder: Annotated[
        str | None, Option(help="A Hugging Face model for the target language alone.")
    ] = None,
    layer: Annotated[int | None, Option(help="That model's layer. Default: as the source.")] = None,
    vectors: Annotated[
        Path | None, Option(help="The target's .vec file, if the pipeline reads static vectors.")
    ] = None,
    kind: Annotated[
        MapKind | None, Option("--map", help="Default: shrunk, and ridge with --encoder.")
    ] = None,
    map_file: Annotated[
        Path | None, Option(help="Take a finished map, such as the CLBT authors', and fit none.")
    ] = None,
    aligner: AlignerOption = Aligner.vectors,
    alignments: Annotated[
        Path | None, Option(help="Take word links from a Pharaoh file, and align nothing.")
    ] = None,
    teach: Annotated[
        bool, Option(help="Also train the pipeline on the parallel text, and estimate its LAS.")
    ] = True,
    tokenized: Tokenized = False,
    tokenizer: TokenizerName = None,
    words: Words = None,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Make a pipeline for a new language from two line-parallel files."""
    from ..pipeline.languages import blank_pipeline
    from ..training.assembly import (
        add_credits,
        check_destination,
        full_name,
        load_pipeline,
        save_pipeline,
        use_gpu,
    )
    from ..transfer.building import OwnEmbeddings, Transfer
    from ..transfer.links import read_pharaoh
    from ..transfer.maps import read_map
    from ..transfer.parallel import ParallelText, word_splitter
    from ..transfer.teaching import Recipe

    fits = not map_file and kind != MapKind.identity
    if fits and not (source_text and target_text):
        raise ClbtError("Give the parallel text with --source-text and --target-text.")
    if not fits and (source_text or target_text or alignments or (map_file and kind)):
        raise ClbtError("--map-file and --map identity each stand alone, with no text or links.")
    check_destination(output, source=pipeline)
    use_gpu(gpu_id)
    target = blank_pipeline(lang, tokenizer, tokenized, words)
    source = load_pipeline(pipeline)
    job = Transfer(source, target, OwnEmbeddings(encoder, layer, vectors))
    if credits:
        add_credits(target, credits)
    report = []
    if source_text and target_text:
        # Given links count words as `clbt align` does, which has nothing that a treebank taught.
        counted = blank_pipeline(source.meta["lang"], None, tokenized) if alignments else source
        splitters = word_splitter(counted, tokenized), word_splitter(target, tokenized)
        text = ParallelText((source_text, target_text), splitters, encoding)
        links = None
        if alignments:
            links = read_pharaoh(alignments, text)
        elif aligner == Aligner.statistical:
            links = job.align_statistically(text)
        reports = job.fit(text, kind, links, teach)
        if not tokenized:
            job.learn_sentences(text)
        report.append(text.summary())
        for name, result in reports.items():
            report += [f"{name}: " * (len(reports) > 1) + line for line in result.lines()]
        if teach and job.can_teach:
            estimate = job.teach(Recipe())
            report.append(estimate.line() if estimate else "LAS: too few pairs for an estimate")
    else:
        job.import_map(read_map(map_file) if map_file else None)
    description = f"A Universal Dependencies parser, transferred from {full_name(source)}."
    save_pipeline(target, output, description)
    print(*report, f"Wrote {full_name(target)} to {output}", sep="\n")
