"""The second half of a double click, or of a double Enter, does nothing, whatever has moved under it."""

import pytest
from playwright.sync_api import expect

from tests.support.console import log_queries, stored

PIZZAS = ["order a pizza", "order a large pizza", "order a pizza for Ada"]
TAXIS = ["book me a taxi", "book a taxi to the airport"]


def writes_once(console, control):
    """The page catches up between the two clicks, which is when the second one does harm."""
    console.settle()
    before, mouse = len(console.writes), console.page.mouse
    control.hover()
    mouse.down()
    mouse.up()
    console.settle()
    dialogs = console.dialog.count()
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    console.settle()
    assert len(console.writes) == before + 1, console.writes[before:]
    assert console.dialog.count() == dialogs
    mouse.move(0, 0)
    console.page.keyboard.press("Shift")


def in_dialog(console, opener, verb, **fields):
    opener.dblclick()
    expect(console.dialog).to_have_count(1)
    for label, value in fields.items():
        console.dialog.get_by_label(label, exact=True).fill(value)
    writes_once(console, console.button(verb, console.dialog))


def named(console, start):
    return console.main.get_by_role("button", name=start).first


def test_on_classes_and_examples(console, bank):
    console.open(bank, "examples")
    writes_once(console, named(console, "Delete “"))
    writes_once(console, console.button("Undo"))
    in_dialog(console, named(console, "Edit “"), "Save", Text="edited")
    named(console, "Move “").click()
    writes_once(console, console.dialog.get_by_role("option", name="opening_hours"))
    in_dialog(console, console.button("Add out-of-scope examples"), "Add", Examples="sing a song")

    console.visit("Classes")
    in_dialog(console, console.button("New class"), "Create", Name="pizza", Examples="\n".join(PIZZAS))
    writes_once(console, named(console, "Delete “"))
    in_dialog(console, console.button("Add examples"), "Add", Examples="a slice, please")
    in_dialog(console, console.button("Edit class"), "Save", Description="food")
    console.button("Merge…").click()
    console.pick("balance")
    writes_once(console, console.button("Merge", console.dialog))
    in_dialog(console, console.button("Delete class"), "Delete")


def test_on_a_query_an_evaluation_and_conflicts(console, bank):
    bank.ok("POST", "/examples", {"label": "balance", "texts": ["I lost my card", "when do you open"]})
    strays = ["I forgot the password for my login", "my credit card was stolen"]
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": strays})
    console.open(bank, "query?text=my card has vanished")
    writes_once(console, console.main.get_by_role("button", name="This one").nth(1))
    writes_once(console, console.button("Out of scope"))

    console.visit("Evaluation")
    console.button("Run evaluation").click()
    writes_once(console, console.button("Use this threshold"))
    writes_once(console, console.button("Delete “my card has vanished”"))

    console.visit("Conflicts")
    for start in ("Delete “", "Not a problem", "Move to"):
        writes_once(console, named(console, start))


def test_in_the_inbox_an_import_and_the_settings(console, bank):
    console.open(bank, "review")
    writes_once(console, console.button("Turn logging on"))
    log_queries(bank, [*PIZZAS, *TAXIS, "what is the weather like", "my card is gone", "tell me a joke"])
    console.visit("Review inbox")
    writes_once(console, named(console, "Out of scope"))
    writes_once(console, named(console, "Add to"))
    in_dialog(console, named(console, "Delete"), "Delete")

    console.visit("Import and export")
    console.choose_file("text,label\nhello,greeting\n")
    writes_once(console, console.button("Import"))

    console.visit("Settings")
    console.page.get_by_label("Threshold").fill("0.4")
    writes_once(console, console.button("Save"))
    console.button("Delete project…").click()
    console.dialog.get_by_role("textbox").fill(bank.project)
    writes_once(console, console.button("Delete project"))


def test_on_the_models(console, bank):
    console.open(bank, "models")
    in_dialog(console, console.button("Retrain"), "Start")
    in_dialog(console, console.button("Stop"), "Stop it")
    expect(console.main).to_contain_text("Cancelled")


@pytest.mark.parametrize("key", ["Enter", "Space"])
def test_focus_never_moves_to_another_control(console, bank, key):
    before = stored(bank)
    console.open(bank, "examples")
    named(console, "Delete “").focus()
    console.page.keyboard.press(key)
    console.says("Deleted")
    expect(console.main.locator("tbody tr").first).to_be_focused()
    console.pause()
    console.page.keyboard.press(key)
    console.settle()
    assert len(before - stored(bank)) == 1


def test_pages_turn_as_fast_as_they_are_clicked(console, client):
    client.teach({f"topic {number}": [] for number in range(120)})
    console.open(client, "classes")
    console.button("Next page").click()
    expect(console.main).to_contain_text("51–100")
    console.button("Next page").click(click_count=2, delay=0)
    expect(console.main).to_contain_text("101–120")
