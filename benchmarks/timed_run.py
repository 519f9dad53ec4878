"""One pipeline's run for `benchmarks.speed`, in a process that imports no more than a user's would.

It reads its job as JSON from standard input, and prints its figures as JSON.
"""

import json
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, time
from typing import Any

# The peers give a tree and tags, as ours do. Their entities and lemmas would only slow them.
_EXCLUDED = ["ner", "lemmatizer", "attribute_ruler", "senter"]
_BATCH_SIZES = (1, 4, 16, 64)


def main(name: str, launched: float, paragraphs: list[str], sentences: list[str]) -> dict[str, Any]:
    import spacy

    imported, base = time() - launched, _peak_memory()
    if is_peer := name.startswith("en_core"):
        nlp = spacy.load(name, exclude=_EXCLUDED)
    else:
        import spacy_clbt

        nlp = spacy.load(name) if "clbt" in name or "/" in name else spacy_clbt.load(name)
    nlp(sentences[0])
    figures = {"start": (time() - launched) / imported, "first": time() - launched}
    if not paragraphs:
        return figures

    def run(texts: list[str], size: int) -> float:
        return _seconds(lambda: deque(nlp.pipe(texts, batch_size=size), 0))

    size = min(_BATCH_SIZES, key=partial(run, paragraphs[:16])) if is_peer else nlp.batch_size
    in_network = [] if is_peer else _time_networks()
    seconds = run(paragraphs, size)
    figures |= {"seconds": seconds, "size": size, "network": sum(in_network) / seconds}
    latency = median(_seconds(partial(nlp, sentence)) for sentence in sentences)
    return figures | {"latency": latency, "memory": _peak_memory() - base}


def _time_networks() -> list[float]:
    """The seconds of each call of ONNX Runtime from now on."""
    from onnxruntime import InferenceSession

    run, times = InferenceSession.run, []

    def timed(*arguments: object) -> object:
        start, results = perf_counter(), run(*arguments)
        times.append(perf_counter() - start)
        return results

    InferenceSession.run = timed
    return times


def _seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def _peak_memory() -> float:
    """In MiB. `ru_maxrss` would start from that of the process that launched this one."""
    return memory_of("VmHWM")


def memory_of(field: str) -> float:
    """One of Linux's figures for this process, in MiB."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
