"""Two browsers on one project: a stale page overwrites nothing, and brings nothing back."""

from playwright.sync_api import expect

from tests.support.bank import BANK
from tests.support.console import configure, log_queries, settings_of, stored


def test_settings_merge_and_a_clash_is_shown_first(console, colleague, bank):
    for one in (console, colleague):
        one.open(bank, "settings")
    colleague.page.get_by_label("Retriever").select_option("hybrid")
    colleague.page.get_by_label("Threshold").fill("0.7")
    colleague.button("Save").click()
    colleague.says("Saved")

    console.page.get_by_label("Days to keep them").fill("7")
    console.page.get_by_label("Threshold").fill("0.2")
    console.button("Save").click()
    expect(console.main.get_by_role("alert")).to_contain_text("Someone has set “Threshold” to 0.7")
    assert console.writes == []
    console.pause()
    console.button("Save").click()
    console.says("Saved")
    saved = settings_of(bank)
    assert (saved["retriever"], saved["threshold"], saved["log_retention_days"]) == ("hybrid", 0.2, 7)
    expect(console.page.get_by_label("Retriever")).to_have_value("hybrid")


def test_edits_of_one_class_merge(console, colleague, bank):
    for one in (console, colleague):
        one.open(bank, "class?name=balance")
    colleague.edit_class(Description="money left")
    colleague.says("Saved")
    console.edit_class(Threshold="0.6")
    console.says("Saved")
    saved = bank.ok("GET", "/classes/balance")
    assert (saved["description"], saved["threshold"]) == ("money left", 0.6)

    console.button("Delete class").click()
    expect(console.dialog).to_contain_text("5 examples")
    bank.ok("POST", "/examples", {"label": "balance", "texts": ["am I broke"]})
    console.button("Delete", console.dialog).click()
    expect(console.dialog).to_contain_text("6 examples")
    assert bank.get("/classes/balance").is_success


def test_a_renamed_class_is_not_made_again(console, colleague, bank):
    log_queries(bank, ["my card is gone"])
    colleague.open(bank, "class?name=card_lost")
    for address, control in (("review", "Add to {}"), ("query?text=my card is gone", "This one: {}")):
        [name] = {label for text, label in stored(bank) if text == "I lost my card"}
        console.open(bank, address)
        colleague.edit_class(Name=f"{name}!")
        colleague.shows_page(f"{name}!")
        console.button(control.format(name)).click()
        console.says(f"There is no class called {name}.")
        assert bank.ok("GET", "/classes")["total"] == len(BANK)
        expect(console.main).to_contain_text(f"{name}!" if address != "review" else "my card is gone")
    console.allow_refusals(404)


def test_an_example_that_someone_changed_is_not_deleted_but_their_other_work_is_no_obstacle(
    console, colleague, bank
):
    for one in (console, colleague):
        one.open(bank, "examples")
    colleague.button("Edit “I lost my card”").click()
    colleague.dialog.get_by_label("Text").fill("I mislaid my card")
    colleague.button("Save").click()
    colleague.says("Saved")
    console.button("Delete “I lost my card”").click()
    console.says("Someone has changed this example")
    expect(console.main).to_contain_text("I mislaid my card")

    release = console.hold("**/examples/*if_revision*")
    console.button("Delete “when do you open”").click()
    release(after=lambda: bank.teach({"meanwhile": []}))
    console.says("Deleted")
    assert len(stored(bank)) == 19
    console.allow_refusals(412)


def test_a_deleted_project_is_not_made_again_and_its_evaluation_is_forgotten(console, colleague, bank):
    console.open(bank, "evaluate")
    console.button("Run evaluation").click()
    expect(console.card("Results")).to_be_visible()
    console.visit("Settings")
    colleague.open(bank, "transfer")
    colleague.choose_file("text,label\nhello,greeting\n")
    colleague.button("Import").wait_for()
    bank.ok("DELETE", f"/projects/{bank.project}")

    console.page.get_by_label("Threshold").fill("0.2")
    console.button("Save").click()
    colleague.button("Import").click()
    for one in (console, colleague):
        expect(one.main.get_by_role("alert")).to_contain_text("There is no project called")
        one.allow_refusals(404)
    assert bank.get(f"/projects/{bank.project}").status_code == 404

    bank.teach(BANK)
    console.pause()
    console.button("Save").click()
    expect(console.main.get_by_role("alert")).to_contain_text("deleted this project")
    console.visit("Evaluation")
    expect(console.main).to_contain_text("Run an evaluation to see")


def test_undo_keeps_a_colleagues_later_work(console, colleague, either_bank):
    bank, has_history = either_bank, settings_of(either_bank)["history_days"] > 0
    for one in (console, colleague):
        one.open(bank, "examples")
    console.button("Delete “I lost my card”").click()
    console.says("Deleted")
    colleague.button("Delete “when do you open”").click()
    colleague.says("Deleted")
    console.button("Undo").click()
    console.says("Undone" if has_history else "can no longer be undone")
    texts = {text for text, _ in stored(bank)}
    assert ("I lost my card" in texts, "when do you open" in texts) == (has_history, False)

    console.visit("Evaluation")
    console.button("Run evaluation").click()
    console.button("Use this threshold").click()
    console.says("threshold is now")
    configure(bank, threshold=0.123)
    console.button("Undo").click()
    expect(console.toast.get_by_role("alert")).to_be_visible()
    assert settings_of(bank)["threshold"] == 0.123
    console.allow_refusals(409)
