import json
import socket

import pytest

from tests.support.server import assert_problem

BAD_TEXTS = [
    ("", "blank"),
    (" \t\n\u3000", "blank"),
    ("\u200b", "blank"),
    ("\u2060\ufe0f\u00ad\u3164\u2800\x07", "blank"),
    ("a\0b", "NUL"),
    ("a\ud83d", "surrogate"),
    ("x" * 100_001, "characters"),
    ("a" + "\u0301\u0316" * 100_000, "combining"),
]


def send(client, method, path, body):
    return client.request(method, path, content=json.dumps(body))


@pytest.mark.parametrize(("text", "cause"), BAD_TEXTS, ids=range(len(BAD_TEXTS)))
def test_bad_text_is_refused_wherever_text_goes(client, text, cause):
    example_id = client.teach({"a": ["x"]})["classes"][0]["examples"][0]["id"]
    requests = [
        ("POST", "/classify", {"text": text}),
        ("POST", "/classify", {"text": "fine", "candidates": [text]}),
        ("POST", "/classify/batch", {"texts": ["fine", text]}),
        ("POST", "/classes", {"name": text}),
        ("POST", "/classes", [{"name": "b", "examples": ["fine", text]}]),
        ("PUT", "/classes/a", {"examples": [text]}),
        ("PATCH", "/classes/a", {"name": text}),
        ("POST", "/examples", {"label": None, "texts": [text]}),
        ("POST", "/examples", {"label": text, "texts": ["fine"]}),
        ("PATCH", f"/examples/{example_id}", {"text": text}),
    ]
    if cause != "blank":
        requests += [(method, "/classes/a", {"description": text}) for method in ("PUT", "PATCH")]
    for request in requests:
        assert_problem(send(client, *request), 422, cause)
    assert client.get("/classes").headers["x-revision"] == "1"


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/classify", {"text": "a", "topk": 1}, "topk: there is no such field"),
        ("/classify", {"text": "a", "\ud800": 1}, "surrogate"),
        ("/classify", {}, "text: it is required"),
        ("/classify", {"text": 5}, "text"),
        ("/classify", ["a"], "JSON object"),
        ("/classify", {"text": "a", "top_k": 0}, "top_k"),
        ("/classify", {"text": "a", "threshold": 1.5}, "threshold"),
        ("/classify", {"text": "a", "retriever": "grep"}, "'faiss', 'bm25' or 'hybrid'"),
        ("/classify", {"text": "a", "candidates": []}, "candidates"),
        ("/classify/batch", {"texts": ["a"] * 257}, "256"),
        ("/classes", [], "empty"),
        ("/classes", {"name": ".."}, "another name"),
        ("/classes", {"name": "n" * 257}, "256"),
        ("/classes", {"name": "a", "examples": "one"}, "examples"),
        ("/classes", {"name": "a", "examples": [f"t{n}" for n in range(10_001)]}, "10,000"),
        ("/classes", {"name": "a", "metadata": {"k\0": 1}}, "NUL"),
        ("/classes", {"name": "a", "metadata": ["\udc00"]}, "surrogate"),
        ("/examples", {"texts": ["a"]}, "label: it is required"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_body_is_named_and_creates_nothing(client, path, body, cause):
    assert_problem(send(client, "POST", path, body), 422, cause)
    assert_problem(client.get("/classes"), 404)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "required"),
        (b'{"name": ', "not valid JSON"),
        (b'{"name": "caf\xe9"}', "UTF-8"),
        (b'{"name": "a", "threshold": NaN}', "NaN"),
        (b'{"name": "a", "metadata": 1e999}', "finite"),
        (b'{"name": "a", "metadata": ' + b"9" * 5000 + b"}", "JSON"),
        (b'{"name": "a", "metadata": ' + b"[" * 100 + b"]" * 100 + b"}", "nested"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_is_not_json_is_named(client, content, cause):
    assert_problem(client.post("/classes", content=content), 422, cause)


@pytest.mark.parametrize(
    ("method", "path", "params"),
    [
        ("GET", "/classes", {"limit": 1001}),
        ("GET", "/classes", {"offset": 10**30}),
        ("GET", "/classes", {"q": "\0"}),
        ("GET", "/classes", {"project": "a\n"}),
        ("GET", "/classes/%00", {}),
        ("PUT", "/classes/%2E%2E", {}),
        ("GET", "/examples", {"label": "\0"}),
        ("DELETE", f"/examples/{10**30}", {}),
        ("GET", "/projects/%00", {}),
    ],
)
def test_a_wrong_parameter_is_a_422(client, method, path, params):
    assert_problem(client.request(method, path, params=params, json={}), 422)


def test_a_wrong_route_is_a_problem_too(client):
    assert_problem(client.get("/nope"), 404, "/docs")
    response = client.delete("/classes")
    assert_problem(response, 405)
    assert response.headers["allow"] == "POST, GET"


def test_json_is_read_as_curl_and_notepad_send_it(bank):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    response = bank.post("/classify", content=b'\xef\xbb\xbf{"text": "I lost my card"}', headers=headers)
    assert response.json()["label"] == "card_lost"


@pytest.mark.parametrize(
    "rest",
    [b"Content-Length: 4194305\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n400001\r\n" + b" " * 0x400001],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(server, rest):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(b"POST /classes HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 413"
