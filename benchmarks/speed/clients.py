"""Many clients at once, on one core and on two. The clients run on the server's own cores."""

import selectors
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from benchmarks.harness import MAX_BATCH, Client, Server, pinned
from benchmarks.speed.setup import Result, Setup, Table, Target, p50, p99, stage_seconds, take_turns

CLIENTS = (1, 8, 64)
ROUNDS = 3
SECONDS = 1.0


def throughput(setup: Setup) -> Result:
    one, two = setup.cpus[:1], setup.cpus[:2]
    if len(two) < 2:
        raise SystemExit("The part `clients` needs two CPUs.")
    layouts = {"one core": (one, 1), "two cores": (two, 1), "two cores, `--workers 2`": (two, 2)}
    rates: dict[tuple[str, int], list[float]] = {}
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(setup.banking77(cpus, workers=workers))
            for name, (cpus, workers) in layouts.items()
        }
        for n_clients in (max(CLIENTS), *CLIENTS * ROUNDS):
            for name, server in servers.items():
                with pinned(layouts[name][0]):
                    rates.setdefault((name, n_clients), []).append(_rate(server, n_clients, setup.queries))
        beside = _beside_batches(servers["one core"], setup.queries)
    rate = {key: round(p50(values[-ROUNDS:])) for key, values in rates.items()}  # the first warmed up
    single, threads, workers = (rate[name, max(CLIENTS)] for name in layouts)
    return Result(
        [
            Table(
                "Queries a second",
                ["clients", *map(str, CLIENTS)],
                [[name, *(rate[name, n_clients] for n_clients in CLIENTS)] for name in layouts],
            ),
            Table(
                f"Single queries while another client sends batches of {MAX_BATCH}, one core",
                ["p50, ms", "p99, ms"],
                [[p50(beside), p99(beside)]],
            ),
        ],
        [
            Target("throughput on two cores over one", threads / single, at_least=1.6),
            Target("the same with `--workers 2`", workers / single, at_least=1.6),
        ],
    )


def on_postgres(setup: Setup) -> Result:
    """What a query asks of PostgreSQL: the project's revision, once for all that wait together."""
    if setup.postgres is None:
        return Result([])
    with setup.banking77(database_url=setup.postgres) as server, server.client() as client:
        try:
            rows: list[list[object]] = []
            for n_clients in CLIENTS:
                before = stage_seconds(client)["check"]
                rate = _rate(server, n_clients, setup.queries, ROUNDS * SECONDS)
                spent = (stage_seconds(client)["check"] - before) / (ROUNDS * SECONDS)
                rows.append([n_clients, round(rate), round(1e6 * spent / rate)])
        finally:
            client.call("DELETE", "/projects/default")
    return Result(
        [Table("On PostgreSQL, one core", ["clients", "queries a second", "check, µs a query"], rows)]
    )


def _rate(server: Server, n_clients: int, texts: Sequence[str], seconds: float = SECONDS) -> float:
    """Each client sends its next query as soon as it has its answer."""
    bodies = ({"text": text} for text in cycle(texts))
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        clients = [stack.enter_context(server.client()) for _ in range(n_clients)]
        answered, started = 0, time.perf_counter()
        for client in clients:
            selector.register(client.socket, selectors.EVENT_READ, client)
            client.send("POST", "/classify", next(bodies))
        while selector.get_map():
            for key, _ in selector.select():
                key.data.receive()
                answered += 1
                if time.perf_counter() < started + seconds:
                    key.data.send("POST", "/classify", next(bodies))
                else:
                    selector.unregister(key.fileobj)
        return answered / (time.perf_counter() - started)


def _beside_batches(server: Server, texts: list[str]) -> list[float]:
    done = threading.Event()

    def send_batches(client: Client) -> None:
        while not done.is_set():
            client.classify_all(texts[:MAX_BATCH])

    with server.client() as bulk, server.client() as client:
        thread = threading.Thread(target=send_batches, args=[bulk])
        thread.start()
        try:
            return take_turns({"single": client.classify}, texts[:200])["single"]
        finally:
            done.set()
            thread.join()
