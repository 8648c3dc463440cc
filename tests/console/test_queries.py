"""From unlabelled messages to classes, labelling by key, and the traffic."""

from playwright.sync_api import expect

from tests.support.console import configure, log_queries, stored, wait_until_idle
from tests.support.piles import PILE, PIZZAS, TAXIS
from tests.support.server import eventually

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
    console.says(order[2]["text"])
    expect(console.main).to_contain_text("Nothing to label")
    assert stored(bank) - before == {
        (order[0]["text"], order[0]["ranking"][0]["label"]),
        (order[2]["text"], None),
    }


def test_the_traffic_shows_its_volume_and_a_new_group(console, bank):
    log_queries(bank, PILE)
    console.open(bank, "traffic")
    expect(console.card("In all")).to_contain_text(str(len(PILE)))
    expect(console.card("Queries a day").get_by_role("img")).to_have_accessible_name(
        f"Queries a day, at most {len(PILE)}"
    )
    expect(console.card("New and growing groups").get_by_role("row", name="pizza")).to_contain_text(
        "New this week"
    )


def test_one_text_that_is_asked_often_is_a_new_group(console, bank):
    configure(bank, log_queries=True)
    bank.classify_all(["is the app down"] * 100, threshold=1)
    eventually(lambda: sum(query["count"] for query in bank.ok("GET", "/queries")["items"]) == 100)
    console.open(bank, "traffic")
    row = console.card("New and growing groups").get_by_role("row", name="is the app down")
    expect(row.get_by_role("cell")).to_contain_text(["New this week", "1", "100"])


def test_a_mail_shows_what_decided_and_a_negation_its_class(console, bank):
    console.open(bank, "query")
    console.ask(
        "Hello team,\n\nI hope you had a lovely weekend. I have lost my bank card.\n\nKind regards,\nAda"
    )
    expect(console.card("What decided").locator("mark")).to_have_text("I have lost my bank card.")
    console.ask("please do not reset my password")
    expect(console.answer).to_contain_text("It negates reset_password")
    console.ask("what is my balance, and also when does the branch open")
    expect(console.card("Requests").get_by_role("listitem")).to_contain_text(["balance", "opening_hours"])
