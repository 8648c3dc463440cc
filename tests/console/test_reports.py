"""What the console says is true, whole, and in its user's words."""

from playwright.sync_api import expect

from tests.support.console import configure, settings_of

STRAY = "I forgot the password for my login"


def test_only_new_examples_count_as_stored_and_another_holder_is_named(console, bank):
    console.open(bank, "class?name=balance")
    console.add_examples("what is my balance", "show my account balance")
    console.says("Nothing was new")
    console.add_examples("what is my balance", "I lost my card")
    console.says("Stored 1 example under balance. 1 more was there already.")
    console.says("“I lost my card” is also stored under card_lost.")


def test_long_numbers_in_metadata_keep_their_digits(console, bank):
    bank.ok("PATCH", "/classes/balance", {"metadata": {"queue": 2**63 - 1}})
    console.open(bank, "class?name=balance")
    console.button("Edit class").click()
    metadata = console.dialog.get_by_label("Metadata")
    metadata.fill(metadata.input_value().replace("{", f'{{"team": {-(2**62) - 1},'))
    console.button("Save").click()
    console.says("Saved")
    assert bank.ok("GET", "/classes/balance")["metadata"] == {"queue": 2**63 - 1, "team": -(2**62) - 1}
    expect(console.main).to_contain_text(str(2**63 - 1))


def test_an_answer_with_no_label_names_its_cause_and_the_options_outlive_a_reload(console, bank):
    bank.ok("POST", "/examples", {"label": None, "texts": ["I lost my library card"]})
    console.open(bank, "query?text=I lost my library card")
    expect(console.answer).to_contain_text("closer to these out-of-scope examples:I lost my library card")

    console.page.get_by_text("Options").click()
    console.page.get_by_label("Threshold").fill("1")
    console.ask("when are you open")
    console.page.reload()
    expect(console.answer).to_contain_text("A label needs 100.0%, the threshold that you set under Options")
    expect(console.page.get_by_label("Threshold")).to_have_value("1")


def test_a_file_that_needs_an_option_asks_for_it_and_the_next_file_starts_afresh(console, bank):
    console.open(bank, "transfer")
    console.choose_file("text,label\nun café,café\n", encoding="cp1252")
    console.button("Western European").click()
    expect(console.card("Preview")).to_contain_text("un café")

    console.choose_file("a,b,c\nx,y,z\nu,v,w\n")
    alert = console.main.get_by_role("alert")
    expect(alert).to_contain_text("“Text column”")
    expect(alert).not_to_contain_text("text_column")
    expect(console.page.get_by_label("Encoding")).to_have_value("")

    console.choose_file("text,label\nhello,greeting\nhello and bye,greeting|farewell\n")
    expect(console.main).to_contain_text("is one class")
    console.allow_refusals(422)


def test_an_evaluation_joins_pairs_and_shows_what_changed(console, bank):
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": [STRAY]})
    bank.ok("POST", "/examples", {"label": "reset_password", "texts": ["what time do you open on Saturday"]})
    console.open(bank, "evaluate")
    console.button("Run evaluation").click()
    pair = console.card("Most confused pairs").get_by_role("row").filter(has_text="opening_hours")
    pair.filter(has_text="reset_password").get_by_role("button", name="2").click()
    expect(console.card("Mistakes").locator("tbody tr")).to_have_count(2)

    console.button(f"Move “{STRAY}”").click()
    console.pick("reset_password")
    expect(console.main).to_contain_text("has changed since this evaluation")
    console.button("Run evaluation").click()
    expect(console.card("Since the last run").get_by_role("row", name=STRAY)).to_contain_text("Gone")


def test_the_advised_threshold_holds_once_it_is_used(console, bank):
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": [STRAY]})
    bank.ok("PATCH", "/classes/reset_password", {"threshold": 1.0})
    configure(bank, threshold=0.9)
    console.open(bank, "evaluate")
    console.button("Run evaluation").click()
    card = console.card("Threshold")
    expect(card).to_contain_text("out-of-scope")
    console.button("Find 95% precision").click()
    console.button("Use this threshold").click()
    console.says("threshold is now")
    threshold, point = settings_of(bank)["threshold"], bank.ok("POST", "/evaluate", {})["at_threshold"]
    assert threshold > 0 and point["precision"] >= 0.95
    expect(card).to_contain_text(f"Coverage{point['coverage']:.1%}")
    expect(card).to_contain_text(f"In force: {threshold}")
    console.undo()
    expect(card).to_contain_text("In force: 0.9")
