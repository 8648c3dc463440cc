from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.bank import BANK
from tests.support.console import log_queries, stored


def test_a_correction_moves_a_stored_text_and_can_be_undone(console, either_bank):
    bank = either_bank
    before, text = stored(bank), "I lost my card"
    console.open(bank, f"query?text={text}")
    console.button("This one: card_lost").click()
    console.says("already stored")

    console.button("This one: balance").click()
    expect(console.answer.get_by_role("heading")).to_have_text("balance")
    assert stored(bank) ^ before == {(text, "card_lost"), (text, "balance")}
    console.undo()
    assert stored(bank) == before

    console.button("Out of scope").click()
    expect(console.answer).to_contain_text("No label")
    console.button("Another class…").click()
    console.pick("brand new")
    console.says("Moved to brand new")
    assert stored(bank) ^ before == {(text, "card_lost"), (text, "brand new")}
    console.undo()
    assert stored(bank) ^ before == {(text, "card_lost"), (text, None)}
    assert bank.ok("GET", "/classes")["total"] == len(BANK)


def test_a_class_with_an_awkward_name_is_created_edited_deleted_and_restored(console, either_bank):
    bank = either_bank
    name = "faq/hours? 100% #1 & تحية+"
    console.open(bank, "classes")
    console.button("New class").click()
    console.dialog.get_by_label("Name").fill("balance")
    console.dialog.get_by_label("Examples").fill("مرحبا!\n\n  good morning \n")
    console.button("Create").click()
    expect(console.dialog.get_by_role("alert")).to_have_text("A class called balance already exists.")
    console.allow_refusals(409)
    console.dialog.get_by_label("Name").fill(name)
    console.button("Create").click()
    console.shows_page(name)
    expect(console.main.get_by_text("مرحبا!", exact=True)).to_have_css("direction", "rtl")

    console.button("Edit class").click()
    console.dialog.get_by_label("Name").fill(name + "2")
    console.dialog.get_by_label("Threshold").fill("0")
    console.dialog.get_by_label("Metadata").fill("{queue")
    console.button("Save").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("not JSON")
    console.dialog.get_by_label("Metadata").fill('{"queue": 7}')
    console.button("Save").click()
    console.shows_page(name + "2")

    console.button("Delete class").click()
    console.button("Delete", console.dialog).click()
    console.shows_page("Classes")
    assert bank.ok("GET", "/classes")["total"] == len(BANK)
    console.undo()
    restored = bank.ok("GET", f"/classes/{quote(name, safe='')}2")
    assert (restored["threshold"], restored["metadata"]) == (0, {"queue": 7})
    assert [example["text"] for example in restored["examples"]] == ["مرحبا!", "good morning"]


def test_undoing_an_edit_that_met_its_twin_keeps_both(console, either_bank):
    bank = either_bank
    before = stored(bank)
    console.open(bank, "class?name=balance")
    console.button("Edit “what is my balance”").click()
    console.dialog.get_by_label("Text").fill("show my account balance")
    console.button("Save").click()
    console.says("Saved")
    assert before - stored(bank) == {("what is my balance", "balance")}
    console.undo()
    assert stored(bank) == before


def test_a_class_merges_into_another(console, bank):
    console.open(bank, "class?name=balance")
    console.button("Merge…").click()
    expect(console.dialog.get_by_role("option")).to_have_count(len(BANK))  # the others, and out of scope
    console.dialog.get_by_role("combobox").fill("balance")
    expect(console.dialog.get_by_role("option")).to_have_text(["Out of scopeNo class should answer"])
    console.pick("card_lost")
    console.button("Merge", console.dialog).click()
    console.shows_page("card_lost")
    merged = {text for text, label in stored(bank) if label == "card_lost"}
    assert merged == {*BANK["balance"], *BANK["card_lost"]}
    assert bank.get("/classes/balance").status_code == 404
    console.undo()
    console.shows_page("balance")
    assert {text for text, label in stored(bank) if label == "balance"} == set(BANK["balance"])


def test_long_lists_are_paged_and_searched_on_the_server(console, client):
    client.teach({**{f"topic {number}": [] for number in range(120)}, "topic": ["hello"]})
    rows = console.main.locator("tbody tr")
    console.open(client, "classes")
    expect(rows).to_have_count(50)
    console.button("Next page").click()
    expect(rows.first).to_contain_text("topic 50")
    console.page.get_by_role("searchbox").fill("11 topic")
    expect(rows).to_have_count(11)
    console.page.get_by_role("link", name="topic 119").click()
    console.shows_page("topic 119")
    console.page.go_back()
    expect(rows).to_have_count(11)

    console.visit("Examples")
    console.button("Move “hello”").click()
    console.dialog.get_by_role("combobox").fill("topic")  # the last of 121 that match
    expect(console.dialog.get_by_role("option").first).to_have_text("topic1 example")
    for last in ("topic 48", "topic 98", "topic 119"):
        option = console.dialog.get_by_role("option", name=f"{last} 0 examples", exact=True)
        option.scroll_into_view_if_needed()
    option.click()
    console.says("Moved to topic 119")


def test_a_partial_name_picks_nothing_by_itself(console, bank):
    console.open(bank, "class?name=balance")
    console.button("Move “what is my balance”").click()
    console.pick("card")
    expect(console.dialog).to_contain_text("Choose one with a click")
    expect(console.dialog.get_by_role("option")).to_contain_text(["card_lost", "New class “card”"])
    assert console.writes == []
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        console.page.keyboard.press(key)
    console.says("Moved to card: “what is my balance”.")

    console.button(f"Switch project: {bank.project}").click()
    console.pick(bank.project[:-1])
    expect(console.dialog).to_contain_text("Choose one with a click")


def test_an_import_names_its_problem_and_asks_before_it_removes(console, bank):
    before = stored(bank)
    console.open(bank, "transfer")
    console.choose_file('{"text": "a", "label": "b"}\n{"text": ', "broken.jsonl")
    expect(console.main.get_by_role("alert")).to_contain_text("line 2", ignore_case=True)

    dropped = console.page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }",
        "text,label\nhello,greeting\nwhatever,\n",
    )
    console.main.dispatch_event("drop", {"dataTransfer": dropped})
    expect(console.card("Skipped: 1 entry")).to_contain_text("line 3")
    console.page.get_by_label("Replace the project").check()
    expect(console.card("Preview")).to_contain_text("card_lost")

    bank.teach({"meanwhile": ["written after the preview"]})
    console.button("Import").click()
    console.button("Replace").click()
    console.shows_alert("Nothing was done")
    assert stored(bank) > before
    console.button("Import").click()
    expect(console.dialog).to_contain_text("21 examples and 5 classes will be removed")
    console.button("Replace").click()
    expect(console.main).to_contain_text("Imported")
    assert stored(bank) == {("hello", "greeting")}
    console.allow_refusals(422)

    with console.page.expect_download() as download:
        console.page.get_by_role("button", name="CSV").click()
    assert download.value.suggested_filename == f"{bank.project}.csv"
    assert download.value.path().read_bytes() == bank.get("/export", params={"format": "csv"}).content


def test_a_conflict_is_fixed(console, bank):
    stray = "I forgot the password for my login"
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": [stray]})
    console.open(bank, "conflicts")
    console.button("Move to reset_password").click()
    console.says("Moved")
    assert (stray, "reset_password") in stored(bank)


def test_a_false_conflict_is_dismissed_for_good(console, bank):
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": ["I forgot the password for my login"]})
    move = console.button("Move to reset_password")
    console.open(bank, "conflicts?kind=mislabelled")
    console.button("Not a problem").click()
    console.says("Dismissed")
    bank.teach({"later": ["a write after it"]})
    console.page.reload()
    expect(console.main).to_contain_text("None of this kind")
    console.page.get_by_role("link", name="Dismissed").click()
    console.button("Bring back").click()
    console.says("listed again")
    console.page.get_by_role("link", name="Mislabelled").click()
    expect(move).to_be_visible()


def test_a_review_group_becomes_a_class(console, bank):
    before = stored(bank)
    console.open(bank, "review")
    console.button("Turn logging on").click()
    expect(console.main).to_contain_text("The inbox is empty")
    log_queries(bank, ["order a pizza", "order a pizza for Ada", "order a large pizza"])
    console.visit("Review inbox")
    console.page.get_by_label("Text to store for “order a pizza for Ada”").fill("order a pizza for me")
    console.page.get_by_label("Select “order a large pizza”").uncheck()
    console.button("Choose class…").click()
    console.pick("pizza")
    console.says("Stored 2 examples")
    assert stored(bank) - before == {("order a pizza", "pizza"), ("order a pizza for me", "pizza")}
    assert bank.ok("GET", "/review")["queries"] == 1
