"""INTENTLY_TEST_LONG=1 runs each of these tests in its long form, and `-s` shows its figures."""

import pytest

from tests.support.services import new_service


@pytest.fixture
def server(shared_server, backend, tiny_settings):
    return shared_server(backend, **tiny_settings)


@pytest.fixture
def service(database_url, tiny_settings):
    with new_service(database_url, **tiny_settings) as service:
        yield service
