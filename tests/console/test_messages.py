"""Errors come into view, name their true cause, and do not speak the API's language."""

import ast
import io
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import intently
from tests.support.console import stored

SOURCE = Path(intently.__file__).parent
OUTSIDE_THE_SERVER = ("library", "commands", "labelling")
FILE_READERS = ("formats", "transfer")  # their errors tell the file's own cause and place
# Always replaced by another code, or sent only to callers other than the console.
NEVER_SHOWN = {"forbidden", "not_found", "gone", "cancelled", "bad_answer_id", "conflict"}
UNWORDED = """async (problems) => {
  const { wordsFor } = await import("./console/lib/problems.js");
  const facts = { detail: "", field: "name", limit: 1, best: 0.5, queries: 1 };
  return problems.filter((problem) => wordsFor({ ...facts, ...problem }) === undefined);
}"""


def problems_of_the_server():
    """Each code that its source can raise, with the cause if it gives one."""
    kinds = {name: kind.code for name, kind in vars(intently.errors).items() if hasattr(kind, "code")}
    found = {(code, None) for code in kinds.values()}
    for path in SOURCE.rglob("*.py"):
        if path.relative_to(SOURCE).parts[0] in OUTSIDE_THE_SERVER + FILE_READERS:
            continue
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and (default := kinds.get(getattr(call.func, "id", None))):
                given = {k.arg: k.value.value for k in call.keywords if isinstance(k.value, ast.Constant)}
                found.add((given.get("code", default), given.get("cause")))
    return [{"code": code, "cause": cause} for code, cause in found if cause or code not in NEVER_SHOWN]


def test_the_console_has_words_for_every_code_and_cause(console, client):
    problems = problems_of_the_server()
    assert {"code": "no_examples", "cause": "empty_project"} in problems
    console.open(client)
    unknown = {"code": "no_such_code"}
    assert console.page.evaluate(UNWORDED, [*problems, unknown]) == [unknown]


def empty_workbook():
    file = io.BytesIO()
    openpyxl.Workbook().save(file)
    return file.getvalue()


@pytest.mark.parametrize("page", ["transfer", "queries"])
def test_a_file_that_needs_an_encoding_says_so_in_view(console, bank, page):
    console.open(bank, page)
    console.page.get_by_text("Reading options").click()
    console.choose_file("text,label\nun café,café\n", encoding="cp1252")
    console.shows_alert("“Encoding")
    console.allow_refusals(422)


def test_a_file_with_no_examples_tells_its_own_cause(console, bank):
    console.open(bank, "transfer")
    for content, name, cause in (
        ("text\nhello there\ngood morning\n", "unlabelled.csv", "belong under Find intents"),
        ('version: "3.1"\nintents:\n  - greet\nresponses: {}\n', "domain.yml", "no 'nlu:' list"),
        (empty_workbook(), "empty.xlsx", "The workbook is empty"),
    ):
        console.choose_file(content, name)
        console.shows_alert(cause)
    console.allow_refusals(422)


def test_a_dialog_shows_its_error_in_view_and_by_its_fields(console, bank):
    console.open(bank, "class?name=balance")
    console.edit_class(Name="card_lost")
    console.shows_alert("A class called card_lost already exists.")
    console.button("Cancel").click()
    console.add_examples("  ")
    console.shows_alert("Fill in “Examples”.")
    console.allow_refusals(409, 422)


def test_a_taken_name_under_find_intents_shows_in_view(console, bank):
    bank.ok("POST", "/queries", {"texts": ["order a pizza", "order a large pizza"]})
    console.open(bank, "queries?run=1")
    console.page.get_by_label("Name of the new class").first.fill("balance")
    console.page.keyboard.press("Enter")
    console.shows_alert("A class called balance already exists")


def test_typing_out_of_scope_picks_no_class(console, bank):
    console.open(bank, "class?name=balance")
    console.button("Move “what is my balance”").click()
    console.pick("Out-of-scope")
    console.says("Moved to Out of scope")
    assert ("what is my balance", None) in stored(bank)


def test_a_threshold_alone_is_not_called_a_competition(console, bank):
    text = "I think I have lost my debit card"
    console.open(bank, f"query?text={text}&threshold=1")
    answer = bank.classify(text, threshold=1)
    assert (answer["reason"], answer["options"]) == ("ambiguous", ["card_lost"])
    expect(console.answer).to_contain_text("One class fits, but not surely enough. A label needs 100.0%")
    expect(console.answer).to_contain_text("Did you meancard_lost")
    expect(console.answer).to_contain_text(f"In scope{answer['in_scope']:.1%}")
