"""Our pipelines beside spaCy's, on the same raw text and cores, with the limits of the hardware.

Each runs in a process of its own. spaCy's are `en_core_web_trf`, which needs
`spacy-curated-transformers<1`, and `en_core_web_sm`. What is not installed is left out.
The text is EWT's whole test set, or a sample of `--words`.
"""

import gc
import os
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import spacy
import torch
import typer

from spacy_clbt.nn.precision import uses_bf16, uses_int8
from spacy_clbt.pipeline.folders import is_pipeline

from .data import paragraphs, sample, treebank

PEER = "en_core_web_trf"
# The peers give a tree and tags, as ours do. Their entities and lemmas would only slow them.
_EXCLUDED = ["ner", "lemmatizer", "attribute_ruler", "senter"]
_BATCH_SIZES = (1, 4, 16, 64)


class Text(NamedTuple):
    paragraphs: list[str]
    sentences: list[str]
    words: int


class Figures(NamedTuple):
    rate: float
    latency: float
    load: float
    memory: float
    in_encoder: float  # the share of the time, or 0 for a peer
    note: str


def seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def measure(name: str, precision: str, text: Text) -> Figures:
    os.environ["CLBT_PRECISION"] = precision
    start, is_peer = perf_counter(), name.startswith("en_core")
    nlp = spacy.load(name, exclude=_EXCLUDED)
    nlp("Ana likes tea.")
    load, in_encoder = perf_counter() - start, []

    def run(texts: list[str], size: int) -> float:
        return seconds(lambda: list(nlp.pipe(texts, batch_size=size)))

    size = nlp.batch_size
    if is_peer:
        run(text.paragraphs[:4], 4)
        size = min(_BATCH_SIZES, key=partial(run, text.paragraphs[:16]))
    else:
        _time_encoder(nlp.get_pipe("clbt_word_encoder").encoder, in_encoder)  # type: ignore[attr-defined]
    gc.collect()  # Loading leaves a full collection due, which is no cost of parsing.
    total = run(text.paragraphs, size)
    share = sum(in_encoder) / total
    latency = median(seconds(partial(nlp, sentence)) for sentence in text.sentences[:51])
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    note = f"batches of {size}" if is_peer else precision
    return Figures(text.words / total, latency, load, memory, share, note)


def _time_encoder(encoder: Any, times: list[float]) -> None:
    predict = encoder.predict

    def timed(sentences: list[list[str]]) -> object:
        start = perf_counter()
        vectors = predict(sentences)
        times.append(perf_counter() - start)
        return vectors

    encoder.predict = timed


def matrix_products() -> str:
    """The speed of torch's plain product, in the shape of an encoder's largest."""
    rates = []
    for dtype in [torch.float32, *[torch.bfloat16] * uses_bf16(torch.device("cpu")), torch.int8]:
        left, right = (torch.randn(shape).to(dtype) for shape in [(1024, 768), (768, 3072)])
        product = torch._int_mm if dtype == torch.int8 else torch.mm
        best = min(seconds(partial(product, left, right)) for _ in range(20))
        rates.append(f"{2 * 1024 * 768 * 3072 / best / 1e9:.0f} GFLOPS in {dtype}")
    return ", ".join(rates)


def main(
    pipelines: str = "pipelines/en_clbt_dep,pipelines/en_clbt_dep_sm",
    words: int = 26_000,
    threads: int = torch.get_num_threads(),
) -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    torch.set_num_threads(threads)
    test = treebank("en", "2.16", "test")
    runs = sample([test[i : i + 10] for i in range(0, len(test), 10)], words, _count)
    gold = [graph for run in runs for graph in run]
    text = Text(paragraphs(gold), [graph.text for graph in gold], _count(gold))
    cpu = torch.device("cpu")
    # With both, `auto` is 8 bits for the encoder and bf16 for the parser.
    int8, bf16 = uses_int8(cpu), uses_bf16(cpu)
    precisions = ["auto"] * (int8 and bf16) + ["int8"] * int8 + ["bf16"] * bf16 + ["fp32"]
    ours = [(name, p) for name in _present(pipelines.split(",")) for p in precisions]
    peers = [(name, "auto") for name in _present([PEER, "en_core_web_sm"])]

    print(f"{text.words:,} words, {threads} threads. A plain product: {matrix_products()}.\n")
    print("| | Words a second | Speed-up | Encoder only | Time outside encoder ", end="")
    print("| One sentence, ms | Load, s | Peak MiB |\n| --- |" + " --: |" * 7)
    peer_rate = None
    for name, precision in peers + ours:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rate, latency, load, memory, share, note = process.submit(
                measure, name, precision, text
            ).result()
        peer_rate = rate if name == PEER else peer_rate
        cells = [f"`{Path(name).name}`, {note}", f"{rate:,.0f}"]
        cells.append(f"{rate / peer_rate:.1f}×" if peer_rate else "")
        cells += [f"{rate / share:,.0f}", f"{1 - share:.0%}"] if share else ["", ""]
        cells += [f"{1000 * latency:.0f}", f"{load:.1f}", f"{memory:,.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def _present(names: list[str]) -> list[str]:
    if missing := [name for name in names if not is_pipeline(name)]:
        print(f"Not found, and left out: {', '.join(missing)}", file=sys.stderr)
    return [name for name in names if name not in missing]


def _count(graphs: list[Any]) -> int:
    return sum(len(graph.words) for graph in graphs)


if __name__ == "__main__":
    typer.run(main)
