"""One project misbehaves while another classifies; and what writes and the inbox cost as a project grows."""

import argparse
import json
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median, quantiles
from threading import Event

from benchmarks.harness import Client, Row, Server, by_class, hardware, markdown_table, read_rows, serving
from intently.store.database import Database

QUERIES = 500
PAUSE_SECONDS = 0.005
WRITERS = 12

Table = Iterator[Sequence[object]]
Misuse = Callable[
    [Server, list[Row], Event], int
]  # it runs until the event, and says how many examples it added


def large_metadata(server: Server, rows: list[Row], stop: Event) -> int:
    with server.client("noisy") as client:
        client.call("PUT", "/classes/large", {"description": "the large one", "metadata": "x" * 1_000_000})
    body = json.dumps({"texts": ["the large one"] * 256}).encode()
    head = "POST /classify/batch?project=noisy HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    while not stop.is_set():
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(head.encode() + body)
            while connection.recv(1 << 20):
                pass
    return 0


def abandoned_analyses(server: Server, rows: list[Row], stop: Event) -> int:
    examples = json.dumps({"examples": [row._asdict() for row in rows[:3000]]}).encode()
    while not stop.is_set():
        with server.client("noisy") as one, server.client("noisy") as other:
            one.send("POST", "/evaluate", examples)
            other.send("GET", "/conflicts")
            stop.wait(1)
    return 0


def many_writers(server: Server, rows: list[Row], stop: Event) -> int:
    numbers = count()

    def write(_: int) -> int:
        with server.client("noisy") as client:
            added = 0
            while not stop.is_set():
                texts = [f"{rows[number % len(rows)].text} {number}" for number in islice(numbers, 5)]
                added += client.call("POST", "/examples", {"label": None, "texts": texts})["added"]
            return added

    with ThreadPoolExecutor(WRITERS) as pool:
        return sum(pool.map(write, range(WRITERS)))


def slow_uploads(server: Server, rows: list[Row], stop: Event) -> int:
    head = b"POST /import?project=noisy HTTP/1.1\r\nHost: localhost\r\nContent-Length: 40000000\r\n\r\n"
    with ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(8)
        ]
        for connection in connections:
            connection.sendall(head + b" " * 50_000)
        while not stop.wait(0.1):
            for connection in connections:
                connection.sendall(b" ")
    return 0


def long_mail(server: Server, rows: list[Row], stop: Event) -> int:
    mail = ". ".join(row.text for row in rows)[:100_000]
    with server.client("noisy") as client:
        while not stop.is_set():
            client.classify(mail)
    return 0


def runs_of_punctuation(server: Server, rows: list[Row], stop: Event) -> int:
    with server.client("noisy") as client:
        while not stop.is_set():
            client.classify("help " + ".!?" * 33_000 + "x")
    return 0


def batches_of_mails(server: Server, rows: list[Row], stop: Event) -> int:
    mails = [". ".join(row.text for row in rows[start : start + 40])[:1000] for start in range(256)]

    def send(_: int) -> None:
        with server.client("noisy") as client:
            while not stop.is_set():
                if _is_refused(partial(client.call, "POST", "/classify/batch", {"texts": mails})):
                    stop.wait(1)  # as its Retry-After asks

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(8)))
    return 0


def digits_to_mask(server: Server, rows: list[Row], stop: Event) -> int:
    random = Random(0)
    text = " ".join(str(random.randrange(10, 100)) for _ in range(33_000))
    with server.client("noisy") as client:
        client.call("PATCH", "/projects/noisy", {"log_queries": True, "log_sample": 1})
        while not stop.is_set():
            client.classify(text)
            client.call("GET", "/queries", limit=0)
        client.call("PATCH", "/projects/noisy", {"log_queries": False})
        client.call("DELETE", "/queries")
    return 0


def erasures_during_a_read(server: Server, rows: list[Row], stop: Event) -> int:
    url = server.process.environ()["INTENTLY_DATABASE_URL"]
    with closing(Database(url)) as database, server.client("noisy") as client:
        while not stop.is_set():
            with database.read() as connection:  # as a backup does
                connection.exec_driver_sql("SELECT count(*) FROM projects").all()
                client.call("POST", "/erase", {"containing": "Ada Lovelace"})
            stop.wait(1)
    return 0


def _milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)


def _is_refused(call: Callable[[], object]) -> bool:
    try:
        call()
    except RuntimeError as error:
        if "answered 429" not in str(error):
            raise
        return True
    return False


def _latencies(request: Callable[[str], object], texts: Sequence[str]) -> tuple[float, float, int]:
    """The p50, the p99, and how many got a 429."""
    times, refused = [], 0
    for text in texts:
        started = time.perf_counter()
        refused += _is_refused(partial(request, text))
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(PAUSE_SECONDS)
    return median(times), quantiles(times, n=100)[98], refused


def misuse(server: Server, data: Path) -> Table:
    yield [
        "one project",
        "while another has",
        "p50, ms",
        "p99, ms",
        "p99 over the quiet one",
        "429s",
        "writes lost",
    ]
    rows, classes = read_rows(data, "banking77", "train"), by_class(read_rows(data, "banking77", "train_5"))
    texts = [row.text for row in read_rows(data, "banking77", "valid")][::3][:QUERIES]
    with server.client("quiet") as client, ThreadPoolExecutor(1) as pool:
        client.teach(classes)
        with server.client("noisy") as noisy:
            noisy.teach(classes)
        client.classify_all(texts)
        on_queries = [large_metadata, abandoned_analyses, slow_uploads, long_mail, runs_of_punctuation]
        cases: dict[str, tuple[Callable[[str], object], list[Misuse]]] = {
            "classifies": (client.classify, [*on_queries, batches_of_mails, digits_to_mask, many_writers]),
            "lists its queries": (lambda _: client.call("GET", "/queries"), [digits_to_mask]),
            "writes": (
                lambda text: client.call("PUT", "/classes/changing", {"examples": [text]}),
                [erasures_during_a_read],
            ),
        }
        added = 0
        for activity, (request, kinds) in cases.items():
            usual, quiet, refused = _latencies(request, texts)
            yield [activity, "nothing to do", usual, quiet, 1.0, refused, 0]
            for kind in kinds:
                stop = Event()
                task = pool.submit(kind, server, rows, stop)
                time.sleep(0.5)
                middle, slow, refused = _latencies(request, texts)
                stop.set()
                added += task.result()
                with server.client("noisy") as noisy:
                    lost = added - noisy.call("GET", "/examples", out_of_scope="true", limit=0)["total"]
                yield [activity, kind.__name__.replace("_", " "), middle, slow, slow / quiet, refused, lost]


def growth(server: Server, data: Path) -> Table:
    yield ["ms", "small", "ten times as large", "ratio"]
    texts = list(dict.fromkeys(row.text for row in read_rows(data, "clinc150", "train")))
    costs: dict[str, list[float]] = {}
    for size in (1000, 10_000):
        with server.client(f"size-{size}") as client:
            client.teach(
                {f"class_{number}": [] for number in range(size - 1)} | {"large": texts[: size // 2]}
            )
            client.classify(texts[0])
            new = iter(texts[-60:])

            def add(client: Client = client, new: Iterator[str] = new) -> None:
                client.call("POST", "/examples", {"label": "large", "texts": [next(new)]})

            def add_and_ask(client: Client = client, add: Callable[[], None] = add) -> None:
                add()
                client.classify(texts[0])

            calls: dict[str, Callable[[], None]] = {
                "adding an example": add,
                "adding one, and the next query": add_and_ask,
            }
            for title, call in calls.items():
                costs.setdefault(title, []).append(median(_milliseconds(call) for _ in range(25)))
        with server.client(f"inbox-{size}") as client:
            client.call("POST", "/queries", {"texts": texts[:: len(texts) // size][:size]})
            review = partial(client.call, "GET", "/review", limit=20)
            client.call("GET", "/review", q="my")  # the first imports SciPy
            for title in ("the first page of `/review`", "a further page"):
                costs.setdefault(title, []).append(_milliseconds(review))
    for title, (small, large) in costs.items():
        yield [title, small, large, large / small]


def history(server: Server, data: Path) -> Table:
    yield ["ms", "with no history", "with history", "ratio"]
    rows = read_rows(data, "clinc150", "train")
    with server.client("no-history") as without, server.client("history") as client:
        without.call("PATCH", "/projects/no-history", {"history_days": 0})
        times = [
            [
                _milliseconds(partial(one.call, "POST", "/examples", {"label": None, "texts": [row.text]}))
                for one in (without, client)
            ]
            for row in rows[-200:]
        ]
        plain, kept = map(median, zip(*times, strict=True))
        yield ["adding an example", plain, kept, kept / plain]
        body = [row._asdict() for row in rows[:10_000]]
        plain, kept = (_milliseconds(partial(one.call, "POST", "/import", body)) for one in (without, client))
        yield ["importing 10,000", plain, kept, kept / plain]
        yield [
            "reverting that",
            None,
            _milliseconds(partial(client.call, "POST", "/revert", {"to": len(times)}, limit=0)),
            None,
        ]


PARTS: dict[str, Callable[[Server, Path], Table]] = {
    part.__name__: part for part in (misuse, growth, history)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--database-url", help="an empty database; by default a scratch SQLite file")
    args = parser.parse_args()
    print(hardware("onnxruntime"))
    with serving(**{"database_url": args.database_url} if args.database_url else {}) as server:
        for name in args.parts:
            header, *rows = PARTS[name](server, args.data)
            print(f"\n{markdown_table(list(map(str, header)), rows)}", flush=True)


if __name__ == "__main__":
    main()
