"""What the components share: they are stored as a few named files, with a format version."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from safetensors import SafetensorError

from ...errors import ClbtError, check_format

_MANIFEST = "manifest.json"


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
            (Path(path) / name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        files = {file.name: file.read_bytes() for file in Path(path).iterdir() if file.is_file()}
        return self._restore(files, str(path), exclude)

    def _check(self, exclude: Iterable[str]) -> None:
        if parts := sorted(set(exclude) - {"vocab"}):  # No component holds the vocab.
            raise ClbtError(f"{self.name} is stored whole, so {parts[0]!r} cannot be excluded.")

    def _with_manifest(self, exclude: Iterable[str]) -> dict[str, bytes]:
        self._check(exclude)
        files = self.dump_files()
        manifest = {"format": self.FORMAT, "sizes": {n: len(data) for n, data in files.items()}}
        return {**files, _MANIFEST: json.dumps(manifest, indent=1).encode()}

    def _restore(self, files: Mapping[str, bytes], where: str, exclude: Iterable[str]) -> Self:
        self._check(exclude)
        try:
            manifest: dict[str, Any] = json.loads(files.get(_MANIFEST, b"{}"))
            check_format(where, manifest.get("format"), self.FORMAT)
            for name, size in manifest["sizes"].items():
                if (found := len(files.get(name, b""))) != size:
                    raise ClbtError(f"{where} is damaged: {name} has {found:,} of {size:,} bytes.")
            if manifest["sizes"]:
                self.restore_files(files)
        except (json.JSONDecodeError, SafetensorError) as error:
            raise ClbtError(f"{where} is damaged: {error}") from error
        return self
