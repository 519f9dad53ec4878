"""A whole run of `clbt parse`: which parts are left to do, and where their results go."""

import hashlib
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from ..errors import ClbtError, warn
from ..files import found_no_sentence, writing
from ..files.replacement import beside
from .documents import read_documents
from .finished_parts import Finished, PartStore
from .identity import Identity
from .inputs import Input, Reading
from .parsing import Job, ParsedPart
from .parts import Part, in_parts
from .sentence_ids import SentenceIds

_Parts = Iterator[tuple[str, Part]]
Runner = Callable[[Job, Iterable[Part]], Generator[ParsedPart, None, None]]


@dataclass
class Run:
    job: Job
    identity: Identity  # where the parsing is done
    runner: Runner
    inputs: Sequence[Input]
    reading: Reading
    # Whether a bad document ends the run. Otherwise it is reported and left out.
    strict: bool
    faults: int = 0
    _ids: SentenceIds = field(default_factory=SentenceIds)

    def to_stream(self, path: Path | None) -> None:
        """To standard output or a pipe, which cannot be resumed. A live input is answered."""
        with writing(path) as out:
            for text, _ in self._parse(self._parts(live=True), out.isatty()):
                out.write(text)
                out.flush()
        self._check_sentences(path)

    def to_folder(self, folder: Path) -> None:
        self._fill(self._store(folder), may_replace=False)
        self._check_sentences(None)

    def to_file(self, path: Path) -> None:
        store = self._store(beside(path.resolve(), ".parts"))
        store.make_private()
        try:
            self._fill(store, may_replace=True)
        finally:
            if not store.finished:
                store.remove()
        try:
            if self.faults and not self._ids.sentences:
                raise ClbtError(f"No document could be parsed, so {path} was not written.")
            self._check_sentences(path)
        except Exception:
            store.remove()
            raise
        if self.reading.broken and path.exists():  # The parts stay, for a run on the mended file.
            raise ClbtError(
                f"{self.reading.broken[0]} could not be read to its end, so {path} stays as it "
                "was. Mend or remove that input, or name another output."
            )
        with writing(path) as out:
            store.join(out)
        store.remove()

    def _store(self, folder: Path) -> PartStore:
        return PartStore(folder, self.identity.setting, ".jsonl" if self.job.as_json else ".conllu")

    def _check_sentences(self, output: Path | None) -> None:
        if not self._ids.sentences and not self.faults:
            found_no_sentence(output, [given.path for given in self.inputs])

    def _fill(self, store: PartStore, may_replace: bool) -> None:
        parts, done = self._parts(), 0
        for record in store.finished:
            part = next(parts, None)
            is_same = part and (part[0], store.setting) == (record.digest, store.earlier_setting)
            if not is_same and not may_replace:
                raise ClbtError(
                    f"{store.folder} holds the results of another input, pipeline, format, option "
                    f"or setting ({store.earlier_setting}). Name another folder, or remove it."
                )
            if not (is_same and store.has(done)):
                parts = chain([part] if part else [], parts)
                break
            self._ids.resume(record.sentences, record.last_id, record.columns)
            self._report(record.faults)
            done += 1
        if done:
            print(f"Resuming after {done:,} finished parts.", file=sys.stderr)
        if redone := len(store.finished) - done:
            warn(f"{redone:,} damaged or other parts in {store.folder} are about to be replaced.")
        results = self._parse(parts, quiet=False)
        with closing(results):
            first = list(islice(results, 1))  # A run that cannot start must discard nothing.
            store.keep(done)
            for text, record in chain(first, results):
                store.add(text, record)

    def _parts(self, live: bool = False) -> _Parts:
        """Each part with a digest of all that its result depends on."""
        job = self.job
        if not job.as_json:
            self._ids.reserve(self.inputs, self.reading.encoding)
        settings = self.identity.pipeline, job.probabilities, job.offsets, job.as_json
        digest = hashlib.sha256(repr(settings).encode())
        digest.update(" ".join(sorted(self._ids.taken)).encode())
        for part in in_parts(read_documents(self.inputs, self.reading, job.as_json, live)):
            # A file may have moved, and its name counts only where it is written.
            digest.update(ascii([d._replace(source="") for d in part]).encode())
            yield digest.hexdigest()[:32], part

    def _parse(self, parts: _Parts, quiet: bool) -> Generator[tuple[str, Finished], None, None]:
        digests: deque[str] = deque()

        def taken() -> Iterator[Part]:
            for digest, part in parts:
                digests.append(digest)
                yield part

        ids = self._ids
        progress = tqdm(initial=ids.sentences, unit=" sentences", disable=quiet or None)
        with progress, closing(self.runner(self.job, taken())) as results:
            for parsed in results:
                self._report(parsed.faults)
                before = ids.sentences
                text = ids.format_all(parsed.sentences) + "".join(o.text for o in parsed.objects)
                ids.sentences += sum(o.sentences for o in parsed.objects)
                counts, size = (ids.sentences, ids.last_id), len(text.encode())
                columns = ids.headers.columns.names if ids.headers.columns else ()
                yield text, Finished(digests.popleft(), *counts, parsed.faults, size, columns)
                progress.update(ids.sentences - before)

    def _report(self, faults: list[str]) -> None:
        for fault in faults:
            if self.strict:
                raise ClbtError(fault)
            tqdm.write(f"Left out: {fault}", sys.stderr)
        self.faults += len(faults)
