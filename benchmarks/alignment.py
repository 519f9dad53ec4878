"""The alignment error rate of `clbt align --tokenized` on XL-WA. Further arguments go to it."""

import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from spacy_clbt.files import read_lines

from .data import asset


def error_rate(lang: str, arguments: list[str]) -> float:
    rows = [line.split("\t") for line in read_lines(asset(f"SapienzaNLP/*/{lang}/test.tsv"))]
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("source.txt", "target.txt")]
        for side, path in enumerate(paths):
            path.write_text("".join(row[side] + "\n" for row in rows), encoding="utf-8")
        command = [sys.executable, "-m", "spacy_clbt", "align", *map(str, paths), "--lang", lang]
        lines = subprocess.check_output(
            [*command, "--tokenized", *arguments], text=True
        ).splitlines()
    found = {(i, link) for i, line in enumerate(lines) for link in line.split()}
    gold = {(i, link) for i, row in enumerate(rows) for link in row[2].split()}
    # XL-WA has sure links only, and then the error rate is 1 - F1.
    return 100 - 200 * len(found & gold) / (len(found) + len(gold))


if __name__ == "__main__":
    rates = {lang: error_rate(lang, sys.argv[1:]) for lang in ("es", "et", "bg")}
    rates["mean"] = mean(rates.values())
    print("  ".join(f"{lang} {rate:.1f}" for lang, rate in rates.items()))
