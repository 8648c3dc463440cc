from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from intently.store import jobs
from intently.store.migrate import open_database
from tests.support.databases import BACKENDS
from tests.support.server import eventually

DEFAULT_PROJECT_ID = 1


@pytest.fixture
def database(database_url):
    """With one queued job."""
    with closing(open_database(database_url)) as database:
        do(database, jobs.add, DEFAULT_PROJECT_ID, "retrain", replaces_id="old")
        yield database


def do(database, action, *arguments, **values):
    with database.write() as connection:
        return action(connection, *arguments, **values)


def test_of_workers_that_ask_together_one_gets_the_job(database):
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: do(database, jobs.claim, 60, 3), range(6)))
    assert [job.attempts for job in claims if job] == [1]


def test_the_database_itself_allows_a_project_one_live_job(database):
    with pytest.raises(sa.exc.IntegrityError):
        do(database, jobs.add, DEFAULT_PROJECT_ID, "activate", replaces_id="old")


def test_a_lease_that_ran_out_is_neither_renewed_nor_honoured_after_another_claim(database):
    first = do(database, jobs.claim, 0, 3)
    with pytest.raises(jobs.LeaseLost):
        do(database, jobs.renew, first, 60)
    second = do(database, jobs.claim, 60, 3)
    with pytest.raises(jobs.LeaseLost):
        do(database, jobs.hold, first.id, first.token, model_id="late")
    assert do(database, jobs.hold, second.id, second.token).model_id is None


def test_a_lease_is_counted_in_seconds(database):
    do(database, jobs.claim, 0.3, 3)
    second = eventually(lambda: do(database, jobs.claim, 60, 3))
    assert second.attempts == 2
    assert do(database, jobs.claim, 60, 3) is None


def test_a_cancelled_job_takes_no_more_writes(database):
    job = do(database, jobs.claim, 60, 3)
    do(database, jobs.cancel, job.id)
    with pytest.raises(jobs.LeaseLost):
        do(database, jobs.hold, job.id, job.token, **jobs.ending("succeeded"))
    assert do(database, jobs.count_by_status) == dict(queued=0, running=0, succeeded=0, failed=0, cancelled=1)  # noqa: C408


def test_attempts_are_bounded_but_a_worker_that_stops_politely_uses_none(database):
    for _ in range(3):
        do(database, jobs.release, do(database, jobs.claim, 60, 2), None)
    assert [do(database, jobs.claim, 0, 2).attempts for _ in range(2)] == [1, 2]
    assert do(database, jobs.claim, 0, 2) is None
    job = do(database, jobs.get, DEFAULT_PROJECT_ID, 1)
    assert job.status == "failed"
    assert "stopped answering" in job.error


def test_a_worker_is_alive_for_as_long_as_it_says(database):
    for name, seconds in [("gone", 0), ("here", 60), ("here", 60)]:
        do(database, jobs.announce, name, seconds)
    assert do(database, jobs.count_workers) == 1


@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_a_worker_that_freezes_inside_a_transaction_loses_its_locks(database, database_url):
    jobs.limit_pauses(database, 0.3)
    with closing(open_database(database_url)) as other, database.engine.connect() as frozen:
        assert jobs.claim(frozen, 60, 3)
        assert eventually(lambda: do(other, jobs.claim, 60, 3)).attempts == 1
        frozen.invalidate()
