"""`intently evaluate` as a check in CI: each of its floors can fail."""

import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from intently.cli import app
from tests.support.bank import BANK, PARAPHRASES
from tests.support.services import new_service, store


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Against a project that lost its class `balance` at revision 2, and one that has it."""
    url = f"sqlite:///{tmp_path}/intently.db"
    with new_service(url) as service:
        for project in ("default", "live"):
            store(service, BANK, project=project)
        store(service, {name: texts for name, texts in BANK.items() if name != "balance"}, mode="replace")
    (tmp_path / "test.csv").write_text(
        "text,label\n" + "".join(f"{t},{label}\n" for t, label in PARAPHRASES.items())
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INTENTLY_DATABASE_URL", url)
    return lambda *flags: CliRunner().invoke(app, ["evaluate", *flags])


@pytest.mark.parametrize("floor", ["--min-coverage", "--min-precision", "--min-class-recall"])
def test_a_project_that_refuses_everything_fails(evaluate, floor):
    flags = ("test.csv", "--project", "live", floor, "0.9")
    assert evaluate(*flags).exit_code == 0
    assert evaluate(*flags, "--threshold", "1").exit_code == 3


def test_a_test_label_that_is_no_class_fails_any_floor(evaluate):
    assert evaluate("test.csv").exit_code == 0
    result = evaluate("test.csv", "--min-accuracy", "0.1")
    assert (result.exit_code, "'balance' is no class" in result.stderr) == (3, True)


@pytest.mark.parametrize("baseline", ["1", "live", "earlier.json"])
def test_each_query_that_got_worse_is_listed(evaluate, tmp_path, baseline):
    (tmp_path / "earlier.json").write_text(evaluate("test.csv", "--project", "live", "--json").stdout)
    result = evaluate("test.csv", "--baseline", baseline, "--json", "--junit", "report.xml")
    assert result.exit_code == 3
    assert [one["text"] for one in json.loads(result.stdout)["worse"]] == [
        "tell me my account balance please"
    ]
    failed = ElementTree.parse(tmp_path / "report.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["tell me my account balance please", "balance"]
    assert evaluate("test.csv", "--project", "live", "--baseline", baseline).exit_code == 0


def test_queries_that_must_pass(evaluate):
    assert evaluate("--project", "live", "--must-pass", "test.csv").exit_code == 0
    result = evaluate("--must-pass", "test.csv")
    assert (result.exit_code, "should get 'balance'" in result.stderr) == (3, True)
