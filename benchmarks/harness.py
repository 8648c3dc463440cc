"""What the benchmarks share: a real server, a light client, the data's rows, and Markdown tables."""

import json
import os
import platform
import socket
import subprocess
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

import httptools
import psutil

MAX_BATCH = 256
CLASSES_PER_WRITE = 1000
# The prepared models are shared with the user's own server. No other setting comes from the shell.
_INHERITED = ("INTENTLY_CACHE_DIR", "INTENTLY_ENCODER_DIR")


class Row(NamedTuple):
    text: str
    label: str | None  # none is out of scope


def read_rows(data: Path, name: str, split: str) -> list[Row]:
    """For one, `read_rows(data, "banking77", "train_5")`."""
    with (data / "benchmarks" / name / f"{split}.jsonl").open(encoding="utf-8") as lines:
        # banking50 has a few empty rows, which no server would be asked.
        return [Row(row["text"], row["label"]) for row in map(json.loads, lines) if row["text"]]


def by_class(rows: Iterable[Row]) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for text, label in rows:
        if label is not None:
            classes.setdefault(label, []).append(text)
    return classes


class Client:
    """One kept-alive connection, for one project. A general HTTP library would take a third of a query."""

    def __init__(self, port: int, project: str = "default") -> None:
        self.project = project
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._parser = httptools.HttpResponseParser(self)
        self._parts: list[bytes] = []
        self._complete = False

    def call(self, method: str, path: str, body: object = None, **params: object) -> Any:
        """The JSON of an answer, or its text if it is no JSON. Anything but a success raises."""
        self.send(method, path, body, **params)
        return self.receive()

    def send(self, method: str, path: str, body: object = None, **params: object) -> None:
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        query = f"project={self.project}&{urlencode(params)}" if params else f"project={self.project}"
        head = (
            f"{method} {path}?{query} HTTP/1.1\r\nHost: localhost\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        self.socket.sendall(head.encode() + content)

    def receive(self) -> Any:
        self._parts, self._complete = [], False
        while not self._complete:
            if not (received := self.socket.recv(1 << 16)):
                raise ConnectionError("The server closed the connection.")
            self._parser.feed_data(received)
        content = b"".join(self._parts).decode()
        if (status := self._parser.get_status_code()) >= 300:
            raise RuntimeError(f"The server answered {status}: {content}")
        try:
            return json.loads(content)
        except ValueError:
            return content

    def teach(self, classes: Mapping[str, Sequence[str]]) -> None:
        drafts = [{"name": name, "examples": texts} for name, texts in classes.items()]
        for start in range(0, len(drafts), CLASSES_PER_WRITE):
            self.call("POST", "/classes", drafts[start : start + CLASSES_PER_WRITE])

    def classify(self, text: str, **options: object) -> Any:
        return self.call("POST", "/classify", {"text": text, **options})

    def classify_all(self, texts: Sequence[str], **options: object) -> list[Any]:
        batches = (texts[start : start + MAX_BATCH] for start in range(0, len(texts), MAX_BATCH))
        answers = (self.call("POST", "/classify/batch", {"texts": batch, **options}) for batch in batches)
        return [result for answer in answers for result in answer["results"]]

    def on_body(self, part: bytes) -> None:
        self._parts.append(part)

    def on_message_complete(self) -> None:
        self._complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    start_seconds: float  # from the command to the first 200 of /ready

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self, project: str = "default") -> Client:
        return Client(self.port, project)

    def megabytes(self) -> float:
        """Resident, with the workers."""
        return sum(one.memory_info().rss for one in [self.process, *self.process.children(True)]) / 1e6


@contextmanager
def serving(
    model: str | Path = "fast", cpus: Collection[int] | None = None, trainer: bool = False, **settings: object
) -> Iterator[Server]:
    """`intently serve`, on a scratch database unless `database_url` is among the settings."""
    with TemporaryDirectory(prefix="intently-benchmark-") as scratch:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        settings = {"database_url": f"sqlite:///{scratch}/intently.db", "model": model, **settings}
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith("INTENTLY_") or k in _INHERITED
        }
        environment |= {f"INTENTLY_{name.upper()}": str(value) for name, value in settings.items()}
        environment["INTENTLY_NO_TRAINER"] = str(not trainer)
        log, started = Path(scratch) / "server.log", time.perf_counter()
        with log.open("wb") as output, pinned(cpus):
            command = [sys.executable, "-m", "intently", "serve", "--port", str(port)]
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            while not _is_ready(port):
                if process.poll() is not None:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Server(port, psutil.Process(process.pid), time.perf_counter() - started)
        finally:
            process.terminate()
            process.wait()


def _is_ready(port: int) -> bool:
    with suppress(ConnectionError, RuntimeError), Client(port) as client:
        return bool(client.call("GET", "/ready"))
    return False


@contextmanager
def pinned(cpus: Collection[int] | None) -> Iterator[None]:
    """Keep this thread, and the threads and processes that it starts, to these CPUs. Linux only."""
    if cpus is None:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def hardware(*packages: str) -> str:
    """One line on the machine, with these packages' versions."""
    facts: dict[str, str] = {}
    with suppress(OSError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        facts = {name.strip(): value.strip() for name, _, value in lines}
    processor = facts.get("model name") or platform.processor() or platform.machine()
    vnni = " with VNNI" if "vnni" in facts.get("flags", "") else ""
    software = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in packages)]
    return (
        f"{processor}{vnni}, {os.cpu_count()} CPUs, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}; {', '.join(software)}"
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.{digits}f}"
        return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
