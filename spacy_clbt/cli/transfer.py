from pathlib import Path
from typing import Annotated

from typer import Option

from ..files import claiming
from ..transfer import Aligner, MapKind
from . import options
from .options import ParallelFile, given_text


def transfer(
    pipeline: options.Pipeline,
    lang: options.TargetLang,
    output: options.OutputFolder,
    parallel: ParallelFile = None,
    source_text: Annotated[Path | None, Option(help="One source sentence a line.")] = None,
    target_text: Annotated[Path | None, Option(help="Its translation, line by line.")] = None,
    unlabeled: Annotated[Path | None, Option(help="Plain target text to train on too.")] = None,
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
    words: options.WordsFile = None,
    credits: options.Credits = None,
    encoding: options.Encoding = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Make a pipeline for a new language from parallel text."""
    from ..pipeline.loading import full_name
    from ..pipeline.saving import check_destination, save_pipeline
    from ..pipeline.training.transfer_run import Settings, run_transfer
    from ..pipeline.training.transferring import OwnEmbeddings

    text = given_text(parallel, source_text, target_text)
    settings = Settings(
        own=OwnEmbeddings(encoder, layer, vectors),
        kind=kind,
        map_file=map_file,
        aligner=aligner,
        alignments=alignments,
        self_train=teach,
        tokenized=tokenized,
        tokenizer=tokenizer,
        words=words,
        credits=credits,
        encoding=encoding,
        gpu_id=gpu_id,
        unlabeled=unlabeled,
    )
    texts = [parallel, source_text, target_text, unlabeled]
    inputs = filter(None, [*texts, vectors, map_file, alignments, words, credits])
    with claiming(output, inputs, folder=True):
        check_destination(output, source=pipeline)
        nlp = run_transfer(pipeline, lang, text, settings)
        save_pipeline(nlp, output, nlp.meta["description"])
    print(*nlp.meta["transfer"]["report"], f"Wrote {full_name(nlp)} to {output}", sep="\n")
