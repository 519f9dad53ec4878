"""The official UD scorer and validator, and what else must hold for every parse."""

import io
import subprocess
import sys
from pathlib import Path

from udtools import udeval

METRICS = (
    "Tokens",
    "Sentences",
    "Words",
    "UPOS",
    "UFeats",
    "Lemmas",
    "UAS",
    "LAS",
    "ELAS",
    "EULAS",
)


def official_counts(gold, system):
    """Correct, gold and system counts of each metric, for two CoNLL-U texts."""
    loaded = (udeval.load_conllu(io.StringIO(text), "text", {}) for text in (gold, system))
    scores = udeval.evaluate(*loaded)
    return {m: (scores[m].correct, scores[m].gold_total, scores[m].system_total) for m in METRICS}


def assert_valid(conllu, level=2, is_short=False):
    """A short text may have nothing to enhance, of which the validator would complain."""
    validator = Path(sys.executable).with_name("udvalidate")
    command = [validator, "--level", str(level), "--lang", "ud"]
    command += ["--exclude", "edeps-identical-to-basic-trees"] * is_short
    done = subprocess.run(command, input=conllu.encode(), capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def assert_well_formed(doc):
    for sent in doc.sents if len(doc) else ():
        assert [token.dep_ for token in sent if token.head == token] == ["ROOT"]
    for graph in doc._.dep_graph.sents:
        assert sum(word.head == 0 for word in graph.words) == 1
        reached = {None}
        for _ in graph.nodes:
            reached |= (new := {a.dependent for a in graph.arcs if a.head in reached} - reached)
            if not new:
                break
        assert reached == {None, *graph.nodes}
