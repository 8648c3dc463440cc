"""The worker that `intently serve` keeps beside itself."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from intently.process import children

log = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 60
GRACE_SECONDS = 5  # to put its job back in the queue


@contextmanager
def embedded_trainer() -> Iterator[None]:
    ending = threading.Event()

    def keep_running() -> None:
        pause = 1
        while not ending.is_set():
            with children.running("intently", "worker", "--embedded", grace_seconds=GRACE_SECONDS) as worker:
                while worker.poll() is None:
                    if ending.wait(0.5):
                        return
            if worker.returncode:  # else it was told to stop, as the server may be about to
                log.error("The trainer starts again. %s", children.cause_of_death(worker.returncode))
            ending.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    keeper = threading.Thread(target=keep_running, name="trainer", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ending.set()
        keeper.join()
