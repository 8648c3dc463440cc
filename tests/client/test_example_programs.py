import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


def test_the_tool_router_asks_its_arbiter_only_in_doubt(run):
    output = run("tool_router.router")
    assert "Imported 20 tools" in output
    assert "tomorrow -> get_weather\nset a timer for ten minutes -> set_timer" in output
    assert "the arbiter chooses among convert_currency" in output and "yen -> convert_currency" in output
    assert "_email\nwhat is the capital of Peru -> None" in output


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
