import socket
import threading

import httpx
import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import Response

from intently.api.protocol import MAX_HEAD_BYTES, HttpProtocol

JAVAS_OFFER = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}


async def echo(scope, receive, send):
    await Response(scope["query_string"] + await Request(scope, receive).body())(scope, receive, send)


@pytest.fixture(scope="module")
def address():
    server = uvicorn.Server(uvicorn.Config(echo, http=HttpProtocol, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("headers", [{}, JAVAS_OFFER, JAVAS_OFFER | {"Connection": "Upgrade, close"}])
def test_a_body_arrives_whether_or_not_http_2_is_offered(address, headers):
    large = b"a" * 5 * MAX_HEAD_BYTES
    with httpx.Client(base_url="http://{}:{}".format(*address), headers=headers, trust_env=False) as client:
        for content, expected in [(b"", b""), (b"{}", b"{}"), (large, large), (iter([b"a", b"b"]), b"ab")]:
            assert client.post("/?q", content=content, timeout=60).content == b"q" + expected


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"GET /".ljust(MAX_HEAD_BYTES + 1, b"a"), b"exceed"),
        (b"GET / HTTP/1.1\r\nName: ".ljust(MAX_HEAD_BYTES + 1, b"a"), b"exceed"),
        (b"hello\r\n", b"not valid"),
    ],
    ids=["URL", "header", "not HTTP"],
)
def test_an_endless_or_broken_head_is_refused_before_it_ends(address, sent, words):
    with socket.create_connection(address, 60) as connection:
        connection.sendall(sent)
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 400") and words in answer
