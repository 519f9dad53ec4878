"""Finding out who made a treebank or a text and under which licence, for meta.json."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy import Language

from ...errors import warn
from ...files import sha256
from ..meta import add_sources
from ..saving import add_credits
from .corpus import UD_FILE

# As UD names its folders: UD_Spanish-GSD.
_UD_FOLDER = re.compile(r"UD_(\w+-[A-Za-z0-9]+)")
_NTREX = "newstest2019-"
_PACKAGE = Path(__file__).parents[2]

Credit = dict[str, str]


def credit_data(
    nlp: Language, credits: Path | None, files: Iterable[Path], others: Iterable[str] = ()
) -> None:
    """Add what the pipeline learns from to its sources: as in the file `credits`, or as found.

    `others` name data that is in no file.
    """
    if credits:
        add_credits(nlp, credits)
        return
    found = {path: _find_credit(path) for path in files}
    if unknown := [*(path.name for path, credit in found.items() if not credit), *others]:
        warn(
            f"The licence of {', '.join(unknown)} is not known, and meta.json will say so. "
            'Give --credits a file like {"sources": [{"name": "Mine", "license": "CC0 1.0"}]}.'
        )
    unnamed = ({"name": name, "license": "unknown"} for name in unknown)
    add_sources(nlp.meta, [*filter(None, found.values()), *unnamed])


def _find_credit(path: Path) -> Credit | None:
    name = path.name if UD_FILE.match(path.name) else _published_name(path)
    if named := UD_FILE.match(name):
        return _from_readme(path.resolve().parent, named[1]) or _from_table(named[1])
    if name.startswith(_NTREX):
        return dict(_table("assets")["credits"]["parallel"])
    return None


def _published_name(path: Path) -> str:
    """The name of the public file that this is a copy of, as the workflows make them, or ""."""
    lines = (_PACKAGE / "workflow/assets.sha256").read_text("utf-8").splitlines()
    assets = {digest: Path(asset).name for digest, asset in map(str.split, lines)}
    return assets.get(sha256(path), "") if path.is_file() else ""


def _from_readme(folder: Path, code: str) -> Credit | None:
    """Every UD treebank has a README that ends in machine-readable metadata."""
    readmes = (file.read_text("utf-8", "replace") for file in sorted(folder.glob("README.*")))
    metadata = "".join(text.partition("Machine-readable metadata")[2] for text in readmes)
    facts = dict(re.findall(r"(?m)^(License|Contributors): *(.*\S)", metadata))
    if "License" not in facts:
        return None
    names = _UD_FOLDER.findall(str(folder))
    credit = _named(names[-1]) if names else {"name": f"UD {code}"}
    return credit | {"author": facts.get("Contributors", ""), "license": facts["License"]}


def _from_table(code: str) -> Credit | None:
    """The package lists the treebanks that train and measure the multilingual parser."""
    row = _table("treebanks").get(code)
    return row and _named(row["name"]) | {"author": row["author"], "license": row["license"]}


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((_PACKAGE / f"workflow/{name}.toml").read_text("utf-8"))


def _named(repository: str) -> Credit:
    url = f"https://github.com/UniversalDependencies/UD_{repository}"
    return {"name": "UD " + re.sub("[-_]", " ", repository), "url": url}
