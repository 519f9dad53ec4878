"""Getting an asset from the download host or a mirror, and checking it."""

import os
import shutil
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
from tqdm import tqdm

from ..errors import ClbtError
from ..files import replacing, sha256
from .catalogue import checksums

HOST = "https://raw.githubusercontent.com"
MIRROR_VARIABLE = "CLBT_ASSET_MIRROR"


class HostUnreachableError(ClbtError):
    """No mirror is set, and the download host gave no file."""


def download(asset: str, folder: Path) -> Path:
    """Return the asset's place under `folder`. It is fetched unless a sound copy is there."""
    path, expected = folder / asset, checksums()[asset]
    if path.is_file() and sha256(path) == expected:
        return path
    mirror = os.environ.get(MIRROR_VARIABLE)
    address = f"{(mirror or HOST).rstrip('/')}/{asset}"
    print(f"Fetching {path.name}", file=sys.stderr)
    with replacing(path) as scratch:
        try:
            _copy(address, scratch)
        except (requests.RequestException, FileNotFoundError, NotADirectoryError) as error:
            if mirror:
                raise ClbtError(f"{MIRROR_VARIABLE} does not provide {asset}: {error}") from error
            raise HostUnreachableError(
                f"Cannot fetch {address} ({type(error).__name__}). Check the connection, or set "
                f"{MIRROR_VARIABLE} to a folder or URL that has the files."
            ) from error
        if (found := sha256(scratch)) != expected:
            raise ClbtError(
                f"{address} has the wrong checksum: {found}, where {expected} is pinned. "
                "The file is cut off or has been changed, so it was not used."
            )
    return path


def _copy(address: str, target: Path) -> None:
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https"):
        source = url2pathname(parts.path) if parts.scheme == "file" else address
        shutil.copyfile(Path(source).expanduser(), target)
        return
    with requests.get(address, stream=True, timeout=(10, 60)) as response:
        response.raise_for_status()
        with target.open("wb") as file, tqdm(unit="B", unit_scale=True, disable=None) as progress:
            for chunk in response.iter_content(1 << 16):
                progress.update(file.write(chunk))
