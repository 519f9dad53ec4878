"""CPU time and peak memory of `clbt query` on a treebank, and on ten times as much."""

import json
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

# A word's ID and FORM. Each copy of the treebank gets new forms, so the vocabulary grows too.
WORD = re.compile(r"^\d+\t[^\t]+", re.MULTILINE)
# Unlike `predicates`, it reads every word's spelling, which a vocab would keep.
BY_SPELLING = [{"RIGHT_ID": "word", "RIGHT_ATTRS": {"LOWER": {"REGEX": "ing"}}}]


def main(treebank: Path, sentences: int = 3000) -> None:
    # The package is not imported: a child's peak memory starts at that of its parent.
    blocks = [f"{block}\n\n" for block in treebank.read_text(encoding="utf-8").split("\n\n")]
    with TemporaryDirectory() as scratch:
        corpus, table, own = (Path(scratch, name) for name in ("in.conllu", "out.csv", "p.json"))
        own.write_text(json.dumps(BY_SPELLING))
        for copies, size in ((1, 1), (1, sentences), (10, sentences)):
            with corpus.open("w", encoding="utf-8") as file:
                for copy in range(copies):
                    text, words = WORD.subn(rf"\g<0>{copy}", "".join(blocks[:size]))
                    file.write(text)
            for name, pattern in (("predicates", "predicates"), ("by spelling", own)):
                seconds, memory = measured("query", pattern, corpus, "-o", table)
                print(f"{name}, {copies * words:,} words: {seconds:.1f} s, {memory:,.0f} MiB")


def measured(*arguments: object) -> tuple[float, float]:
    command = [sys.executable, "-m", "spacy_clbt", *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        raise SystemExit("clbt query failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    typer.run(main)
