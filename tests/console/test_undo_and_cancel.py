from playwright.sync_api import expect

from tests.support.console import log_queries, stored, wait_until_idle


def test_an_undo_stays_on_its_page_and_covers_nothing(console, bank):
    console.page.set_viewport_size({"width": 400, "height": 600})
    console.open(bank, "examples")
    console.button("Delete “I lost my card”").click()
    console.says("Deleted")
    page = console.page.locator(".viewport").bounding_box()
    assert page["y"] + page["height"] <= console.toast.bounding_box()["y"]

    console.open(bank, "classes")
    expect(console.toast).to_be_empty()
    console.page.keyboard.press("Control+z")
    console.settle()
    assert len(console.writes) == 1


def test_a_change_that_ends_after_its_page_was_left_offers_no_undo(console, bank):
    console.open(bank, "examples")
    release = console.hold("**/examples/*if_revision*")
    console.button("Delete “I lost my card”").click()
    release(after=lambda: console.visit("Classes"))
    console.says("Deleted")
    expect(console.button("Undo")).to_have_count(0)
    expect(console.main.get_by_role("row", name="card_lost")).to_contain_text("4")


def test_an_undo_that_fails_is_offered_again_and_then_refreshes_the_list(console, either_bank):
    before = stored(either_bank)
    console.open(either_bank, "examples")
    console.button("Delete “I lost my card”").click()
    console.says("Deleted")
    console.page.context.set_offline(True)
    console.button("Undo").click()
    console.says("did not answer")
    console.page.context.set_offline(False)
    console.pause()
    console.undo()
    expect(console.main).to_contain_text("I lost my card")
    assert stored(either_bank) == before
    console.problems = [one for one in console.problems if "ERR_INTERNET_DISCONNECTED" not in one]


def test_an_undo_says_so_if_its_text_was_erased_and_none_is_offered_for_no_change(console, either_bank):
    console.open(either_bank, "class?name=balance")
    console.button("Delete “what is my balance”").click()
    console.says("Deleted")
    either_bank.ok("POST", "/erase", {"containing": "what is my balance"})
    console.button("Undo").click()
    console.shows_alert("Not undone: Deleted “what is my balance”.")
    assert ("what is my balance", "balance") not in stored(either_bank)
    console.add_examples("how much money do I have")
    console.says("Nothing was new")
    expect(console.button("Undo")).to_have_count(0)


def test_new_classes_examples_and_labels_are_undone(console, either_bank):
    bank, before = either_bank, stored(either_bank)
    console.open(bank, "class?name=balance")
    console.button("Add examples").click()
    console.dialog.get_by_label("Examples").fill("am I broke\nwhat is my balance")
    console.button("Add", console.dialog).click()
    console.undo()

    console.button("Edit class").click()
    console.dialog.get_by_label("Name").fill("funds")
    console.button("Save").click()
    console.shows_page("funds")
    console.undo()
    console.shows_page("balance")

    log_queries(bank, ["order a pizza"])
    console.visit("Review inbox")
    console.button("Choose class…").click()
    console.pick("pizza")
    console.undo()
    expect(console.main.get_by_role("heading", name="order a pizza")).to_be_visible()
    assert stored(bank) == before and bank.get("/classes/pizza").status_code == 404


def test_a_write_that_cannot_be_called_back_offers_no_cancel(console, bank):
    console.open(bank, "classes?new=1")
    release = console.hold("**/classes?*if_revision*")
    console.dialog.get_by_label("Name").fill("pizza")
    console.button("Create").click()
    expect(console.button("Cancel")).to_be_disabled()
    console.page.keyboard.press("Escape")
    expect(console.dialog).to_be_visible()
    release()
    console.shows_page("pizza")


def test_a_cancelled_import_stores_nothing_and_leaves_no_undo_of_the_one_before(console, server, bank):
    console.open(bank, "transfer")
    console.choose_file("text,label\nhello,greeting\n")
    console.button("Import").click()
    console.says("Imported intents.csv")
    before = stored(bank)
    console.choose_file("text,label\n" + "".join(f"order pizza number {n},pizza\n" for n in range(9000)))
    console.button("Import").click()
    expect(console.main).to_contain_text("of 9,001 texts")
    console.button("Cancel").click()
    expect(console.main).to_contain_text("was cancelled")
    expect(console.button("Undo")).to_have_count(0)
    console.page.keyboard.press("Control+z")
    wait_until_idle(server)
    assert stored(bank) == before


def test_a_second_retrain_says_that_it_did_not_start(console, bank):
    console.open(bank, "models")
    job = bank.ok("POST", "/admin/retrain", {"steps": 5})
    console.button("Retrain").click()
    console.button("Start").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text(f"Retrain {job['id']} is under way")
    bank.ok("DELETE", f"/admin/jobs/{job['id']}")
