import re

import pytest

from intently.api.app import create_app
from tests.support.server import assert_problem

CHANGE_NOTHING = {"/evaluate", "/discover"}
WRITES = [
    (method, path, {one["name"] for one in operation.get("parameters", ())})
    for path, operations in create_app().openapi()["paths"].items()
    for method, operation in operations.items()
    if method != "get" and operation.get("x-scope") != "classify" and path not in CHANGE_NOTHING
]


def test_every_write_refuses_a_safeguard_that_it_would_ignore(bank):
    before = bank.get("/export", params={"format": "json"})
    for method, path, honoured in WRITES:
        own = bank.project if path.startswith("/projects") else "balance"
        url = re.sub(r"{\w+}", "1", path.replace("{name}", own))
        for name in {"dry_run", "if_revision", "if_revison", "dryRun", "dry-run", "dry"} - honoured:
            assert_problem(bank.request(method, url, params={name: "1"}), 422, repr(name), "ignored")
    after = bank.get("/export", params={"format": "json"})
    assert (after.content, after.headers["x-revision"]) == (before.content, before.headers["x-revision"])


def test_a_near_miss_is_told_the_right_name(bank):
    assert_problem(bank.delete("/classes/balance", params={"if_revison": 1}), 422, "mean if_revision")


@pytest.mark.parametrize("name", ["_", "utm_source", "run", "version", "trace_id"])
def test_other_unknown_parameters_are_ignored(bank, name):
    assert bank.delete("/classes/balance", params={name: "1"}).status_code == 204


def test_a_query_ignores_them_all(bank):
    assert bank.post("/classify", json={"text": "hi"}, params={"dry_run": True}).is_success
