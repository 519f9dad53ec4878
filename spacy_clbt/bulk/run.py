"""A whole run of `clbt parse`: which parts are left to do, and where their results go."""

import hashlib
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import torch
from tqdm import tqdm

from ..about import __version__
from ..errors import ClbtError, warn
from ..files import sha256
from ..nn.precision import chosen_precision, uses_bf16, uses_int8
from ..outputs import writing
from ..pipeline.folders import is_pipeline, pipeline_folder
from ..ud.conllu import read_sentence_ids
from ..ud.numbering import Numbering
from .documents import Input, read_documents
from .finished_parts import Finished, PartStore
from .parsing import Job, ParsedPart, Part, in_parts

_Parts = Iterator[tuple[str, Part]]
Runner = Callable[[Job, Iterable[Part]], Generator[ParsedPart, None, None]]

# Larger files are encoders, which are slow to read and never change without their parser.
_SMALL_FILE = 2**27


@dataclass
class Run:
    job: Job
    runner: Runner
    inputs: Sequence[Input]
    encoding: str | None
    # Whether a bad document ends the run. Otherwise it is reported and left out.
    strict: bool
    faults: int = 0
    _numbering: Numbering = field(default_factory=Numbering)

    def to_stream(self, path: Path | None) -> None:
        """To standard output or a pipe, which cannot be resumed."""
        with writing(path) as out:
            out.writelines(conllu for conllu, _ in self._parse(self._parts(), out.isatty()))

    def to_folder(self, folder: Path) -> None:
        self._fill(PartStore(folder, self.setting), may_replace=False)

    def to_file(self, path: Path) -> None:
        store = PartStore(path.resolve().with_name(f".{path.resolve().name}.parts"), self.setting)
        try:
            self._fill(store, may_replace=True)
        finally:
            if not store.finished:
                store.remove()
        if self.faults and not self._numbering.sentences:
            store.remove()
            raise ClbtError(f"No document could be parsed, so {path} was not written.")
        with writing(path) as out:
            store.join(out)
        store.remove()

    def _fill(self, store: PartStore, may_replace: bool) -> None:
        parts, done = self._parts(), 0
        for record in store.finished:
            part = next(parts, None)
            is_same = part and (part[0], store.setting) == (record.digest, store.earlier_setting)
            if not is_same and not may_replace:
                raise ClbtError(
                    f"{store.folder} holds the results of another input, pipeline or setting "
                    f"({store.earlier_setting}). Name another folder, or remove this one."
                )
            if not (is_same and store.has(done)):
                parts = chain([part] if part else [], parts)
                break
            self._numbering.sentences, self._numbering.last_id = record.sentences, record.last_id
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
            for conllu, record in chain(first, results):
                store.add(conllu, record)

    @property
    def setting(self) -> str:
        cpu = torch.device("cpu")
        on_cpu = "int8 and " * uses_int8(cpu) + ("bf16" if uses_bf16(cpu) else "fp32")
        precision = on_cpu if self.job.gpu_id < 0 else f"{chosen_precision()} on a GPU"
        return f"spacy-clbt {__version__}, {precision}"

    def _parts(self) -> _Parts:
        """Each part with a digest of all that its result depends on."""
        self._reserve_given_ids()
        digest = hashlib.sha256(f"{_identity(self.job.pipeline)} {self.job.probabilities}".encode())
        digest.update(" ".join(sorted(self._numbering.taken)).encode())
        for part in in_parts(read_documents(self.inputs, self.encoding)):
            digest.update(ascii([(d.kind.value, d.text, d.opens, d.fault) for d in part]).encode())
            yield digest.hexdigest()[:32], part

    def _reserve_given_ids(self) -> None:
        taken = self._numbering.taken
        for path, kind in self.inputs:
            if kind == "conllu" and path and path.is_file():
                with suppress(ClbtError, OSError):  # The same fault comes up in its turn.
                    ids = set(filter(str.isdecimal, read_sentence_ids(path, self.encoding)))
                    if not taken.isdisjoint(ids):
                        warn(f"{path} repeats sentence ids of an earlier file. They are kept.")
                    taken |= ids

    def _parse(self, parts: _Parts, quiet: bool) -> Generator[tuple[str, Finished], None, None]:
        digests: deque[str] = deque()

        def taken() -> Iterator[Part]:
            for digest, part in parts:
                digests.append(digest)
                yield part

        numbering = self._numbering
        progress = tqdm(initial=numbering.sentences, unit=" sentences", disable=quiet or None)
        with progress, closing(self.runner(self.job, taken())) as results:
            for sentences, faults in results:
                self._report(faults)
                conllu = "".join(map(numbering.format, sentences))
                counts = numbering.sentences, numbering.last_id
                yield conllu, Finished(digests.popleft(), *counts, faults, len(conllu.encode()))
                progress.update(len(sentences))

    def _report(self, faults: list[str]) -> None:
        for fault in faults:
            if self.strict:
                raise ClbtError(fault)
            tqdm.write(f"Left out: {fault}", sys.stderr)
        self.faults += len(faults)


def _identity(pipeline: str) -> str:
    if not is_pipeline(pipeline):
        return pipeline  # Only the workers have it.
    files = sorted(path for path in pipeline_folder(pipeline).rglob("*") if path.is_file())
    return " ".join(sha256(path) for path in files if path.stat().st_size < _SMALL_FILE)
