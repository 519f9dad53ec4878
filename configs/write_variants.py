"""Write each configs/NAME.cfg that has a file in overrides/, as spaCy's configs have no includes.

In an overrides file:
- `name = value` replaces the base's setting or subsection, and a bare `name` removes it.
- A new setting or section goes after the one above it in the file, or else last. Order matters:
  it is part of the digest that identifies an unfinished run.
"""

from configparser import RawConfigParser
from itertools import pairwise
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
# Each variant and its base. A base that is itself a variant comes first.
BASES = {
    "frozen.cfg": "finetuned.cfg",
    "multilingual.cfg": "finetuned.cfg",
    "paper.cfg": "paper_small.cfg",
    "paper_plus_fasttext.cfg": "paper_small.cfg",
    "paper_fasttext.cfg": "paper_plus_fasttext.cfg",
}


def read_sections(path: Path) -> dict[str, dict[str, str | None]]:
    parser = RawConfigParser(allow_no_value=True)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read(path, encoding="utf-8")
    return {section: dict(parser[section]) for section in parser.sections()}


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base | changes`, with each new name after the one that precedes it in `changes`."""
    names = list(base)
    for above, name in pairwise(["", *changes]):
        if name not in base:
            names.insert(names.index(above) + 1 if above else len(names), name)
    return dict.fromkeys(names) | base | changes


def write_variant(name: str, base_name: str) -> None:
    overrides = FOLDER / "overrides" / name
    base, changes = read_sections(FOLDER / base_name), read_sections(overrides)
    replaced = tuple(f"{section}.{key}." for section in changes for key in changes[section])
    base = {section: base[section] for section in base if not f"{section}.".startswith(replaced)}
    lines = [
        overrides.read_text(encoding="utf-8").partition("\n\n")[0],
        f"# Written by `make configs` from {base_name} and overrides/{name}.",
    ]
    for section in merge(base, changes):
        settings = merge(base.get(section, {}), changes.get(section, {}))
        lines += ["", f"[{section}]"]
        lines += [f"{key} = {value}" for key, value in settings.items() if value is not None]
    (FOLDER / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for name, base_name in BASES.items():
        write_variant(name, base_name)
