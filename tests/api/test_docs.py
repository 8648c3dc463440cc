import re

import schemathesis


def test_the_docs_page_needs_nothing_from_elsewhere(client):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(addresses) == 3
    for address in addresses:
        assert address.startswith("docs/")
        assert client.get(f"/{address}").status_code == 200


def test_answers_and_errors_are_as_described(bank):
    description = schemathesis.openapi.from_dict(bank.ok("GET", "/openapi.json"))
    for method, path, body, status in [
        ("POST", "/classify", {"text": "my card"}, 200),
        ("POST", "/classify", {"text": "my card", "explain": True, "candidates": ["balance", "x"]}, 200),
        ("POST", "/classify", {"text": ""}, 422),
        ("POST", "/classify/batch", {"texts": ["a"]}, 200),
        ("POST", "/classes", {"name": "new", "examples": ["a"]}, 201),
        ("POST", "/classes", {"name": "new"}, 409),
        ("POST", "/examples", {"label": None, "texts": ["a"]}, 201),
        *(("GET", path, None, 200) for path in ("/classes", "/examples", "/projects", "/info", "/ready")),
    ]:
        response = bank.request(method, path, json=body)
        operation = description[path][method]
        described = description.raw_schema["paths"][path][method.lower()]["responses"][str(status)]
        assert response.status_code == status
        assert response.headers["content-type"] in described["content"]
        assert "X-Revision" not in described.get("headers", {}) or "X-Revision" in response.headers
        operation.validate_response(response)
