"""A folder of finished parts, from which a killed run resumes."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from ..errors import ClbtError, check_format
from ..files import writing

FORMAT = 3
# By the parts' suffix. The log of JSON Lines must not pass for one of them.
_LOGS = {".conllu": ".parts.jsonl", ".jsonl": ".parts.log"}


class Finished(NamedTuple):
    """What the log says of a part."""

    digest: str  # of the pipeline, the settings and all input up to the part's end
    sentences: int  # so far, and likewise the last new id
    last_id: int
    faults: list[str]
    size: int  # in bytes
    columns: Sequence[str] = ()  # that were named last, if there are more than the usual ten


def is_part(path: Path) -> bool:
    return path.name.startswith("part-") and path.suffix in _LOGS


class PartStore:
    """Parts are finished in order. Each is written whole, and then logged."""

    def __init__(self, folder: Path, setting: str, suffix: str) -> None:
        """`setting` is what else the results depend on: the version and the precision."""
        self.folder, self._suffix = folder, suffix
        logs = (folder / name for name in _LOGS.values())
        self._log = next(filter(Path.exists, logs), folder / _LOGS[suffix])
        self.finished: list[Finished] = []
        self.setting = self.earlier_setting = setting
        if self._log.exists():
            self._read_log()
        elif folder.exists() and any(map(is_part, folder.iterdir())):
            raise ClbtError(f"{folder} has parts of which there is no record. Name another folder.")

    def make_private(self) -> None:
        """For the parts of a file, which may have any permissions."""
        self.folder.mkdir(0o700, exist_ok=True)

    def keep(self, count: int) -> None:
        """Resume after the first `count` parts."""
        del self.finished[count:]
        with writing(self._log) as log:
            print(json.dumps({"format": FORMAT, "setting": self.setting}), file=log)
            log.writelines(json.dumps(part._asdict()) + "\n" for part in self.finished)

    def add(self, text: str, record: Finished) -> None:
        with writing(self._path(len(self.finished))) as part:
            part.write(text)
        with self._log.open("a", encoding="utf-8") as log:
            print(json.dumps(record._asdict()), file=log)
        self.finished.append(record)

    def has(self, index: int) -> bool:
        path = self._path(index)
        return path.exists() and path.stat().st_size == self.finished[index].size

    def join(self, out: TextIO) -> None:
        for index in range(len(self.finished)):
            with self._path(index).open(encoding="utf-8", newline="\n") as part:
                shutil.copyfileobj(part, out)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, index: int) -> Path:
        return self.folder / f"part-{index:07}{self._suffix}"

    def _read_log(self) -> None:
        try:
            # What follows the last line break was cut off by a kill.
            header, *lines = map(json.loads, self._log.read_bytes().split(b"\n")[:-1])
            check_format(str(self._log), header.get("format"), FORMAT)
            self.finished = [Finished(**line) for line in lines]
            self.earlier_setting = (
                header["setting"] if header["format"] == FORMAT else "an earlier release"
            )
        except ClbtError:
            raise
        except (ValueError, TypeError, AttributeError):
            raise ClbtError(f"{self._log} is damaged. Remove its folder to start again.") from None
