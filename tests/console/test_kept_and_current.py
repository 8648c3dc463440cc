"""What was typed is kept, and what is shown is current."""

from playwright.sync_api import expect

from tests.support.bank import PARAPHRASES
from tests.support.console import configure, stored
from tests.support.piles import PIZZAS, TAXIS

QUERIES = ["my card has vanished", "a pizza please", "show me my funds", "book a taxi"]


def test_escape_keeps_what_was_typed(console, bank):
    console.open(bank, "class?name=balance")
    console.button("Add examples").click()
    console.dialog.get_by_label("Examples").press_sequentially("am I broke")
    for _ in range(3):  # a browser closes a dialog at the second, unless the key itself is stopped
        console.page.keyboard.press("Escape")
    expect(console.dialog.get_by_label("Examples")).to_have_value("am I broke")
    expect(console.dialog).to_contain_text("Cancel discards")
    console.button("Cancel").click()
    console.button("Edit class").click()
    console.dialog.wait_for()
    console.page.keyboard.press("Escape")
    expect(console.dialog).to_have_count(0)


def test_this_one_stores_the_text_in_the_box_and_names_its_other_class(console, bank):
    before = stored(bank)
    console.open(bank, "query?text=my card has vanished")
    console.page.get_by_label("Query", exact=True).fill("i lost my card!")
    console.button("This one: balance").click()
    console.says("“I lost my card” is also stored under card_lost")
    assert stored(bank) - before == {("i lost my card!", "balance")}
    expect(console.answer.get_by_role("heading")).to_have_text("balance")
    console.ask("I lost my card")
    expect(console.answer.get_by_role("heading")).to_have_text("card_lost")
    expect(console.button("Undo")).to_have_count(0)


def test_find_intents_keeps_names_and_follows_an_undo_and_an_upload(console, either_bank):
    either_bank.ok("POST", "/queries", {"texts": [*PIZZAS, *TAXIS]})
    console.open(either_bank, "queries")
    console.page.get_by_label("Number of groups").fill("2")
    console.button("Find intents").click()
    names = console.page.get_by_label("Name of the new class")
    names.nth(0).fill("first")
    names.nth(1).fill("second")
    rows = console.main.get_by_role("checkbox", name="Select “")
    before = rows.count()
    console.button("Create class").first.click()
    console.says("under first")
    expect(names.last).to_have_value("second")
    console.undo()
    expect(console.button("Add to first")).to_have_count(0)
    expect(rows).to_have_count(before)
    console.button("Out of scope").first.click()  # so their ids are those that are stored
    console.says("Stored 5 examples")

    console.page.get_by_label("Number of groups").fill("3")
    console.choose_file("what is the weather like\nwill it rain today", "more.txt")
    expect(console.page.get_by_label("Select “will it rain today”")).to_be_attached()


def test_label_takes_quick_keys_on_a_slow_network_and_undoes_the_last(console, bank):
    bank.ok("POST", "/queries", {"texts": QUERIES})
    before, text = stored(bank), console.main.locator(".to-label")
    console.open(bank, "label")
    seen = [text.inner_text()]
    console.page.keyboard.press("o")
    console.says(seen[0])
    expect(console.main).to_contain_text("3 queries waiting")

    release = console.hold("**/review?*")
    for _ in range(2):
        seen.append(text.inner_text())
        console.page.keyboard.press("o")
    console.page.keyboard.press("Control+z")
    release()
    console.says(f"Undone: Stored 1 example under Out of scope: “{seen[2]}”")
    assert stored(bank) - before == {(seen[0], None), (seen[1], None)}
    expect(text).to_have_text(seen[2])
    expect(console.main).to_contain_text("2 queries waiting")

    console.page.keyboard.press("c")
    console.pick("brand new")
    console.says("under brand new")
    expect(console.main).to_contain_text("1 query waiting")
    expect(console.main.locator(".labels")).to_contain_text("brand new")


def test_a_class_and_the_settings_follow_a_colleague(console, colleague, bank):
    for person in (console, colleague):
        person.open(bank, "class?name=balance")
    colleague.edit_class(Description="money left")
    colleague.says("Saved")
    console.button("Edit class").click()
    expect(console.dialog.get_by_label("Description")).to_have_value("money left")
    console.button("Cancel").click()
    console.comes_back()
    expect(console.main).to_contain_text("money left")

    console.visit("Settings")
    console.page.get_by_label("Threshold").fill("0.3")
    configure(bank, retriever="bm25")
    console.comes_back()
    expect(console.page.get_by_label("Retriever")).to_have_value("bm25")
    expect(console.page.get_by_label("Threshold")).to_have_value("0.3")


def test_an_evaluation_outlives_its_page_and_is_compared_only_on_the_same_test_set(console, server, bank):
    tests = server.client()
    tests.teach({label: [text] for text, label in PARAPHRASES.items()})
    console.open(bank, "evaluate")
    console.main.get_by_label("Test set").select_option(tests.project)
    release = console.hold("**/evaluate?*")
    console.button("Run evaluation").click()
    release(after=lambda: (console.visit("Classes"), console.visit("Evaluation")))
    expect(console.card("Results")).to_contain_text("4 examples, test set")
    expect(console.main.get_by_label("Test set")).to_have_value(tests.project)

    console.button("Run evaluation").click()
    expect(console.card("Results")).to_contain_text("was ")
    tests.ok("POST", "/examples", {"label": "balance", "texts": ["am I broke"]})
    console.pause()
    console.button("Run evaluation").click()
    expect(console.card("Results")).to_contain_text("5 examples, test set")
    expect(console.card("Results")).not_to_contain_text("was ")
