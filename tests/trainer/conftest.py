import pytest

from tests.support.databases import run_sql


@pytest.fixture
def tiny_server(shared_server, backend, tiny, cache):
    """Shared. It has no trainer, and a switch that must encode more than 200 texts is a job."""
    return shared_server(backend, model=tiny, cache_dir=cache, activation_job_texts=200)


@pytest.fixture
def client(tiny_server):
    """For a new project, which goes with its jobs after the test."""
    with tiny_server.client() as client:
        yield client
        client.delete(f"/projects/{client.project}")
    run_sql(tiny_server.database_url, "DELETE FROM workers")  # a killed one counts as alive for its lease
