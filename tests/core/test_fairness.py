"""One project's queries take no more than their share of what all projects use."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from intently.errors import Overloaded
from intently.inbox import query_log
from intently.process.threads import Batcher, InferencePool
from intently.schemas.common import Target, Window
from intently.schemas.projects import ProjectPatch
from intently.serving.backlog import Backlog
from intently.settings import Settings
from intently_models.engine import Options
from tests.support.services import store

BATCH = ["x" * 1000] * 256


def fill(backlog, stack, project, texts):
    """Returns how many such requests were admitted."""
    admitted = 0
    with suppress(Overloaded):
        while True:
            stack.enter_context(backlog.admit(project, list(map(len, texts))))
            admitted += 1
    return admitted


@pytest.mark.parametrize(
    ("texts", "room"),
    [(["hi"], 2048), (["hi"] * 256, 8), (BATCH, 2), (["x" * 10_000] * 256, 2), (["x" * 100_000], 8)],
)
def test_a_project_that_fills_the_queue_leaves_another_its_share(texts, room):
    backlog = Backlog(Settings())
    with ExitStack() as stack:
        assert fill(backlog, stack, "noisy", texts) == room
        assert fill(backlog, stack, "quiet", ["hi"]) == 1024
        assert fill(backlog, stack, "third", BATCH) == 1
    assert backlog.texts == 0


def test_many_busy_projects_are_bounded_together_and_a_short_query_still_gets_in():
    backlog = Backlog(Settings())
    with ExitStack() as stack:
        assert sum(fill(backlog, stack, f"noisy {number}", BATCH) for number in range(100)) == 11
        assert fill(backlog, stack, "quiet", ["hi"]) > 100


def test_projects_take_turns_at_the_inference_threads():
    inference, order, release = InferencePool(1), [], threading.Event()
    inference.submit(release.wait)

    def work(items):
        order.extend(items)
        return items

    async def main():
        batcher = Batcher(inference, work)
        waiting = [batcher.run(owner, owner) for owner in ["noisy"] * 100 + ["quiet"]]
        release.set()
        await asyncio.gather(*waiting)

    asyncio.run(main())
    inference.close()
    assert order.index("quiet") == 1


@pytest.fixture
def logging(service):
    for project, text in {"noisy": "slow 415 555 2671", "quiet": "a pizza"}.items():
        store(service, {"greet": ["hello"]}, project=project)
        service.projects.patch(Target(project), ProjectPatch(log_queries=True, log_sample=1))
        asyncio.run(service.queries.classify(project, [text], Options()))
    return service


def test_masking_one_projects_queries_does_not_hold_up_anothers_inbox(logging, monkeypatch):
    mask, started, release = query_log.mask, threading.Event(), threading.Event()

    def slow_mask(text):
        if text.startswith("slow"):
            started.set()
            release.wait(60)
        return mask(text)

    monkeypatch.setattr(query_log, "mask", slow_mask)
    with ThreadPoolExecutor(1) as pool:
        flushing = pool.submit(logging.query_log.flush)
        started.wait(60)
        assert logging.review.groups("quiet", "", Window()).value.queries == 1
        assert not flushing.done()
        release.set()
    assert logging.review.groups("noisy", "", Window()).value.items[0].text == "slow [phone]"
