"""Our pipelines beside spaCy's, on the same raw text and cores. It needs Linux.

The text is a language's whole test set, or a sample of `--words`. For English the peers are
`en_core_web_trf`, which needs `spacy-curated-transformers<1`, and `en_core_web_sm`. One that is not
installed is left out. `CLBT_PRECISION` holds as usual.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import time
from typing import Any

import typer

from spacy_clbt import Graph
from spacy_clbt.pipeline.folders import is_pipeline
from spacy_clbt.process import CACHE_VARIABLE

from .data import by_language, gold_graphs, paragraphs, sample

PEER = "en_core_web_trf"
_STARTS, _FIRST_USES, _SENTENCES = 5, 3, 101
_COLUMNS = ["Words a second", "Speed-up", "Outside the networks", "One sentence, ms"]
_COLUMNS += ["First parse, s", "× `import spacy`", "With an empty cache", "MiB above it"]


def run(
    name: str, threads: int, texts: list[str], sentences: list[str], **variables: str
) -> dict[str, Any]:
    job = {"name": name, "paragraphs": texts, "sentences": sentences}
    variables |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    command = [sys.executable, "-m", "benchmarks.timed_run"]
    given = json.dumps(job | {"launched": time()})
    printed = subprocess.check_output(command, input=given, text=True, env=os.environ | variables)
    return dict(json.loads(printed))


def first_use(name: str, sentences: list[str]) -> float:
    """The time to the first parse with an empty cache, as a multiple of `import spacy`."""
    with TemporaryDirectory() as cache:
        return float(run(name, 1, [], sentences, **{CACHE_VARIABLE: cache})["start"])


def main(
    lang: str = "en",
    pipelines: str = "",
    threads: str = "1",
    words: int = 26_000,
    peers: bool = True,
) -> None:
    """By default the pipelines are the language's shipped two. `threads` may be a list, as 1,2."""
    test = gold_graphs(by_language("test", lang)[lang], "test")
    runs = sample([test[i : i + 10] for i in range(0, len(test), 10)], words, _count)
    gold = [graph for run in runs for graph in run]
    sentences = [graph.text for graph in gold[:_SENTENCES]]
    others = filter(is_pipeline, [PEER, "en_core_web_sm"] if peers and lang == "en" else [])
    print(
        f"{_count(gold):,} words\n\n| | {' | '.join(_COLUMNS)} |\n| --- |"
        + " --: |" * len(_COLUMNS)
    )
    peer_rate = None
    for name in [*others, *(pipelines or f"{lang},{lang}_sm").split(",")]:
        is_peer = name.startswith("en_core")
        # The first start may have to fill the cache.
        starts = [run(name, 1, [], sentences) for _ in range(2 if is_peer else 1 + _STARTS)][1:]
        for count in [1] if is_peer else map(int, threads.split(",")):
            figures = run(name, count, paragraphs(gold), sentences)
            rate = _count(gold) / figures["seconds"]
            peer_rate = rate if name == PEER else peer_rate
            note = f", batches of {figures['size']}" * is_peer + f", {count} threads" * (count > 1)
            cells = [f"`{Path(name).name}`{note}", f"{rate:,.0f}"]
            cells.append(f"{rate / peer_rate:.1f}×" if peer_rate else "")
            cells.append(
                f"{1 - figures['network']:.0%}" if figures["network"] and count == 1 else ""
            )
            cells.append(f"{1000 * figures['latency']:.0f}")
            cells += [
                f"{median(s[key] for s in starts):.2f}" * (count == 1) for key in ("first", "start")
            ]
            is_ours = count == 1 and not is_peer
            uses = [first_use(name, sentences) for _ in range(_FIRST_USES * is_ours)]
            cells.append(f"{median(uses):.1f}" if uses else "")
            print(f"| {' | '.join(cells)} | {figures['memory']:,.0f} |", flush=True)


def _count(graphs: list[Graph]) -> int:
    return sum(len(graph.words) for graph in graphs)


if __name__ == "__main__":
    typer.run(main)
