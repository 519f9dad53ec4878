"""Putting into a pipeline's folder what its first parse would otherwise have to make."""

import os
import subprocess
import sys
from pathlib import Path
from shutil import rmtree

from ..errors import ClbtError
from ..files.cache import EXPORTED, list_entries
from ..process import CACHE_VARIABLE

# The tags are for a parser that reads them.
_PARSE = """
import spacy, sys
nlp = spacy.load(sys.argv[1])
doc = nlp.make_doc("Some words make a text.")
for token in doc:
    token.pos_ = "NOUN"
nlp(doc)
"""


def add_exported(folder: Path) -> None:
    """A new process parses once with a cache of its own, which so gets just what is needed."""
    rmtree(cache := folder / EXPORTED, ignore_errors=True)
    cache.mkdir()
    environment = os.environ | {CACHE_VARIABLE: str(cache.resolve())}
    command = [sys.executable, "-c", _PARSE, str(folder.resolve())]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise ClbtError(f"{folder} cannot parse:\n{done.stderr[-2000:]}")
    list_entries(cache)
