"""Requests made from the OpenAPI file, right and wrong, get no 500 and no answer outside its schemas."""

from collections import Counter
from pathlib import Path

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.tiny import tiny_task
from tests.support.training import LONG

OPENAPI = Path(__file__).parents[2] / "docs" / "openapi.json"
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
REQUESTS = 50 if LONG else 4  # for each route, of each kind


def things_that_exist(client):
    """A made-up name or id is nearly always a 404, so half of the requests take these, by path."""
    client.delete(f"/projects/{client.project}")
    created = client.teach(tiny_task(2))["classes"]
    client.ok("PATCH", f"/projects/{client.project}", {"log_queries": True})
    return {
        "/classes/": {"name": "food"},
        "/projects/": {"name": client.project},
        "/examples/": {"id": created[0]["examples"][0]["id"]},
        "/admin/jobs/": {"id": client.ok("POST", "/admin/retrain")["id"]},
        "/admin/models/": {"id": client.classify("zzz", threshold=1)["model"]},
    }


def try_route(operation, mode, client, session, statuses):
    existing = things_that_exist(client)

    @seed(0)
    @settings(
        max_examples=REQUESTS,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode), st.booleans())
    def send(case, made_up):
        if not made_up:
            case.query = {**(case.query or {}), "project": client.project}
            case.query.pop("if_revision", None)
            for start, parameters in existing.items():
                if operation.path.startswith(start):
                    case.path_parameters = parameters
        response = case.call(base_url=str(client.base_url), session=session)
        statuses[response.status_code] += 1
        case.validate_response(response, checks=CHECKS)

    send()


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(client):
    statuses = Counter()
    operations = [result.ok() for result in schemathesis.openapi.from_path(OPENAPI).get_all_operations()]
    with requests.Session() as session:
        session.trust_env = False
        for operation in operations:
            takes_input = operation.query or operation.path_parameters or operation.body
            for mode in list(schemathesis.GenerationMode)[: 2 if takes_input else 1]:
                try_route(operation, mode, client, session, statuses)
    print(f"{len(operations)} routes, {statuses.total()} requests: {dict(sorted(statuses.items()))}")
    assert {200, 201, 202, 204, 404, 422} <= statuses.keys()
