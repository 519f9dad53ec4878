"""What several languages cost in one process: memory for each, and the time that `xx` adds."""

from collections import deque
from time import process_time

import typer
from spacy.language import Language

import spacy_clbt

from .data import by_language, gold_graphs, paragraphs
from .timed_run import memory_of

_ROUNDS = 3


def main(languages: str = "en,es,de,fi,ru,tr,ar,hi,zh,id,pl,fr", texts: int = 4) -> None:
    """Each language has so many texts of ten sentences. It needs Linux."""
    banks = by_language("test", languages)
    by_code = {k: paragraphs(gold_graphs(own, "test")[: 10 * texts]) for k, own in banks.items()}
    pipelines, memory = {}, []
    for lang, own in by_code.items():
        pipelines[lang] = spacy_clbt.load(lang)
        _seconds(pipelines[lang], own)
        # Pages of mapped files are left out, as the system can take those back.
        memory.append(memory_of("RssAnon"))
    print(f"Each further language: {(memory[-1] - memory[0]) / len(memory[1:]):.1f} MiB")

    mixed = spacy_clbt.load("xx")
    named, found = (
        sum(min(_seconds(choose(k), own) for _ in range(_ROUNDS)) for k, own in by_code.items())
        for choose in (pipelines.__getitem__, lambda lang: mixed)
    )
    print(f"`xx` adds {found / named - 1:.1%} to {named:.1f} s")


def _seconds(nlp: Language, texts: list[str]) -> float:
    start = process_time()
    deque(nlp.pipe(texts), 0)
    return process_time() - start


if __name__ == "__main__":
    typer.run(main)
