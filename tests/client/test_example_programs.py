import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from intently_client import Client
from tests.support.server import environment, run_cli


@pytest.fixture
def run(server, monkeypatch, capsys):
    def output_of(module):
        monkeypatch.setenv("INTENTLY_URL", server.url)
        runpy.run_module(f"examples.{module}", run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_the_rasa_project_moves(run):
    output = run("rasa_move.move")
    assert "Imported 5 intents with 20 examples." in output
    assert "5 test examples: 100%" in output
    assert "three? -> book_table" in output and "1998 -> nlu_fallback" in output


def test_the_ticket_router_routes_and_learns(run):
    lines = run("ticket_router.router").splitlines()
    queues = [line.partition(" -> ")[2] for line in lines if " -> " in line]
    assert queues == ["on-call", "billing", "on-call", "billing", "triage", "privacy"]
    assert "holiday: automatic, so no ticket" in lines


def test_the_tool_router_asks_its_arbiter_only_in_doubt(run, server, monkeypatch):
    output = run("tool_router.router")
    assert "Imported 20 tools" in output
    chosen = dict(line.split(" -> ") for line in output.splitlines() if " -> " in line)
    assert chosen["will it rain in Lisbon tomorrow"] == chosen["and on Friday?"] == "get_weather"
    assert chosen["set a timer for ten minutes"] == "set_timer"
    assert chosen["how much is 40 euros in yen"] == "convert_currency"
    assert chosen["what is the capital of Peru"] == "None"
    from examples.tool_router import router

    messages = [{"role": "user", "content": "how much is 40 euros in yen"}]
    with Client(server.url, project="tools") as intently:
        for sure, tool in ((0, "convert_currency"), (1, "asked about convert_currency")):
            monkeypatch.setattr(router, "SURE", sure)
            assert router.choose_tool(intently, messages, lambda _, tools: f"asked about {tools[0]}") == tool


class LanguageModel(BaseHTTPRequestHandler):
    """A stand-in that takes the last option. Asked for the model `broken`, it invents a class."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.questions.append(question := json.loads(body["messages"][-1]["content"]))
        label = "invented" if body["model"] == "broken" else list(question["classes"])[-1]
        self.send_response(200 if self.path == "/v1/chat/completions" else 404)
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": {"content": json.dumps({"label": label})}}]}).encode()
        )


@pytest.fixture
def language_model():
    with HTTPServer(("127.0.0.1", 0), LanguageModel) as stand_in:
        stand_in.questions, stand_in.url = [], f"http://127.0.0.1:{stand_in.server_port}/v1"
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        yield stand_in
        stand_in.shutdown()


def test_a_language_model_gets_only_the_unsure_queries(run, server, language_model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", language_model.url)
    monkeypatch.setenv("OPENAI_MODEL", "stand-in")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    output, questions = run("llm_fallback.router"), language_model.questions
    assert "locked -> login_problem, by Intently" in output and "last night -> None, by Intently" in output
    assert 0 < len(questions) == output.count("by the language model")
    assert all(examples for question in questions for examples in question["classes"].values())
    from examples.llm_fallback.router import route

    with (
        Client(server.url, project="fallback") as intently,
        httpx.Client(base_url=language_model.url) as http,
    ):
        waiting = {query.text for query in intently.review_next()}
        assert waiting == {question["query"] for question in questions}
        assert route(intently, http, "broken", questions[0]["query"]) == (None, "nobody")
        assert intently.stats().feedback == len(waiting)


def test_a_bot_in_git_is_promoted_unless_it_got_worse(tmp_path):
    bot = shutil.copytree(Path(__file__).parents[2] / "examples" / "bot_in_git", tmp_path / "bot")
    url = f"sqlite:///{tmp_path}/intently.db"
    variables = environment(url) | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run_ci():
        return subprocess.run([bot / "ci.sh"], env=variables, capture_output=True, text=True)

    assert run_ci().returncode == 0
    examples = bot / "examples.csv"
    examples.write_text(examples.read_text() + "can you track my parcel,refund\n")
    failed = run_ci()
    assert (failed.returncode, "got worse: 'can you track my parcel'" in failed.stderr) == (3, True)
    assert "<failure" in (bot / "report.xml").read_text()
    live = run_cli(url, "export", "--project", "live").stdout
    assert "where is my order" in live and "track my parcel" not in live
