"""The how-to, run as it is written, with a tiny pipeline for Nepali and no corrections."""

import os
import re
import shlex
import subprocess
import sys
from itertools import permutations
from pathlib import Path

from tiny import ROOT

from spacy_clbt import read_conllu
from spacy_clbt.training import adaptation


def test_two_rounds_end_in_a_valid_treebank(clbt, pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(adaptation, "_MIN_UPDATES", 1)
    monkeypatch.setattr(adaptation, "_EPOCHS", 1)
    clbt("transfer", pipeline, "--lang", "ne", "--map", "identity", "-o", "ne")
    texts = [" ".join(words) + "।" for words in permutations(["म", "आज", "घर", "भात", "खान्छु"], 3)]
    Path("nepali.txt").write_text("\n\n".join(texts[:57]), encoding="utf-8")
    Path("held-out.txt").write_text("\n\n".join(texts[57:]), encoding="utf-8")
    page = (ROOT / "docs/treebanks.md").read_text(encoding="utf-8").partition("## Adapting")[0]
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", page)).splitlines()
    for command in commands:
        if command.startswith("clbt "):
            assert clbt(*shlex.split(command)[1:]).error is None, command
        else:
            subprocess.run(command, shell=True, check=True)
    assert commands[-1].startswith("udvalidate")
    treebank = list(read_conllu(Path("ne_mine-ud-train.conllu")))
    assert sorted(graph.text for graph in treebank) == sorted(texts[:57])
    assert not any("Prob" in (word.misc or "") for graph in treebank for word in graph.words)
