import asyncio
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

SLICE = 32  # texts of bulk work that are worked on together
MOST_TOGETHER = 8  # short queries, each of which waits for the others
LONG_SLICE = 4000  # characters: a slice ends before it has more, and a text that has more goes alone
GIVE_WAY_SECONDS = 0.02  # the longest that a step of bulk work waits, so that queries cannot starve it


class InferencePool:
    """The threads that run the networks: for each CPU, one for short queries, one for bulk work, and one
    for long texts. So none of the three queues behind another, and the last two give way to the first.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._blas_limit = threadpool_limits(1, "blas")  # its own threads would only fight these
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._unfinished = 0  # jobs
        self._job_ended = threading.Condition()
        self._workers = [
            threading.Thread(target=self._work, name="inference", daemon=True) for _ in range(threads)
        ]
        for worker in self._workers:
            worker.start()
        self._bulk = ThreadPoolExecutor(threads, "bulk", gives_way_to, (self,))
        self._long = ThreadPoolExecutor(threads, "long-text", gives_way_to, (self,))

    def submit(self, job: Callable[[], None]) -> None:
        with self._job_ended:
            self._unfinished += 1
        self._jobs.put(job)

    def map(
        self,
        work: Callable[[Sequence[T]], list[R]],
        items: Sequence[T],
        length: Callable[[Any], int] = len,
    ) -> Iterator[R]:
        """Yield the results in order. It blocks, so never call it on the event loop or inside `work`."""
        for future in self._in_flight(work, items, length):
            yield from future.result()

    async def map_async(
        self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T], length: Callable[[Any], int] = len
    ) -> list[R]:
        results = []
        for future in self._in_flight(work, items, length):
            results += await asyncio.wrap_future(future)
        return results

    def wait_for_queries(self) -> None:
        if self._unfinished:
            with self._job_ended:
                self._job_ended.wait_for(lambda: not self._unfinished, GIVE_WAY_SECONDS)

    def close(self) -> None:
        self._bulk.shutdown(cancel_futures=True)
        self._long.shutdown(cancel_futures=True)
        for _ in self._workers:
            self._jobs.put(None)
        for worker in self._workers:
            worker.join()
        self._blas_limit.restore_original_limits()

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # or an idle thread would keep the last query's model in memory
            with self._job_ended:
                self._unfinished -= 1
                if not self._unfinished:
                    self._job_ended.notify_all()

    def _in_flight(
        self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T], length: Callable[[T], int]
    ) -> Iterator[Future[list[R]]]:
        # Only a few ahead, so that a small write does not queue behind the whole of an import.
        pending: deque[Future[list[R]]] = deque()
        for part in _slices(items, length):
            threads = self._long if length(part[0]) > LONG_SLICE else self._bulk
            pending.append(threads.submit(work, part))
            if len(pending) > self.threads:
                yield pending.popleft()
        yield from pending


_this_thread = threading.local()


def gives_way_to(pool: InferencePool) -> None:
    """Makes this thread one of bulk work."""
    _this_thread.pool = pool


def give_way() -> None:
    """On a thread of bulk work, wait briefly for the short queries that are queued or running."""
    if pool := getattr(_this_thread, "pool", None):
        pool.wait_for_queries()


def _slices(items: Sequence[T], length: Callable[[T], int]) -> Iterator[Sequence[T]]:
    start, characters = 0, 0
    for end, item in enumerate(items):
        characters += length(item)
        if end > start and (end - start == SLICE or characters > LONG_SLICE):
            yield items[start:end]
            start, characters = end, length(item)
    if items:
        yield items[start:]


class Batcher(Generic[T, R]):
    """Items that are waiting when a thread comes free are worked on together. None waits for a batch to fill.

    Owners take turns, so that one's many items do not hold up another's few.
    `work` gives a result for each item, or the error that is that item's alone.
    """

    def __init__(self, inference: InferencePool, work: Callable[[list[T]], Sequence[R | Exception]]) -> None:
        self._inference = inference
        self._work = work
        self._waiting: dict[str, deque[tuple[T, asyncio.Future[R]]]] = {}  # by owner, in turn
        self._count = 0
        self._taking = threading.Lock()

    def run(self, item: T, owner: str) -> asyncio.Future[R]:
        """Every call must come from the same event loop."""
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        with self._taking:
            self._waiting.setdefault(owner, deque()).append((item, future))
            self._count += 1
        self._inference.submit(self._take_a_share)
        return future

    def _take_a_share(self) -> None:
        with self._taking:
            share = min(MOST_TOGETHER, math.ceil(self._count / self._inference.threads))
            taken = [self._take_next() for _ in range(share)]
            self._count -= share
        if taken:
            futures = [future for _, future in taken]
            try:
                results = self._work([item for item, _ in taken])
            except Exception as error:
                results = [error] * len(taken)
            futures[0].get_loop().call_soon_threadsafe(_settle, futures, results)

    def _take_next(self) -> tuple[T, asyncio.Future[R]]:
        owner = next(iter(self._waiting))
        own = self._waiting.pop(owner)
        if len(own) > 1:
            self._waiting[owner] = own
        return own.popleft()


def _settle(futures: list[asyncio.Future[R]], results: Sequence[R | Exception]) -> None:
    for future, result in zip(futures, results, strict=True):
        if future.cancelled():
            continue
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)
