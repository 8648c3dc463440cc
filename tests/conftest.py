"""A test that takes a database runs on SQLite, and on PostgreSQL if INTENTLY_TEST_POSTGRES_URL is set."""

import os
import shutil
from contextlib import ExitStack

import pytest

# On macOS: this one process both trains and serves, which no process of the product does.
os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
pytest.register_assert_rewrite("tests.support")

from tests.support.bank import BANK  # noqa: E402
from tests.support.databases import BACKENDS, fresh_database  # noqa: E402
from tests.support.server import Server  # noqa: E402
from tests.support.training import LONG  # noqa: E402


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def database_url(backend, tmp_path):
    """An empty database of the test's own."""
    with fresh_database(backend, tmp_path) as url:
        yield url


@pytest.fixture
def service(database_url):
    """The service in this process, on an empty database."""
    from tests.support.services import new_service

    with new_service(database_url) as service:
        yield service


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Starts a server for a backend and settings the first time, and keeps it for the whole run."""
    servers = {}
    with ExitStack() as stack:

        def get(backend, **settings):
            key = (backend, *sorted(settings.items()))
            if key not in servers:
                url = stack.enter_context(fresh_database(backend, tmp_path_factory.mktemp("server")))
                servers[key] = stack.enter_context(Server(url, **settings))
            return servers[key]

        yield get


@pytest.fixture
def server(shared_server, backend):
    """Shared, with no key and default settings. Do not stop it, and keep to projects of your own."""
    return shared_server(backend)


@pytest.fixture
def client(server):
    """For a project that does not exist yet."""
    with server.client() as client:
        yield client


@pytest.fixture
def bank(client):
    """`client`, once its project holds BANK."""
    client.teach(BANK)
    return client


@pytest.fixture(scope="session")
def other_model(tmp_path_factory):
    """A model folder that is not built in."""
    from tests.support.services import copy_of_built_in_model

    return copy_of_built_in_model(tmp_path_factory.mktemp("models") / "other")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A model folder that retrains in moments, for `tiny_task`."""
    from intently_models.training.loop import Run
    from intently_models.training.recipe import train
    from tests.support.tiny import tiny_domain, tiny_encoder, tiny_recipe

    folder = tmp_path_factory.mktemp("tiny")
    train([tiny_domain()], folder, tiny_recipe(tiny_encoder(tmp_path_factory.mktemp("encoder"))), Run())
    return folder


@pytest.fixture(scope="session")
def variants(tiny, tmp_path_factory):
    """`tiny` under other names, and so with other ids and encodings."""
    from intently_models.artifact.folder import read_manifest, write_manifest

    folders = [shutil.copytree(tiny, tmp_path_factory.mktemp("variant") / "model") for _ in range(4)]
    for number, folder in enumerate(folders):
        write_manifest(folder, read_manifest(tiny).model_copy(update={"name": f"variant{number}"}))
    return folders


@pytest.fixture(scope="session")
def cache(tiny, variants, tmp_path_factory):
    """A `cache_dir` that holds them all, exported here, where PyTorch is loaded already."""
    from intently.trainer.check_model import export_and_try
    from intently_models.artifact.folder import MANIFEST
    from intently_models.runtime.prepared import encodings_key, write_receipt

    cache, exported = tmp_path_factory.mktemp("cache"), tmp_path_factory.mktemp("export") / "tiny"
    export_and_try(tiny, exported, None)
    for folder in (tiny, *variants):
        prepared = shutil.copytree(exported, cache / encodings_key(folder))
        shutil.copy(folder / MANIFEST, prepared)
        write_receipt(prepared, prepared.name)
    return cache


@pytest.fixture(scope="session")
def tiny_settings(tiny, cache):
    return {"model": str(tiny), "cache_dir": cache}


@pytest.fixture
def model_settings(request):
    """For the built-in model in a test's long form, and for the tiny one in its quick form."""
    return {} if LONG else request.getfixturevalue("tiny_settings")


@pytest.fixture
def store_models(tiny_settings, variants):
    """Gives a database models to switch between, and returns their ids, the default first."""

    from tests.support.services import new_service

    def store(database_url):
        with new_service(database_url, **tiny_settings) as service:
            return [service.models.default_id, *map(service.models.store, variants[:2])]

    return store
