"""From a pile of messages to classes, labelling by key, the traffic, and going back."""

from playwright.sync_api import expect

from tests.support.console import configure, log_queries, stored, wait_until_idle
from tests.support.piles import PILE, PIZZAS, TAXIS

LINES = "\n".join([*PILE, "", PIZZAS[0]])


def group_with(console, text):
    return console.main.locator("article").filter(has=console.page.get_by_label(f"Select “{text}”"))


def test_a_group_becomes_a_class_with_only_what_was_seen(console, client):
    configure(client)
    console.open(client, "queries")
    console.choose_file(LINES, "messages.txt")
    expect(console.main).to_contain_text(f"Stored {len(PILE)} new queries. 1 more repeated one")
    expect(console.main).to_contain_text("Skipped: 1 entry")
    console.button("Find intents").click()
    [pizzas] = [one for one in client.ok("POST", "/discover")["groups"] if "pizza" in one["name"]]
    first, *others = (one["text"] for one in pizzas["queries"][:5])
    card = group_with(console, first)
    card.get_by_label(f"Select “{first}”").uncheck()
    card.get_by_label("Name of the new class").fill("order_pizza")
    console.button("Create class", card).dblclick()
    console.says("Stored 4 examples under order_pizza")
    assert stored(client) == {(text, "order_pizza") for text in others}
    expect(console.button("Add to order_pizza")).to_be_visible()
    assert console.writes.count("POST /review") == 1


def test_a_table_asks_for_its_column_and_a_cancelled_upload_stores_nothing(console, server, bank):
    console.open(bank, "queries")
    console.choose_file("Ticket,What they wrote\n" + "\n".join(f"{n},{text}" for n, text in enumerate(TAXIS)))
    console.button("What they wrote").click()
    expect(console.main).to_contain_text(f"Stored {len(TAXIS)} new queries")
    console.allow_refusals(422)
    console.choose_file(
        "\n".join(f"message number {number} about nothing" for number in range(5000)), "a.txt"
    )
    expect(console.main).to_contain_text("of 5,000 texts")
    console.button("Cancel").click()
    expect(console.main).to_contain_text("The upload was cancelled")
    wait_until_idle(server)
    assert bank.ok("GET", "/queries")["total"] == len(TAXIS)


def test_one_key_labels_a_query(console, bank):
    bank.ok("POST", "/queries", {"texts": ["my card has vanished", "a pizza please", "show me my funds"]})
    before, order = stored(bank), bank.ok("GET", "/review/next")["items"]
    console.open(bank, "label")
    for query, key in zip(order, "1so", strict=True):
        expect(console.main).to_contain_text(query["text"])
        console.settle()
        console.page.keyboard.press(key)
    expect(console.main).to_contain_text("Nothing to label")
    assert stored(bank) - before == {
        (order[0]["text"], order[0]["ranking"][0]["label"]),
        (order[2]["text"], None),
    }


def test_the_traffic_shows_refusals_and_a_new_group(console, bank):
    log_queries(bank, PILE)
    console.open(bank, "traffic")
    expect(console.card("In all")).to_contain_text(str(len(PILE)))
    expect(console.card("Queries a day").get_by_role("img")).to_have_accessible_name(
        f"Queries a day, at most {len(PILE)}"
    )
    expect(console.card("New and growing groups").get_by_role("row", name="pizza")).to_contain_text(
        "New this week"
    )


def test_a_mail_shows_what_decided_and_a_refusal_what_it_declines(console, bank):
    console.open(bank, "query")
    console.ask(
        "Hello team,\n\nI hope you had a lovely weekend. I have lost my bank card.\n\nKind regards,\nAda"
    )
    expect(console.card("What decided").locator("mark")).to_have_text("I have lost my bank card.")
    console.ask("please do not reset my password")
    expect(console.answer).to_contain_text("It declines reset_password")
    console.ask("what is my balance, and also when does the branch open")
    expect(console.card("Requests").get_by_role("listitem")).to_contain_text(["balance", "opening_hours"])


def test_a_change_is_shown_and_taken_back_with_a_preview_that_stays_true(console, bank):
    original = stored(bank)
    bank.delete("/classes/balance", headers={"X-Author": "night shift"})
    console.open(bank, "history")
    expect(console.main.locator("article").first).to_contain_text("night shift")
    console.button("Changes: revision 2").click()
    expect(console.main).to_contain_text("what is my balance")
    console.button("Go back to here: revision 1").dblclick()
    expect(console.dialog).to_have_count(1)
    bank.ok("POST", "/examples", {"label": None, "texts": ["sing a song"]})
    console.button("Go back", console.dialog).click()
    expect(console.dialog).to_contain_text("This is what would change now")
    console.pause()
    console.button("Go back", console.dialog).dblclick()
    console.says("at revision 4")
    assert stored(bank) == original


def test_a_project_is_copied_and_a_person_erased(console, server, bank):
    live = server.client()
    live.teach({"greet": ["hello, this is Ada Lovelace"]})
    configure(live, history_days=0)
    console.open(live, "history")
    console.button("Keep 90 days of history").click()
    console.button("Copy from a project…").click()
    console.dialog.get_by_label("Project").select_option(bank.project)
    console.button("Preview").click()
    expect(console.dialog).to_contain_text("card_lost")
    shown = stored(bank)
    bank.ok("DELETE", "/classes/balance")
    console.pause()
    console.button("Copy").click()
    console.says("Done")
    assert stored(live) == shown
    console.button("Erase…").click()
    console.dialog.get_by_label("Text").fill("ada lovelace")
    console.button("Preview").click()
    expect(console.dialog).to_contain_text("1 entry of the history")
    expect(console.dialog).to_contain_text("hello, this is Ada Lovelace")
    live.ok("POST", "/queries", {"texts": ["where is Ada Lovelace"]})
    console.pause()
    console.button("Erase", console.dialog).click()
    expect(console.dialog).to_contain_text("Nothing was erased")
    expect(console.dialog).to_contain_text("where is Ada Lovelace")
    console.pause()
    console.button("Erase", console.dialog).click()
    console.says("Erased")
    assert "Lovelace" not in live.get("/history/4").text
    console.allow_refusals(409)
