import sys
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option

from ..errors import ClbtError
from ..files import check_format_name, claiming, found_no_sentence, writing
from ..pipeline import DEFAULT_ENCODER
from ..transfer import Aligner
from . import options
from .options import ParallelFile, given_text


def align(
    lang: options.TargetLang,
    source_text: Annotated[Path | None, Argument(help="One sentence a line.")] = None,
    target_text: Annotated[Path | None, Argument(help="Its translation, line by line.")] = None,
    parallel: ParallelFile = None,
    source_lang: Annotated[str, Option(help="The source language's code.")] = "en",
    encoder: Annotated[str, Option(help="A multilingual model.")] = DEFAULT_ENCODER,
    layer: Annotated[int | None, Option(help="Its layer. Default: two thirds up.")] = None,
    aligner: options.AlignerOption = Aligner.vectors,
    tokenized: options.Tokenized = False,
    tokenizer: options.TokenizerName = None,
    words: options.WordsFile = None,
    output: options.Output = None,
    encoding: options.Encoding = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Write one line of source-target word links per sentence pair. Words count from 0."""
    from ..core.encoder_io import load_pretrained, published_config
    from ..pipeline.blank import word_splitter
    from ..pipeline.loading import use_gpu
    from ..pipeline.shipped.segmenting import counting_pipeline
    from ..segment.languages import usual_code
    from ..transfer.align.by_vectors import align_text
    from ..transfer.align.links import format_links
    from ..transfer.align.statistical import align_statistically
    from ..transfer.bitext import Languages
    from ..transfer.bitext.checked import Bitext
    from ..transfer.coverage import warn_if_unfamiliar
    from ..transfer.parallel import ParallelText

    if not (given := given_text(parallel, source_text, target_text)):
        raise ClbtError("Give the parallel text as two files, or as one with --parallel.")
    lang, source_lang = usual_code(lang), usual_code(source_lang)
    files = [path for path in (parallel, source_text, target_text) if path]
    with claiming(output, [*files, words] if words else files):
        check_format_name(output, "links in Pharaoh format", ".txt", ".tsv")
        source = counting_pipeline(source_lang, None, tokenized)
        target = counting_pipeline(lang, tokenizer, tokenized, words)
        bitext = Bitext(given, Languages(source_lang, lang), tokenized, encoding)
        if not bitext.usable:
            found_no_sentence(output, files)
        text = ParallelText(bitext, [word_splitter(nlp, tokenized) for nlp in (source, target)])
        use_gpu(gpu_id)
        depth = published_config(encoder).num_hidden_layers
        model = load_pretrained(encoder, [round(depth * 2 / 3) if layer is None else layer])
        warn_if_unfamiliar(model.pieces, [pair.target for pair in next(text.batches(), [])])
        if aligner == Aligner.statistical:
            links = align_statistically(text, model.pieces, model.pieces)
        else:
            links = align_text(text, model)
        with writing(output) as out:
            rows = tqdm(links, "Aligning", text.lines, disable=out.isatty(), mininterval=2)
            out.writelines(format_links(row) + "\n" for row in rows)
        print(text.summary(), file=sys.stderr)
