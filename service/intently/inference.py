import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

SLICE = 4  # texts: a few milliseconds, which is the longest that bulk work makes a single query wait


class Inference:
    """The threads that run the networks, one for each CPU.

    A single query goes straight to them. Bulk work is cut in slices, and all of it together never has more
    slices in their queue than there are threads.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._workers = ThreadPoolExecutor(threads, "inference")
        self._feeders = ThreadPoolExecutor(threads, "bulk")

    def run(self, work: Callable[[], R]) -> asyncio.Future[R]:
        return asyncio.wrap_future(self._workers.submit(work))

    def map(self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> Iterator[R]:
        """Yield the results in order. It blocks, so never call it on the event loop or inside `work`."""
        for future in self._in_flight(work, items):
            yield from future.result()

    async def map_async(self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        results = []
        for future in self._in_flight(work, items):
            results += await asyncio.wrap_future(future)
        return results

    def close(self) -> None:
        self._feeders.shutdown(cancel_futures=True)
        self._workers.shutdown(cancel_futures=True)

    def _in_flight(
        self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]
    ) -> Iterator[Future[list[R]]]:
        def feed(part: Sequence[T]) -> list[R]:
            return self._workers.submit(work, part).result()

        # Only a few ahead, so that a small write does not queue behind the whole of an import.
        pending: deque[Future[list[R]]] = deque()
        for start in range(0, len(items), SLICE):
            pending.append(self._feeders.submit(feed, items[start : start + SLICE]))
            if len(pending) > self.threads:
                yield pending.popleft()
        yield from pending
