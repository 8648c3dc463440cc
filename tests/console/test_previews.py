"""A write does what its preview showed. If a colleague writes in between, it shows a new preview first."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.bank import BANK
from tests.support.console import configure, stored

ADA = "Ada Lovelace wants her balance"


def confirm_after_a_colleague(console, colleague, bank, verb):
    """Returns the examples as they were before the write, and the text of the preview that led to it."""
    console.button(verb, console.dialog).wait_for()
    colleague.open(bank, "class?name=balance")
    colleague.add_examples(ADA)
    colleague.says("Stored 1 example")
    before = stored(bank)
    console.button(verb, console.dialog).click()
    console.shows_alert("Nothing was done")
    assert stored(bank) == before
    shown = console.dialog.inner_text()
    console.pause()
    console.button(verb, console.dialog).click()
    expect(console.dialog).to_have_count(0)
    return before, shown


def last_change(client):
    [entry] = client.ok("GET", "/history", limit=1)["items"]
    return client.ok("GET", f"/history/{entry['revision']}")


def last_change_as_shown(console):
    """The totals and rows under History."""
    console.settle()
    entry = console.main.locator("article").first
    entry.get_by_role("button", name="Changes").click()
    entry.get_by_role("table").wait_for()
    return entry.locator(".region").inner_text()


def preview_copy(console, source):
    console.button("Copy from a project…").click()
    console.dialog.get_by_label("Project").select_option(source.project)
    console.button("Preview").click()
    console.button("Copy", console.dialog).wait_for()


def test_going_back(console, colleague, bank):
    original = stored(bank)
    bank.delete("/classes/opening_hours", headers={"X-Author": "night shift"})
    console.open(bank, "history")
    expect(console.main.locator("article").first).to_contain_text("night shift")
    console.button("Go back to here: revision 1").dblclick()
    _, shown = confirm_after_a_colleague(console, colleague, bank, "Go back")
    console.says("Went back to revision 1")
    assert "Removed: 1 example" in shown and "Added: 1 class, 5 examples" in shown
    assert last_change_as_shown(console) in shown
    assert stored(bank) == original


def test_undoing_one_revision_is_not_held_up_by_work_elsewhere(console, bank):
    bank.ok("PATCH", "/classes/balance", {"description": "Money left"})
    console.open(bank, "history")
    console.button("Undo: revision 2").click()
    expect(console.dialog).to_contain_text("Description: Money left → none")
    shown = console.dialog.inner_text()
    bank.teach({"meanwhile": []})
    console.button("Undo it").click()
    console.says("Took back revision 2")
    assert last_change_as_shown(console) in shown


def test_copying(console, colleague, server, bank):
    source = server.client()
    source.teach({**BANK, "greet": ["hello"]})
    configure(source, multi_label=True)
    console.open(bank, "history")
    preview_copy(console, source)
    _, shown = confirm_after_a_colleague(console, colleague, bank, "Copy")
    console.says("Copied")
    assert "off → on" in shown and last_change_as_shown(console) in shown
    assert stored(bank) == stored(source)


@pytest.mark.parametrize("source_days", [90, 0])
def test_a_copy_takes_nothing_that_the_source_got_after_the_preview(console, server, bank, source_days):
    configure(bank, history_days=source_days)
    target = server.client()
    target.teach(dict(reversed(BANK.items())))
    configure(target, history_days=0)
    console.open(target, "history")
    preview_copy(console, bank)
    expect(console.dialog).to_contain_text("keeps no history, so this is final")
    expect(console.dialog).to_contain_text("Stored anew in another order: 18")
    expect(console.dialog).not_to_contain_text("Nothing differs")
    before = stored(target)
    bank.ok("DELETE", "/classes/balance")
    console.button("Copy").click()
    if source_days:
        console.says("Copied")
    else:
        console.shows_alert("Nothing was done")
        expect(console.dialog).to_contain_text("Removed: 1 class, 5 examples")
    assert stored(target) == before
    console.allow_refusals(410)


def test_totals_count_what_a_long_preview_does_not_list(console, server, bank):
    source = server.client()
    source.teach({"count": [f"number {n}" for n in range(510)]})
    console.open(bank, "history")
    preview_copy(console, source)
    expect(console.dialog).to_contain_text("Removed: 4 classes, 20 examples")
    expect(console.dialog).to_contain_text("Added: 1 class, 510 examples")
    expect(console.dialog).to_contain_text("30 more, which are not listed")


def test_deleting_a_class(console, colleague, bank):
    console.open(bank, "class?name=balance")
    console.button("Delete class").click()
    _, shown = confirm_after_a_colleague(console, colleague, bank, "Delete")
    assert f"its {last_change(bank)['example_counts']['removed']} examples" in shown


def test_merging_into_out_of_scope_is_one_write_and_a_mistyped_name_makes_no_class(console, colleague, bank):
    console.open(bank, "class?name=balance")
    console.button("Merge…").click()
    console.pick("card_lsot")
    expect(console.dialog.get_by_role("option")).to_have_text(["Out of scopeNo class should answer"])
    console.pick("out of scope")
    _, shown = confirm_after_a_colleague(console, colleague, bank, "Merge")
    change = last_change(bank)
    moved = {example["new"]["text"] for example in change["examples"] if example["new"]}
    assert moved == {*BANK["balance"], ADA} == {text for text, label in stored(bank) if label is None}
    assert "its 6 examples to Out of scope" in shown and change["class_counts"]["removed"] == 1
    assert len(console.writes) == 1


def test_replacing_by_an_import(console, colleague, bank):
    export = bank.get("/export", params={"format": "json"}).json()
    bank.ok("PATCH", "/classes/card_lost", {"threshold": 0.5})
    console.open(bank, "transfer")
    console.page.get_by_label("Replace the project").check()
    console.choose_file(json.dumps(export), "bank.json")
    expect(console.card("Preview")).to_contain_text("To remove0")
    expect(console.main).to_contain_text("Tick “Take the project's settings too”")
    colleague.open(bank, "class?name=balance")
    colleague.add_examples(ADA)
    colleague.says("Stored")
    for outcome in ("Nothing was done", "Imported"):
        console.pause()
        console.button("Import").click()
        console.button("Replace").click()
        expect(console.main).to_contain_text(outcome)
        if outcome != "Imported":
            shown = console.card("Preview").inner_text()
    assert f"− {ADA}" in shown and "Threshold: 0.5 → none" in shown
    console.visit("History")
    expect(console.main.get_by_role("heading", level=2).first).to_contain_text("Import")
    recorded = last_change_as_shown(console)
    assert ADA in recorded and "Threshold: 0.5 → none" in recorded
    assert "Removed: 1 example" in recorded and "Changed: 1 class" in recorded and "Added" not in recorded


def test_erasing(console, server, bank):
    other, name = server.client(), f"Lovelace{bank.project[-6:]}"
    for client in (bank, other):
        client.teach({"greet": [f"hello, this is {name}"]})
    console.open(bank, "history")
    console.button("Erase…").click()
    console.dialog.get_by_label("Text").fill(name.lower())
    console.button("Preview").click()
    expect(console.dialog).to_contain_text(f"It is also in {other.project}")
    bank.ok("POST", "/queries", {"texts": [f"where is {name}"]})  # which the revision does not count
    console.button("Erase", console.dialog).click()
    console.shows_alert("Nothing was done")
    listed = set(console.dialog.locator("td.main").all_inner_texts())
    before = stored(bank)
    console.pause()
    console.button("Erase", console.dialog).click()
    console.says(f"Erased 1 example and 1 query. It is also in {other.project}")
    assert listed == {text for text, _ in before - stored(bank)} | {f"where is {name}"}
    assert bank.ok("GET", "/queries")["total"] == 0 and name not in bank.get("/history/2").text
    expect(console.button("Undo")).to_have_count(0)
    console.allow_refusals(409)


def test_deleting_the_project(console, colleague, bank):
    console.open(bank, "settings")
    console.button("Delete project…").click()
    console.dialog.get_by_role("textbox").fill(bank.project)
    colleague.open(bank, "class?name=balance")
    colleague.add_examples(ADA)
    colleague.says("Stored")
    console.button("Delete project").click()
    console.shows_alert("Nothing was done")
    expect(console.dialog).to_contain_text("4 classes, 21 examples")
    assert len(stored(bank)) == 21
