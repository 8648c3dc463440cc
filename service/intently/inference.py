import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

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
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._workers = [
            threading.Thread(target=self._work, name="inference", daemon=True) for _ in range(threads)
        ]
        for worker in self._workers:
            worker.start()
        self._feeders = ThreadPoolExecutor(threads, "bulk")

    def run(self, work: Callable[[], R]) -> asyncio.Future[R]:
        """As run_in_executor, less its locks and its second future, which show in a query's time."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[R] = loop.create_future()

        def settle(method: Callable[[Any], None], value: object) -> None:
            if not future.cancelled():
                method(value)

        def job() -> None:
            try:
                loop.call_soon_threadsafe(settle, future.set_result, work())
            except Exception as error:
                loop.call_soon_threadsafe(settle, future.set_exception, error)

        self._jobs.put(job)
        return future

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
        for _ in self._workers:
            self._jobs.put(None)
        for worker in self._workers:
            worker.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # or an idle thread would keep the last query's model in memory

    def _in_flight(
        self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]
    ) -> Iterator[Future[list[R]]]:
        def feed(part: Sequence[T]) -> list[R]:
            future: Future[list[R]] = Future()

            def job() -> None:
                try:
                    future.set_result(work(part))
                except Exception as error:
                    future.set_exception(error)

            self._jobs.put(job)
            return future.result()

        # Only a few ahead, so that a small write does not queue behind the whole of an import.
        pending: deque[Future[list[R]]] = deque()
        for start in range(0, len(items), SLICE):
            pending.append(self._feeders.submit(feed, items[start : start + SLICE]))
            if len(pending) > self.threads:
                yield pending.popleft()
        yield from pending
