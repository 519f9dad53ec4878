"""Reading a pipe whose sender may wait for an answer before it sends more."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

_PAUSE = 0.005  # seconds without a whole request, after which the sender is taken to wait
# Several parts' worth, so that a pipe that is full is never seen to pause.
_READ_AHEAD = 2**21
_LINE_OVERHEAD = 100  # what a line costs beside its characters


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Line = TypeVar("_Line", bound=_HasText)


def bursts(
    lines: Iterable[_Line], ends_request: Callable[[_Line], bool]
) -> Iterator[Iterator[_Line]]:
    """Cut lines, or sentences, after each request that no other follows at once.

    A request is what can be answered: a line, a record, a paragraph or a sentence. Each burst
    must be read to its end before the next.
    """
    ahead = _ReadAhead(lines, ends_request)
    while ahead.has_more():
        yield ahead.burst()


class _ReadAhead(Generic[_Line]):
    """A thread reads, since Python's buffers hide from `select` what has come already."""

    def __init__(self, lines: Iterable[_Line], ends_request: Callable[[_Line], bool]) -> None:
        self._held: deque[tuple[_Line, bool]] = deque()
        self._size = self._requests = 0
        self._ended = False
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        # Python aborts on its way out if it closes standard input under a thread that waits for
        # it. It never does while that thread has a reference.
        arguments = (lines, ends_request, sys.stdin)
        threading.Thread(target=self._read, args=arguments, daemon=True).start()

    def has_more(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._ended)
        if self._error and not self._held:
            raise self._error
        return bool(self._held)

    def burst(self) -> Iterator[_Line]:
        while self.has_more():
            with self._changed:
                line, is_end = self._held.popleft()
                self._size -= len(line.text) + _LINE_OVERHEAD
                self._requests -= is_end
                self._changed.notify_all()
            yield line
            with self._changed:
                if is_end and not self._changed.wait_for(self._is_ready, _PAUSE):
                    return

    def _is_ready(self) -> bool:
        return self._ended or self._requests > 0 or self._size >= _READ_AHEAD

    def _read(
        self, lines: Iterable[_Line], ends_request: Callable[[_Line], bool], _: object
    ) -> None:
        try:
            for line in lines:
                is_end = ends_request(line)
                with self._changed:
                    self._changed.wait_for(lambda: self._size < _READ_AHEAD)
                    self._held.append((line, is_end))
                    self._size += len(line.text) + _LINE_OVERHEAD
                    self._requests += is_end
                    self._changed.notify_all()
        except BaseException as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()
