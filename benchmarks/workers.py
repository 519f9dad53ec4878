"""The time of `clbt parse` with more and more workers, start included. Each needs an idle core."""

from filecmp import cmp
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from .commands import measured_clbt
from .data import paragraphs, treebank


def main(pipeline: str = "en", workers: str = "1,2", copies: int = 3) -> None:
    gold = treebank("en", "2.16", "train") * copies
    words = sum(len(graph.words) for graph in gold)
    with TemporaryDirectory() as scratch:
        (text := Path(scratch, "in.txt")).write_text("\n\n".join(paragraphs(gold)), "utf-8")
        outputs = {count: Path(scratch, count) for count in workers.split(",")}
        for count, output in outputs.items():
            time, _ = measured_clbt("parse", pipeline, text, "--workers", count, "-o", output)
            same = cmp(output, next(iter(outputs.values())), shallow=False)
            print(f"{count}: {time:.0f} s, {words / time:,.0f} words a second, same output: {same}")


if __name__ == "__main__":
    typer.run(main)
