"""The public files that there are for a language, and getting them from their host or a mirror."""

import os
import shutil
import sys
import tomllib
from fnmatch import filter as matching
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pooch
import requests

from ..errors import ClbtError
from ..files import read_lines

HOST = "https://raw.githubusercontent.com"
MIRROR_VARIABLE = "CLBT_ASSET_MIRROR"
RETRIES = 3  # after pauses of 1, 2 and 3 seconds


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
            f"NTREX has no parallel text for {lang!r}, only for {', '.join(known)}. "
            "With parallel text of your own, use `clbt transfer`."
        )
    (path,) = find_assets(f"MicrosoftTranslator/*.{known[lang]}.txt")
    return path


def parallel_lines(lang: str, assets: Path) -> list[str]:
    return list(read_lines(download(parallel_file(lang), assets / "downloads")))


class HostUnreachableError(ClbtError):
    """No mirror is set, and the download host gave no file."""


def download(asset: str, folder: Path) -> Path:
    """Return the asset's place under `folder`. It is fetched unless a sound copy is there."""
    mirror = os.environ.get(MIRROR_VARIABLE)
    base = f"{(mirror or HOST).rstrip('/')}/"
    assets = pooch.Pooch(folder, base, checksums(), retry_if_failed=RETRIES)
    pooch.get_logger().setLevel("WARNING")  # It would announce each file again, with both paths.
    try:
        return Path(assets.fetch(asset, downloader=_copy))
    except (requests.RequestException, FileNotFoundError, NotADirectoryError) as error:
        if mirror:
            raise ClbtError(f"{MIRROR_VARIABLE} does not provide {asset}: {error}") from error
        raise HostUnreachableError(
            f"Cannot fetch {base}{asset} ({type(error).__name__}). Check the connection, or set "
            f"{MIRROR_VARIABLE} to a folder or URL that has the files."
        ) from error
    except ValueError as error:
        raise ClbtError(f"{base}{asset} has the wrong checksum. {error}") from None


def download_if_there(asset: str, folder: Path) -> Path | None:
    """For a file that has no checksum, and that the host or the mirror may lack."""
    mirror = os.environ.get(MIRROR_VARIABLE)
    base = f"{(mirror or HOST).rstrip('/')}/"
    try:
        return Path(pooch.Pooch(folder, base, {asset: None}).fetch(asset, downloader=_copy))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except requests.RequestException as error:
        if error.response is not None and error.response.status_code == HTTPStatus.NOT_FOUND:
            return None
        raise HostUnreachableError(f"Cannot fetch {base}{asset}: {error}") from error


def _copy(address: str, target: str, assets: Any) -> None:
    if (parts := urlsplit(address)).scheme in ("http", "https"):
        print(f"Fetching {address.rpartition('/')[2]}", file=sys.stderr)
        get = pooch.HTTPDownloader(sys.stderr.isatty(), 1 << 16, timeout=(10, 60))
        get(address, target, assets)
    else:
        source = url2pathname(parts.path) if parts.scheme == "file" else address
        shutil.copyfile(Path(source).expanduser(), target)
        print(f"Fetched {address.rpartition('/')[2]}", file=sys.stderr)
