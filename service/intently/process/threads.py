import asyncio
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

SLICE = 8  # texts: about ten milliseconds, which is the longest that bulk work makes a single query wait


class InferencePool:
    """The threads that run the networks, one for each CPU.

    A single query goes straight to them. Bulk work is cut in slices, and all of it together never has more
    slices in their queue than there are threads.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._blas_limit = threadpool_limits(1, "blas")  # its own threads would only fight these
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._workers = [
            threading.Thread(target=self._work, name="inference", daemon=True) for _ in range(threads)
        ]
        for worker in self._workers:
            worker.start()
        self._feeders = ThreadPoolExecutor(threads, "bulk")

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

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
        self._blas_limit.restore_original_limits()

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


class Batcher(Generic[T, R]):
    """Items that are waiting when a thread comes free are worked on together. None waits for a batch to fill.

    `work` gives a result for each item, or the error that is that item's alone.
    """

    def __init__(self, inference: InferencePool, work: Callable[[list[T]], Sequence[R | Exception]]) -> None:
        self._inference = inference
        self._work = work
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._taking = threading.Lock()

    def run(self, item: T) -> asyncio.Future[R]:
        """Every call must come from the same event loop."""
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        self._inference.submit(self._take_a_share)
        return future

    def _take_a_share(self) -> None:
        with self._taking:
            share = min(SLICE, math.ceil(len(self._waiting) / self._inference.threads))
            taken = [self._waiting.popleft() for _ in range(share)]
        if taken:
            futures = [future for _, future in taken]
            try:
                results = self._work([item for item, _ in taken])
            except Exception as error:
                results = [error] * len(taken)
            futures[0].get_loop().call_soon_threadsafe(_settle, futures, results)


def _settle(futures: list[asyncio.Future[R]], results: Sequence[R | Exception]) -> None:
    for future, result in zip(futures, results, strict=True):
        if future.cancelled():
            continue
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)
