import json
import os
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from intently.cli import app
from tests.support.bank import BANK, PARAPHRASES

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


@pytest.fixture
def intently(database_url, monkeypatch):
    """In this process, which spares each command the imports."""

    def run(*arguments, status=0, input=None):
        monkeypatch.setattr(os, "environ", os.environ | {"INTENTLY_DATABASE_URL": database_url})
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        monkeypatch.undo()
        assert result.exit_code == status, result.output
        return result

    return run


def write_rows(path, rows):
    path.write_text("".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows))
    return path


@pytest.fixture
def examples(tmp_path):
    return write_rows(tmp_path / "bank.jsonl", [(t, name) for name, texts in BANK.items() for t in texts])


def test_import_then_export(intently, examples, tmp_path):
    assert "Would change" in intently("import", examples, "--project", "p", "--dry-run").stdout
    assert "no project 'p'" in intently("export", "--project", "p", status=1).stderr
    assert "classes +4 -0, examples +20 -0" in intently("import", examples, "--project", "p").stdout

    intently("export", tmp_path / "out.yaml", "--project", "p")
    report = json.loads(intently("import", "-", "--json", input=(tmp_path / "out.yaml").read_bytes()).stdout)
    assert (report["format"], report["added"]) == ("rasa", 20)
    assert intently("export").stdout == examples.read_text()
    assert "--format" in intently("export", tmp_path / "out.xlsx", status=1).stderr


def test_the_readers_options_are_flags(intently, tmp_path):
    (tmp_path / "t.csv").write_bytes("Thema|Frage\nhallo|grüß dich\n|moin\n".encode("cp1252"))
    assert "encoding" in intently("import", tmp_path / "t.csv", status=1).stderr
    flags = "--encoding cp1252 --header --text-column 2 --label-column 1 --delimiter | --blank-labels above"
    assert "examples +2" in intently("import", tmp_path / "t.csv", *flags.split()).stdout


def test_a_floor_fails_the_command_and_files_leave_the_database_alone(intently, examples, tmp_path):
    rows = [*PARAPHRASES.items(), ("I lost my debit card", "balance")]
    command = ["evaluate", write_rows(tmp_path / "test.jsonl", rows), "--data", examples]
    assert json.loads(intently(*command, "--json", "--min-accuracy", 0.8).stdout)["accuracy"] == 0.8
    failed = intently(*command, "--min-accuracy", 0.81, "--min-out-of-scope-recall", 0.1, status=3)
    assert "accuracy is 0.8000" in failed.stderr and "no example was asked" in failed.stderr
    assert intently("export").stdout == ""


def test_two_models_are_compared_in_a_report_that_keeps_text_as_text(
    intently, examples, other_model, tmp_path
):
    intently("import", examples)
    tests = write_rows(tmp_path / "test.jsonl", [*PARAPHRASES.items(), (HOSTILE, HOSTILE)])
    output = intently(
        "evaluate", tests, "--model", other_model, "--against", "fast", "--html", tmp_path / "r"
    )
    assert "fixes 0 and breaks 0" in output.stdout and "\x1b" not in output.stdout
    assert json.loads(intently("classify", "hello").stdout)["model"].startswith("builtin")

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "r").read_text())
    assert tags.count("svg") == 3 and HOSTILE in texts
    assert not {"img", "script", "link", "src", "href", "onerror"}.intersection(tags)
