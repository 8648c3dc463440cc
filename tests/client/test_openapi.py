import json
from pathlib import Path

import schemathesis

from intently.api.app import create_app

COMMITTED = Path(__file__).parents[2] / "docs" / "openapi.json"


def test_the_committed_description_is_current():
    committed = json.loads(COMMITTED.read_bytes())
    assert committed == create_app().openapi(), "Run: python -m intently.api > docs/openapi.json"


def test_the_quality_routes_answer_as_described(bank):
    description = schemathesis.openapi.from_dict(bank.ok("GET", "/openapi.json"))
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    for method, path, body in [
        ("POST", "/import", [{"text": "I lost my debit card", "label": "balance"}]),
        ("POST", "/model/parse", {"text": "order a pizza"}),
        ("POST", "/evaluate", {}),
        ("GET", "/conflicts", None),
        ("GET", "/review", None),
    ]:
        response = bank.request(method, path, json=body)
        assert response.status_code == 200 and "X-Revision" in response.headers
        description[path][method].validate_response(response)
