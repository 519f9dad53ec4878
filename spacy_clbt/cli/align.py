import sys
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option

from ..files import writing
from ..transfer.kinds import Aligner
from .options import (
    AlignerOption,
    Encoding,
    GpuId,
    Output,
    TargetLang,
    Tokenized,
    TokenizerName,
    Words,
)


def align(
    source_text: Annotated[Path, Argument(help="One sentence a line.")],
    target_text: Annotated[Path, Argument(help="Its translation, line by line.")],
    lang: TargetLang,
    source_lang: Annotated[str, Option(help="The source language's code.")] = "en",
    encoder: Annotated[
        str, Option(help="A multilingual Hugging Face model, by name or folder.")
    ] = "FacebookAI/xlm-roberta-base",
    layer: Annotated[int | None, Option(help="Its layer. Default: two thirds up.")] = None,
    aligner: AlignerOption = Aligner.vectors,
    tokenized: Tokenized = False,
    tokenizer: TokenizerName = None,
    words: Words = None,
    output: Output = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Write one line of source-target word links per sentence pair. Words count from 0."""
    from ..models.encoder_io import depth_of, load_pretrained
    from ..pipeline.languages import blank_pipeline
    from ..training.assembly import use_gpu
    from ..transfer.coverage import warn_if_unfamiliar
    from ..transfer.links import format_links
    from ..transfer.parallel import ParallelText, word_splitter
    from ..transfer.statistical_aligner import align_statistically
    from ..transfer.vector_aligner import align_text

    split_source = word_splitter(blank_pipeline(source_lang, None, tokenized), tokenized)
    split_target = word_splitter(blank_pipeline(lang, tokenizer, tokenized, words), tokenized)
    text = ParallelText((source_text, target_text), (split_source, split_target), encoding)
    use_gpu(gpu_id)
    model = load_pretrained(encoder, [round(depth_of(encoder) * 2 / 3) if layer is None else layer])
    warn_if_unfamiliar(model.pieces, [pair.target for pair in next(text.batches(), [])])
    if aligner == Aligner.statistical:
        links = align_statistically(text, model.pieces, model.pieces)
    else:
        links = align_text(text, model)
    with writing(output) as out:
        for row in tqdm(
            links, "Aligning", text.lines, unit=" pairs", disable=out.isatty(), mininterval=2
        ):
            print(format_links(row), file=out)
    print(text.summary(), file=sys.stderr)
