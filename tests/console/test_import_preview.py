import json

from playwright.sync_api import expect

from tests.support.console import stored


def test_it_asks_for_each_column_and_what_out_of_scope_means(console, bank):
    console.open(bank, "transfer")
    console.choose_file("text,label\n")
    expect(console.main.get_by_role("alert")).to_contain_text("The file holds no examples")
    rows = "a tandem,rent,Ann\na bike,rent,Ann\na trike,rent,Ann\na joke,Out of scope,Ann\n"
    console.choose_file(f"Customer wrote,Reason,Agent\n{rows}")
    console.button("Customer wrote").click()
    expect(console.main.get_by_role("alert")).to_contain_text("holds the label")
    console.button("Reason").click()
    expect(console.main).to_contain_text("What does it stand for?")
    expect(console.button("Import")).to_have_count(0)
    console.button("Texts that get no label").click()
    console.button("Import").click()
    expect(console.main).to_contain_text("Imported")
    assert {("a joke", None), ("a tandem", "rent")} <= stored(bank)
    console.allow_refusals(422)


def test_it_shows_the_fields_that_a_replacement_clears(console, bank):
    export = bank.get("/export", params={"format": "json"}).json()
    bank.ok("PATCH", "/classes/balance", {"description": "Money left"})
    console.open(bank, "transfer")
    console.page.get_by_label("Replace the project").check()
    console.choose_file(json.dumps(export), "bank.json")
    expect(console.card("Preview")).to_contain_text("Description: Money left → none")
    expect(console.card("Preview")).not_to_contain_text("card_lost")
    console.button("Import").click()
    expect(console.dialog).to_contain_text("1 of the classes' descriptions")
