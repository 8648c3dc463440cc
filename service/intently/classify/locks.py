import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """Many readers or one writer. A writer that waits stops new readers, so it cannot starve."""

    def __init__(self) -> None:
        self._gate = threading.Lock()
        self._idle = threading.Condition(threading.Lock())
        self._readers = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._gate, self._idle:
            self._readers += 1
        try:
            yield
        finally:
            with self._idle:
                self._readers -= 1
                if not self._readers:
                    self._idle.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._gate:
            with self._idle:
                self._idle.wait_for(lambda: not self._readers)
            yield
