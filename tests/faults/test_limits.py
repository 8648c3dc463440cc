"""Every limit, at its default, on a real server whose memory is capped.

The long form adds the cases that must be read up to a count. `-s` shows each refusal's CPU time.
"""

import socket
from contextlib import contextmanager
from random import Random

import pytest

from intently.settings import MEGABYTE, Settings
from tests.formats.files import unzipped, workbook, zipped
from tests.support.server import Server, assert_problem
from tests.support.training import LONG

ROOM = 512 * MEGABYTE  # beyond what the server has mapped when it starts
UPLOAD = 49 * MEGABYTE
BODY = 4 * MEGABYTE - 100
ROW = b'{"text": "%d", "label": "%d"}\n'


def filled(head, unit, tail=b"", size=UPLOAD):
    return head + unit * (size // len(unit)) + tail


def numbered(head, unit, tail, count):
    return head + b"".join(unit.replace(b"#", b"%d" % number) for number in range(count)) + tail


def rows(count, classes):
    return b"".join(ROW % (number, number % classes) for number in range(count))


def undeclared(megabytes):
    """With no Content-Length."""
    return (b" " * MEGABYTE for _ in range(megabytes))


def expanding_yaml():
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 30))
    return f"l0: &l0 [ha]\n{levels}nlu: *l29\n"


def sheet_with(xml):
    """Noise keeps it under the limit on how far a file may expand."""
    files, name = unzipped(workbook(Data=[["text", "label"]])), "xl/worksheets/sheet1.xml"
    noise = b"<!--%s-->" % Random(0).randbytes(len(xml) // 150).hex().encode()
    return zipped(files | {name: files[name].replace(b"</sheetData>", xml + noise + b"</sheetData>")})


# Each is a route, the body, the status and words of the refusal.
AT_ONCE = {
    "a long text": ("/classify", lambda: filled(b'{"text": "', b"a ", b'"}', BODY), 422, "100,000"),
    "long texts together": (
        "/classify/batch",
        lambda: numbered(b'{"texts": [', b'"#%s",' % (b" a" * 49_000), b'"a"]}', 40),
        422,
        "2,560,000",
    ),
    "a large batch": ("/classify/batch", lambda: filled(b'{"texts": [', b'"a",', b'"a"]}', BODY), 422, "256"),
    "unknown fields": ("/classify", lambda: numbered(b"{", b'"#":0,', b'"text":"a"}', 380_000), 422, "field"),
    "a large body": ("/classes", lambda: b" " * 5 * MEGABYTE, 413, "MAX_BODY_BYTES"),
    "a large body, undeclared": ("/classes", lambda: undeclared(5), 413, "MAX_BODY_BYTES"),
    "a large file": ("/import", lambda: b" " * 51 * MEGABYTE, 413, "MAX_UPLOAD_BYTES"),
    "a large file, undeclared": ("/import", lambda: undeclared(51), 413, "MAX_UPLOAD_BYTES"),
    "a deep body": ("/classes", lambda: b"[" * BODY, 422, "nested"),
    "deep JSON": ("/import", lambda: b"[" * MEGABYTE, 422, "nested"),
    "deep YAML": ("/import", lambda: filled(b"nlu: ", b"["), 422, "nest"),
    "NaN in a body": ("/classes", lambda: filled(b"[", b"{},", b"NaN]", BODY), 422, "NaN"),
    "NaN in a file": ("/import", lambda: rows(20_000, 10) + b'{"text": NaN}', 422, "NaN"),
    "a body that is not UTF-8": ("/classes", lambda: filled(b'"', b"a", b'\xe9"', BODY), 422, "UTF-8"),
    "a file that is not UTF-8": ("/import", lambda: filled(b"text,label\n", b"a,b\n", b"\xe9"), 422, "UTF-8"),
    "a ZIP that expands": ("/import", lambda: zipped({"a.csv": b"a" * 20 * MEGABYTE}), 413, "expands"),
    "YAML that expands": ("/import", expanding_yaml, 413, "expand"),
    "one long row": ("/import", lambda: filled(b"", b"ab,"), 422, "1,000,000 characters"),
    "wide rows": ("/import", lambda: filled(b"", b"ab," * 16_000 + b"\n"), 422, "columns"),
    "a workbook of one row": (
        "/import",
        lambda: sheet_with(b"<row>" + b"<c/>" * 2_000_000 + b"</row>"),
        422,
        "no examples",
    ),
    "too many classes": (
        "/classes",
        lambda: numbered(b"[", b'{"name":"#"},', b'{"name":"a"}]', 230_000),
        422,
        "100,000",
    ),
    "too many examples": (
        "/classes",
        lambda: numbered(b'{"name": "a", "examples": [', b'"#",', b'"a"]}', 470_000),
        422,
        "10,000",
    ),
    "too many examples in a file's class": ("/import", lambda: rows(100_000, 1), 422, "10,000"),
}
# These are refused where a count is passed, which takes about as long as reading the largest good file.
BY_COUNTING = {
    "a ZIP that is too large": ("/import", lambda: zipped({"a.csv": b"a" * 201 * MEGABYTE}), 413, "200 MB"),
    "too many rows": ("/import", lambda: rows(600_000, 1000), 422, "line 200001"),
    "too many classes in a file": ("/import", lambda: rows(600_000, 600_000), 422, "line 100001"),
    "one class again and again": ("/import", lambda: b'{"name": "a"}\n' * 1_990_000, 422, "entries"),
    "JSON keys": ("/import", lambda: numbered(b"{", b'"#":0,', b'"a":0}', 1_990_000), 422, "no known format"),
    "JSON lists": ("/import", lambda: b"[]" * 1_990_000, 422, "lists"),
    "nested JSON lists": ("/import", lambda: b'{"a":[' + b"[[[[]]]]," * 390_000 + b"0]}", 422, "no known"),
    "YAML values": ("/import", lambda: filled(b"nlu: [", b"a,", b"]"), 422, "YAML values"),
    "YAML lines": (
        "/import",
        lambda: b"nlu:\n- intent: a\n  examples: |\n" + b"    - a\n" * 1_990_000,
        422,
        "200,000",
    ),
    "blank rows": ("/import", lambda: b"text,label\n" + b" , \n" * 1_990_000, 422, "no examples"),
    "quoted rows": ("/import", lambda: b"text\tlabel\n" + b'"a"\tb\n' * 1_990_000, 422, "200,000"),
    "many files": ("/import", lambda: zipped({f"{n}.csv": "a" for n in range(99_000)}), 422, "data files"),
}
CASES = AT_ONCE | BY_COUNTING if LONG else AT_ONCE


@pytest.fixture(scope="module")
def capped(tmp_path_factory, tiny_settings):
    url = f"sqlite:///{tmp_path_factory.mktemp('capped')}/db"
    with Server(url, threads=2, **tiny_settings) as server:
        server.cap_memory(ROOM)
        yield server


@contextmanager
def reporting_cpu_time(server, name):
    before = server.cpu_seconds()
    yield
    print(f"{name}: {server.cpu_seconds() - before:.2f} s")


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused(capped, name):
    path, body, status, words = CASES[name]
    client, content = capped.client(), body()
    with reporting_cpu_time(capped, name):
        assert_problem(client.post(path, content=content), status, words)
    assert_problem(client.get("/classes"), 404)


@pytest.mark.parametrize(
    ("path", "setting"),
    [("/classes", "max_body_bytes"), ("/import", "max_upload_bytes"), ("/admin/models", "max_model_bytes")],
)
def test_a_declared_length_past_the_limit_is_refused_before_the_body_is_sent(capped, path, setting):
    length = Settings.model_fields[setting].default + 1
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", capped.port), 30) as connection:
        connection.sendall(head.encode())
        answer = connection.makefile("rb").read().decode()
    assert answer.startswith("HTTP/1.1 413") and setting.upper() in answer


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("multipart/form-data", b"a"),
        ("multipart/form-data; boundary=b", b"no boundary here"),
        ("multipart/form-data; boundary=b", b"--b\r\nno header\r\n\r\n--b--"),
        ("multipart/form-data; boundary=b", b"--b\r\n" + b"a: b\r\n" * 1_000_000),
        ("multipart/form-data; boundary=b", b"\r\n" * 10_000_000),
        (
            "multipart/form-data; boundary=b; charset=nope",
            b'--b\r\nContent-Disposition: form-data; name="\xff"\r\n\r\n\xff\r\n--b--',
        ),
        (
            "multipart/form-data; boundary=b",
            b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n' + b"\r\n--" * 5_000_000,
        ),
    ],
    ids=range(7),
)
def test_a_broken_form_is_refused(capped, content_type, content):
    with reporting_cpu_time(capped, "a broken form"):
        response = capped.client().post("/import", content=content, headers={"Content-Type": content_type})
    assert response.status_code in (400, 422), response.text
