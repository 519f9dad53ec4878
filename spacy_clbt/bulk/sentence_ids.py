"""Sentence ids that are unique over all inputs of a run."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..errors import ClbtError, warn
from ..ud.conllu import read_sentence_ids
from ..ud.conllu_plus import Columns
from ..ud.numbering import Numbering, Unnumbered
from .inputs import Input

_SENT_ID = re.compile(r"(?m)^#\s*sent_id\s*=.*")
_NUMBER = re.compile(r"[1-9][0-9]{0,17}")


@dataclass
class SentenceIds(Numbering):
    """A new id avoids all given ids of files, and those of a pipe as far as it has been read."""

    # Byte n tells whether n became a new id. It is kept only where a pipe may bring n later.
    _issued: bytearray | None = field(default=None, repr=False)

    def reserve(self, inputs: Sequence[Input], encoding: str | None) -> None:
        for given in (given for given in inputs if given.kind == "conllu"):
            if not given.path or given.is_pipe:
                self._issued = bytearray(1)
                continue
            with suppress(ClbtError, OSError):  # The same fault comes up in its turn.
                ids = set(filter(str.isdecimal, read_sentence_ids(given.path, encoding)))
                if not self.taken.isdisjoint(ids):
                    warn(f"{given.path} repeats sentence ids of an earlier file. They are kept.")
                self.taken |= ids

    def resume(self, sentences: int, last_id: int, columns: Sequence[str]) -> None:
        self.headers.columns = Columns(tuple(columns)) if columns else None
        self.sentences, self.last_id = sentences, last_id
        if self._issued is not None:
            self._issued += b"\1" * (last_id + 1 - len(self._issued))

    def format_all(self, sentences: Sequence[Unnumbered]) -> str:
        if (issued := self._issued) is None:
            return "".join(map(self.format, sentences))
        self.taken.update(s.given_id for s in sentences if s.given_id and s.given_id.isdecimal())
        texts = []
        for sentence in sentences:
            number = int(name) if _NUMBER.fullmatch(name := sentence.given_id or "") else 0
            is_issued = number < len(issued) and issued[number]
            texts.append(self.format(_renamed(sentence) if is_issued else sentence))
            if not sentence.has_id:
                issued += bytes(self.last_id - len(issued)) + b"\1"
        return "".join(texts)


def _renamed(sentence: Unnumbered) -> Unnumbered:
    old, new = sentence.given_id, f"{sentence.given_id}-given"
    warn(
        f"The pipe brought sent_id {old} after an earlier sentence got that id, "
        f"so it is now {new}. To keep every id, parse a file."
    )
    return sentence._replace(before=_SENT_ID.sub(f"# sent_id = {new}", sentence.before))
