"""The files in which a pipeline's wheel says what it was made from, named as spaCy's are."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

_FIELDS = {"author": "Author", "url": "URL", "license": "License"}


def write_licences(meta: Mapping[str, Any], folder: Path) -> None:
    """A `LICENSE` of the user's own stays, and their `LICENSES_SOURCES` is added to."""
    if not (folder / "LICENSE").exists():
        summary = (
            f"This pipeline is under the licences of all that it was made from: "
            f"{meta.get('license') or 'unknown'}.\nLICENSES_SOURCES names each, with its notice.\n"
        )
        (folder / "LICENSE").write_text(summary, encoding="utf-8")
    notices = (files("spacy_clbt.pretrained") / "NOTICE.md").read_text(encoding="utf-8")
    with (folder / "LICENSES_SOURCES").open("a", encoding="utf-8") as out:
        out.writelines([*map(_described, meta.get("sources") or []), notices])


def _described(source: Mapping[str, str]) -> str:
    facts = (f"* {title}: {source[key]}\n" for key, title in _FIELDS.items() if source.get(key))
    return f"# {source.get('name', 'Unnamed')}\n\n{''.join(facts)}\n"
