"""More than a server can do: it refuses the excess, keeps its memory, and recovers."""

import asyncio
import resource
import socket
from contextlib import ExitStack, closing

import httpx
import pytest

from intently.api import bodies
from intently.api.admission import ARRIVING_BODIES, MAX_ADMITTED
from intently.api.app import create_app
from intently.process.resources import allow_many_connections
from intently.settings import MEGABYTE, Settings
from intently.store.database import Database
from tests.faults.load import Load, Tally, request
from tests.support.bank import BANK, PARAPHRASES
from tests.support.server import Server, assert_problem, eventually
from tests.support.training import LONG

SECONDS = 10 if LONG else 1


@pytest.fixture
def few_open_files():
    """The usual limit, for the servers that the test starts."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("batch", [1, 16] if LONG else [16])
def test_ten_times_the_sustainable_load(database_url, model_settings, few_open_files, batch):
    texts = [f"{text} {n}" for n in range(4) for text in PARAPHRASES][:batch]
    message = request("POST", "/classify/batch", {"texts": texts})
    settings = model_settings | ({} if LONG else {"max_waiting_texts": 256})

    async def run(server):
        with closing(Load(server)) as load, closing(Load(server)) as probe:
            calm = await load.steady(message, SECONDS / 3)
            memory = [server.memory_mb()]
            flood = asyncio.create_task(load.flood(message, SECONDS, 10 * calm.rate()))
            health = asyncio.create_task(probe.steady(request("GET", "/health"), SECONDS, 1, 0.05))
            while not flood.done():
                memory.append(server.memory_mb())
                await asyncio.sleep(0.1)
            return calm, await flood, await health, await load.steady(message, SECONDS / 3), memory

    with Server(database_url, log_level="warning", threads=2, **settings) as server:
        allow_many_connections()
        assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)[0] > 2048
        client = server.client("default")
        client.teach(BANK)
        before = client.classify_all(texts)
        server.cap_memory(512 * MEGABYTE)
        calm, flood, health, after, memory = asyncio.run(run(server))
        print(
            f"Batches of {batch}, a second: {calm.rate():.0f} sustained; {flood.rate():.0f} sent, "
            f"{flood.rate(200):.0f} answered and {flood.rate(429):.0f} refused; {after.rate():.0f} after. "
            f"Slowest answer {flood.slowest:.2f} s, slowest /health {health.slowest:.2f} s. "
            f"Memory {memory[0]:.0f} MB, at most {max(memory):.0f}."
        )
        assert flood.statuses.keys() == {200, 429}
        assert calm.statuses.keys() == health.statuses.keys() == after.statuses.keys() == {200}
        assert max(memory) < memory[0] + 200
        assert client.classify_all(texts) == before


def test_writes_that_pile_up_behind_a_lock_are_bounded_and_hold_up_no_reader(server, client):
    client.teach(BANK)
    client.timeout = 20  # less than a wait for one of the pool's connections
    tally, excess = Tally(), 10

    def read():
        eventually(lambda: tally.statuses[429] == excess)
        for path in ("/ready", "/info", "/metrics", "/classes", "/export"):
            assert client.get(path).status_code == 200
        assert client.classify(BANK["balance"][0])["label"] == "balance"  # its index is yet to be loaded

    async def run():
        message = request("POST", f"/examples?project={client.project}", {"label": None, "texts": ["hi"]})
        with closing(Load(server)) as load, closing(Database(server.database_url)) as database:
            with database.write() as connection:  # as a large import does
                connection.exec_driver_sql("UPDATE projects SET revision = revision")
                writes = asyncio.gather(*(load.send(message, tally) for _ in range(MAX_ADMITTED + excess)))
                await asyncio.to_thread(read)
            await writes

    asyncio.run(run())
    assert tally.statuses == {201: MAX_ADMITTED, 429: excess}
    assert client.classify("hi")["revision"] == 1 + MAX_ADMITTED


@pytest.mark.parametrize(
    ("path", "setting"), [("/import", "max_upload_bytes"), ("/classes", "max_body_bytes")]
)
def test_slow_uploads_block_no_other_body(server, client, path, setting):
    head = f"POST {path}?project={client.project} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    head += f"Content-Length: {Settings.model_fields[setting].default}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(2 * ARRIVING_BODIES):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            connection.sendall(head.encode())
            assert connection.recv(12) == b"HTTP/1.1 100"
            connection.sendall(b" " * 100_000)
        assert client.post(path, content='{"name": "b"}' + " " * 100_000).is_success


def test_one_projects_unfinished_bodies_are_bounded_and_leave_room_for_another(shared_server, backend):
    limit = 100_000
    server = shared_server(backend, max_body_bytes=limit)
    client, other = server.client(), server.client()
    head = f"POST /classes?project={client.project} HTTP/1.1\r\nHost: localhost\r\n"
    large = '{"name": "b"}' + " " * (limit // 2)
    client.teach({"a": ["pizza"]})
    with ExitStack() as stack:
        for _ in range(ARRIVING_BODIES):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            connection.sendall(f"{head}Content-Length: {limit}\r\n\r\n".encode() + b" " * (limit - 1))
        assert other.post("/classes", content=large).is_success
        eventually(lambda: client.put("/classes/b", content=large).status_code == 429)
        assert_problem(client.post("/classes", content=iter([large.encode()])), 429, "large bodies")
        assert client.classify("pizza")["label"] == "a"
    eventually(lambda: client.post("/classes", content=large.replace("b", "c")).is_success)


def test_a_large_body_that_stops_coming_gives_its_share_back(service, monkeypatch):
    monkeypatch.setattr(bodies, "SILENT_SECONDS", 0.01)
    app = create_app(service)
    headers = {"Content-Length": str(service.settings.max_body_bytes)}

    async def falls_silent():
        yield b"[" * service.settings.max_body_bytes
        await asyncio.Event().wait()

    async def run():
        async with (
            asyncio.timeout(60),
            app.router.lifespan_context(app),
            httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client,
        ):
            for _ in range(ARRIVING_BODIES + 1):
                response = await client.post("/classes", content=falls_silent(), headers=headers)
                assert_problem(response, 400, "stopped coming")

    asyncio.run(run())
