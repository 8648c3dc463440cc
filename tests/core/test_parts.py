import asyncio
import subprocess
import sys
import threading

import pytest

from intently.errors import Invalid, Unauthorized
from intently.process.resources import usable_cpus
from intently.process.threads import LONG_SLICE, MOST_TOGETHER, SLICE, Batcher, InferencePool
from tests.support.services import new_service


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_quota_limits_the_cpus(tmp_path, files, limited):
    unlimited = usable_cpus(tmp_path)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cpus(tmp_path) == (1 if limited else unlimited)


@pytest.mark.parametrize("text", ["short", "long " * LONG_SLICE])
def test_a_single_query_is_answered_while_bulk_work_holds_its_threads(text):
    inference, release = InferencePool(1), threading.Event()

    def bulk(texts):
        release.wait()
        return list(texts)

    async def main():
        batches = asyncio.gather(*(inference.map_async(bulk, [text] * 20) for _ in range(3)))
        await asyncio.sleep(0)
        try:
            single = await asyncio.wait_for(Batcher(inference, list).run("a query", "shop"), 30)
        finally:
            release.set()
        return single, await batches

    assert asyncio.run(main()) == ("a query", [[text] * 20] * 3)
    inference.close()


def test_bulk_work_is_sliced_by_count_and_by_characters():
    inference = InferencePool(1)
    texts = ["a"] * (SLICE + 1) + ["b" * (LONG_SLICE // 2)] * 3 + ["c" * (LONG_SLICE + 1), "d"]
    sizes = list(inference.map(lambda part: [len(part)], texts))
    inference.close()
    assert sizes == [SLICE, 2, 2, 1, 1]


def test_a_lone_query_goes_at_once_and_those_that_wait_go_together_but_fail_alone():
    inference, groups = InferencePool(1), []
    started, release = threading.Event(), threading.Event()

    def work(items):
        groups.append(items)
        started.set()
        release.wait()
        return [Invalid("three") if item == 3 else -item for item in items]

    async def main():
        batcher = Batcher(inference, work)
        first = batcher.run(0, "shop")
        await asyncio.to_thread(started.wait)
        others = [batcher.run(item, "shop") for item in range(1, MOST_TOGETHER + 2)]
        others.pop(0).cancel()
        release.set()
        return await asyncio.gather(first, *others, return_exceptions=True)

    results = asyncio.run(main())
    inference.close()
    assert groups == [[0], list(range(1, MOST_TOGETHER + 1)), [MOST_TOGETHER + 1]]
    assert isinstance(results.pop(2), Invalid)
    assert results == [0, -2, *range(-4, -MOST_TOGETHER - 2, -1)]


def test_beyond_loopback_there_must_be_a_key(tmp_path):
    url = f"sqlite:///{tmp_path}/db"
    with new_service(url, host="0.0.0.0") as service:
        with pytest.raises(Invalid, match="INTENTLY_API_KEY"):
            service.keyring.check_host()
        with pytest.raises(Unauthorized):  # as after the last key is revoked
            service.keyring.identify(None)
    with new_service(url, host="0.0.0.0", api_key="secret") as service:
        service.keyring.check_host()


@pytest.mark.parametrize(("module", "heavy"), [("cli", "numpy"), ("cli", "sqlalchemy"), ("api.app", "torch")])
def test_imports_stay_light(module, heavy):
    code = f"import sys, intently.{module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
