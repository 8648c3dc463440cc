import runpy

import pytest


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
    assert queues == ["on-call", "billing", "triage", "privacy"]
