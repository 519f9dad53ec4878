"""Which public files there are for a language, and their checksums."""

import tomllib
from fnmatch import filter as matching
from functools import cache
from importlib.resources import files
from typing import Any

from ..errors import ClbtError


@cache
def checksums() -> dict[str, str]:
    lines = (files(__package__) / "assets.sha256").read_text(encoding="utf-8").splitlines()
    return {path: digest for digest, path in map(str.split, lines)}


@cache
def facts() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "assets.toml").read_text(encoding="utf-8"))


def find_assets(pattern: str) -> list[str]:
    return matching(checksums(), pattern)


def treebank_files(lang: str, release: str, split: str) -> list[str]:
    """A language may have several treebanks in one release."""
    return find_assets(f"UniversalDependencies/*/r{release}/{lang}_*-ud-{split}.conllu")


def newest_release(lang: str) -> str | None:
    releases = {path.split("/")[2][1:] for path in treebank_files(lang, "*", "test")}
    return max(releases, key=lambda release: [*map(int, release.split("."))], default=None)


def parallel_file(lang: str) -> str:
    known = facts()["ntrex"]
    if lang not in known:
        raise ClbtError(
            f"The assets list no parallel text for {lang!r}, only for {', '.join(known)}. "
            "With parallel text of your own, use `clbt transfer`."
        )
    (path,) = find_assets(f"MicrosoftTranslator/*.{known[lang]}.txt")
    return path
