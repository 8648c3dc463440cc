import asyncio
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from intently_client import AsyncClient, Client, IntentlyError
from tests.support.bank import PARAPHRASES


@pytest.fixture
def typed(server, bank):
    with Client(server.url, project=bank.project) as client:
        yield client


def test_classes_examples_and_queries(typed):
    name = "faq/a b?#%.é"
    created = typed.put_class(name, ["where do I park"], metadata={"queue": 1})
    [added] = typed.add_examples(name, ["is there a car park"])
    assert typed.get_class(name).examples[1].id == added.id
    answer = typed.classify("where do I park", top_k=2)
    assert (answer.label, answer.metadata, len(answer.ranking)) == (name, {"queue": 1}, 2)
    typed.delete_example(added.id)
    assert typed.get_class(name) == created
    typed.delete_class(name)
    with pytest.raises(IntentlyError, match="404: This project has no class"):
        typed.get_class(name)
    with pytest.raises(TypeError, match="list of texts"):
        typed.add_examples("balance", "one text")


def test_a_long_list_goes_in_batches(typed):
    answers = typed.classify_batch(list(PARAPHRASES) * 65)
    assert [answer.label for answer in answers] == list(PARAPHRASES.values()) * 65


def test_files_and_evaluation(typed):
    assert typed.import_file(b"text,label\nhello,greet\n", mode="replace", dry_run=True).removed == 20
    assert typed.import_file(typed.export("csv"), format="csv").added == 0
    assert typed.evaluate(PARAPHRASES.items()).accuracy == 1
    assert typed.evaluate(folds=2).examples == 20


def test_the_asynchronous_client_gets_the_same_answers(server, bank, typed):
    async def ask():
        async with AsyncClient(server.url, project=bank.project) as client:
            return [await client.classify("my card"), *await client.classify_batch(["my money"])]

    for one, other in zip(asyncio.run(ask()), typed.classify_batch(["my card", "my money"]), strict=True):
        assert one.id != other.id
        assert one.model_dump(exclude={"id"}) == other.model_dump(exclude={"id"})


def test_it_asks_again_when_told_to_and_then_gives_up():
    keys = []

    class BusyProxy(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["Authorization"])
            self.send_response(503)
            self.send_header("Retry-After", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), BusyProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        client = Client(f"http://127.0.0.1:{proxy.server_port}", key="secret")
        with client, pytest.raises(IntentlyError, match="503: Service Unavailable"):
            client.get_class("a")
        proxy.shutdown()
    assert keys == ["Bearer secret"] * 3


def test_it_loads_nothing_of_the_server():
    check = "import sys, intently_client; sys.exit(bool({'intently', 'numpy', 'fastapi'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
