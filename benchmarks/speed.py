"""Words a second of `nlp.pipe` on raw text, against the bare transformer in the same run."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

import torch
import typer

from spacy_clbt.models.batching import batch_by_length
from spacy_clbt.models.precision import autocast, uses_bf16
from spacy_clbt.pipeline.factories import ENCODER
from spacy_clbt.training.assembly import load_pipeline

from .data import paragraphs, treebank


def seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def main(pipeline: str = "pipelines/en_clbt_dep", lang: str = "en", rounds: int = 3) -> None:
    nlp = load_pipeline(pipeline)
    gold = treebank(lang, "2.16", "test")
    texts = paragraphs(gold)
    sentences = [[word.form for word in graph.words] for graph in gold]

    # The limit: the transformer alone, on ready-made tensors of length-sorted sentences.
    encoder = nlp.get_pipe(ENCODER).encoder  # type: ignore[attr-defined]
    transformer = encoder.for_inference()
    windows = [w.pieces for s in encoder.pieces.split(sentences) for w in encoder.pieces.windows(s)]
    padding = transformer.config.pad_token_id
    batches = [
        torch.nn.utils.rnn.pad_sequence([torch.tensor(windows[i]) for i in batch], True, padding)
        for batch in batch_by_length(list(map(len, windows)), 2048, 2048 // 12)
    ]

    def bare() -> None:
        with torch.no_grad(), autocast(encoder.device):
            for pieces in batches:
                transformer(pieces, attention_mask=pieces != padding)

    list(nlp.pipe(texts[:20]))
    times = [(seconds(bare), seconds(lambda: list(nlp.pipe(texts)))) for _ in range(rounds)]
    bare_rate, rate = (sum(map(len, sentences)) / median(side) for side in zip(*times, strict=True))
    print(f"{torch.get_num_threads()} threads, {'bf16' if uses_bf16(encoder.device) else 'fp32'}")
    print(f"Bare encoder  {bare_rate:6,.0f} words a second")
    print(f"nlp.pipe      {rate:6,.0f} words a second, {rate / bare_rate:.0%} of that")


if __name__ == "__main__":
    typer.run(main)
