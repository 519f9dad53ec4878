"""What the components share: they are stored as a few named files, with a format version."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from safetensors import SafetensorError
from safetensors.torch import load, load_file
from torch import Tensor

from ...errors import ClbtError, check_format
from ...files.cache import EXPORTED, bring_entries
from ...process import collector_paused

_MANIFEST = "manifest.json"


class _Folder(Mapping[str, bytes]):
    """Its files, each read when it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sizes = {file.name: file.stat().st_size for file in path.iterdir() if file.is_file()}

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        return (self.path / name).read_bytes()

    def __contains__(self, name: object) -> bool:
        return name in self.sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)


def path_in(files: Mapping[str, bytes], name: str) -> Path | None:
    return files.path / name if isinstance(files, _Folder) else None


def tensors_in(files: Mapping[str, bytes], name: str) -> dict[str, Tensor]:
    """From a folder they are mapped, and so read only as far as they are used."""
    return load_file(path) if (path := path_in(files, name)) else load(files[name])


class StoredAsFiles:
    """Gives a component spaCy's four serialisation methods. No file holds a pickle."""

    FORMAT: ClassVar[int]
    name: str

    def dump_files(self) -> dict[str, bytes]:
        """The component's files by name. There are none before it is initialised."""
        raise NotImplementedError

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps(self._with_manifest(exclude)))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(srsly.msgpack_loads(data), f"The stored {self.name}", exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        for name, content in self._with_manifest(exclude).items():
            Path(path).mkdir(parents=True, exist_ok=True)
            (Path(path) / name).unlink(missing_ok=True)  # Some process may have it mapped.
            (Path(path) / name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        bring_entries(Path(path).parent / EXPORTED)
        return self._restore(_Folder(Path(path)), str(path), exclude)

    def _check(self, exclude: Iterable[str]) -> None:
        if parts := sorted(set(exclude) - {"vocab"}):  # No component holds the vocab.
            raise ClbtError(f"{self.name} is stored whole, so {parts[0]!r} cannot be excluded.")

    def _with_manifest(self, exclude: Iterable[str]) -> dict[str, bytes]:
        self._check(exclude)
        files = self.dump_files()
        manifest = {"format": self.FORMAT, "sizes": {n: len(data) for n, data in files.items()}}
        return {**files, _MANIFEST: json.dumps(manifest, indent=1).encode()}

    @collector_paused()
    def _restore(self, files: Mapping[str, bytes], where: str, exclude: Iterable[str]) -> Self:
        self._check(exclude)
        try:
            manifest: dict[str, Any] = json.loads(files.get(_MANIFEST, b"{}"))
            check_format(where, manifest.get("format"), self.FORMAT)
            sizes = files.sizes if isinstance(files, _Folder) else {n: len(files[n]) for n in files}
            for name, size in manifest["sizes"].items():
                if (found := sizes.get(name, 0)) != size:
                    raise ClbtError(f"{where} is damaged: {name} has {found:,} of {size:,} bytes.")
            if manifest["sizes"]:
                self.restore_files(files)
        except (json.JSONDecodeError, SafetensorError) as error:
            raise ClbtError(f"{where} is damaged: {error}") from error
        return self
