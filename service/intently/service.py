"""The parts of the service, put together. Routes and commands reach everything from here."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar, TypeVarTuple

from intently.catalog.classes import Classes
from intently.catalog.examples import Examples
from intently.catalog.history import History
from intently.catalog.projects import Projects
from intently.catalog.promotion import Promotion
from intently.catalog.writer import Writer
from intently.errors import Unavailable
from intently.inbox import stats
from intently.inbox.discovery import IntentFinder
from intently.inbox.erasure import Eraser
from intently.inbox.pile import PileReader
from intently.inbox.query_log import EXPIRE_SECONDS, FLUSH_SECONDS, QueryLog
from intently.inbox.review import ReviewInbox
from intently.inbox.selection import Selector
from intently.inbox.uploads import Uploads
from intently.process.resources import return_free_memory, usable_cpus
from intently.process.threads import InferencePool, gives_way_to
from intently.quality.conflicts import ConflictFinder
from intently.quality.evaluator import Evaluator
from intently.registry.encoding_store import SAVE_SECONDS, EncodingStore
from intently.registry.loader import ModelLoader
from intently.registry.switch import ModelSwitch
from intently.registry.versions import ModelVersions
from intently.serving.access import Keyring
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService, engine_of
from intently.settings import MEGABYTE, Settings
from intently.store import secret
from intently.store.keys import REFRESH_SECONDS
from intently.store.migrate import open_database
from intently.trainer.jobs import Jobs
from intently.transfer.exporter import Exporter
from intently.transfer.importer import Importer

log = logging.getLogger(__name__)

R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")

LONG_TASKS = 16  # imports, evaluations and the like that run at once; the others wait their turn


class Service:
    """Making one migrates the database. Models and projects load when they are first needed."""

    def __init__(self, settings: Settings) -> None:
        threads = settings.threads or max(1, usable_cpus() // settings.workers)
        self.settings = settings
        self.database = database = open_database(settings.database_url)
        self.keyring = Keyring(database, settings)
        self.models = ModelLoader(database, settings)
        self.inference = InferencePool(threads)
        self.encodings = EncodingStore(database, self.inference, settings.encoding_cache_mb * MEGABYTE)
        self.indexes = Indexes(database, self.models, self.encodings, settings)
        with database.read() as connection:
            id_key = secret.key_for(connection, "answer ids")
        self.queries = QueryService(self.indexes, engine_of(settings), self.inference, settings, id_key)
        self.writer = Writer(database, self.models, self.encodings, settings)
        self.classes = Classes(database, self.writer, settings)
        self.examples = Examples(database, self.writer, settings)
        self.projects = Projects(database, self.models, self.indexes, settings, threads)
        self.switch = ModelSwitch(database, self.models, self.encodings)
        self.jobs = Jobs(database, self.models)
        self.versions = ModelVersions(database, self.models, self.switch, self.jobs.activate, settings)
        self.importer = Importer(database, self.writer, settings)
        self.exporter = Exporter(self.projects)
        self.evaluator = Evaluator(database, self.projects, self.models, self.indexes, self.queries, settings)
        self.conflicts = ConflictFinder(database, self.indexes, self.inference, settings)
        self.query_log = QueryLog(database)
        piles = PileReader(database, self.query_log, self.models, self.encodings)
        self.review = ReviewInbox(database, piles, self.writer)
        self.uploads = Uploads(database, self.query_log, self.models, self.indexes, self.queries, settings)
        self.intent_finder = IntentFinder(piles, self.indexes, self.queries)
        self.selector = Selector(piles, self.indexes, self.queries)
        self.stats = stats.Statistics(database, self.indexes, self.queries, settings)
        self.queries.observers += [self.query_log.observe, self.stats.observe]

        self.history = History(database, self.writer, self.models)
        self.promotion = Promotion(database, self.writer, self.models)
        self.eraser = Eraser(database, self.query_log, self.stats, self._forget)
        self.long_tasks = ThreadPoolExecutor(LONG_TASKS, "long")
        self._closing = threading.Event()
        self._repeating: list[threading.Thread] = []
        self._fingerprints: set[str] = set()

    def start(self) -> None:
        """Get ready to serve: load the default model, and begin the work that runs in the background."""
        self.models.of(None)
        self.eraser.follow()
        self.indexes.preload()
        self.repeat(self._watch_database, REFRESH_SECONDS)
        self.repeat(self._free_memory, 1)
        self.repeat(self.encodings.save_unsaved, SAVE_SECONDS)
        self.repeat(partial(self.query_log.flush, wait=False), FLUSH_SECONDS)
        self.repeat(self.stats.flush, stats.FLUSH_SECONDS)
        self.repeat(self.stats.expire, stats.EXPIRE_SECONDS)
        self.repeat(self.history.expire, EXPIRE_SECONDS)
        self.repeat(self.eraser.follow, 1)
        self.repeat(self.database.purge_log, 1)
        self.repeat(self.query_log.expire, EXPIRE_SECONDS)

    async def run_long_task(self, work: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        """For work that can take minutes, so that it holds neither the event loop nor the routes' threads."""
        return await asyncio.wrap_future(self.long_tasks.submit(work, *arguments))

    def repeat(self, task: Callable[[], object], seconds: float) -> None:
        """Run a task on a thread of its own until the service closes. A failure does not end it."""

        def loop() -> None:
            gives_way_to(self.inference)
            while not self._closing.wait(seconds):
                try:
                    with suppress(Unavailable):  # the database has logged it
                        task()
                except Exception:
                    log.exception("A background task failed")

        self._repeating.append(threading.Thread(target=loop, name="background", daemon=True))
        self._repeating[-1].start()

    def close(self) -> None:
        self._closing.set()
        for thread in self._repeating:
            thread.join(timeout=5)
        with suppress(Unavailable):
            self.query_log.flush()
            self.stats.flush()
            self.encodings.save_unsaved()
        self.long_tasks.shutdown(wait=False, cancel_futures=True)
        self.queries.close()
        self.inference.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _forget(self, project: str) -> None:
        self.indexes.forget(project)
        self.conflicts.forget(project)
        self.encodings.cache.keep_only(set())

    def _watch_database(self) -> None:
        self.database.ping()
        self.keyring.refresh()

    def _free_memory(self) -> None:
        evicted = self.indexes.evict_idle()
        self.models.release_idle()
        loaded = self.models.loaded_fingerprints()
        if (dropped := self.encodings.cache.keep_only(loaded)) or evicted or self._fingerprints - loaded:
            log.debug("Freed %d projects and %d encodings", evicted, dropped)
            return_free_memory()
        self._fingerprints = loaded
