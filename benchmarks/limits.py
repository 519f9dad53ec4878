"""Time and peak memory of `clbt parse` at a usual size and at ten times that, in several shapes."""

from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from .commands import measured_clbt
from .data import paragraphs, treebank


def main(pipeline: str = "en", words: int = 25_000, lengths: str = "25,250,2000") -> None:
    gold = treebank("en", "2.16", "test")
    running = " ".join(paragraphs(gold)).split()
    forms = list(islice((word.form for graph in gold for word in graph.words), words))
    inputs = {"one word": ("text", "Yes")}
    for size in (words, 10 * words):
        inputs[f"{size:,} words on one line"] = "text", " ".join(islice(cycle(running), size))
    for length in map(int, lengths.split(",")):
        lines = (" ".join(forms[i : i + length]) for i in range(0, words, length))
        inputs[f"{words:,} words in sentences of {length:,}"] = "tokens", "\n".join(lines)
    with TemporaryDirectory() as scratch:
        given, parsed = Path(scratch, "in.txt"), Path(scratch, "out.conllu")
        for name, (kind, text) in inputs.items():
            given.write_text(text, encoding="utf-8")
            seconds, memory = measured_clbt("parse", pipeline, given, "--input", kind, "-o", parsed)
            print(f"{name}: {seconds:.1f} s, {memory:,.0f} MiB", flush=True)


if __name__ == "__main__":
    typer.run(main)
