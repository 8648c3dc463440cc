from playwright.sync_api import expect

from tests.support.console import HOSTILE, stored
from tests.support.server import Server
from tests.support.tiny import tiny_task
from tests.support.training import JOB_SECONDS


def test_import_query_correct_evaluate_retrain_and_roll_back(console, database_url, tiny, cache):
    classes = tiny_task()
    classes[HOSTILE] = classes.pop("parcel")
    rows = {(text, label) for label, texts in classes.items() for text in texts}
    page, query = console.page, "the parcel package delivery"

    with Server(database_url, no_trainer=False, model=tiny, cache_dir=cache) as server:
        client = server.client("default")
        base = client.ok("GET", "/info")["model"]
        console.open(client)
        page.get_by_role("link", name="Import a file").click()
        console.choose_file("text,label\n" + "\n".join(map(",".join, sorted(rows))))
        expect(console.card("Preview").get_by_role("cell", name=HOSTILE)).to_be_visible()
        assert stored(client) == set()
        console.button("Import").click()
        page.get_by_role("link", name="Try a query now").click()
        assert stored(client) == rows

        console.ask(query)
        expect(console.card("Ranking").locator("summary").first).to_contain_text(HOSTILE)
        expect(console.card("Word alignment").get_by_role("img")).to_contain_text("delivery")

        console.ask("pizza")
        console.button("Another class…").click()
        console.pick(HOSTILE)
        expect(console.answer.get_by_role("heading")).to_have_text(HOSTILE)
        assert stored(client) == rows | {("pizza", HOSTILE)}

        console.visit("Evaluation")
        console.button("Run evaluation").click()
        expect(console.card("Results")).to_contain_text(
            f"{client.ok('POST', '/evaluate', {})['accuracy']:.1%}"
        )
        console.button(f"{HOSTILE} taken for food: 1 example").click()
        expect(console.card("Mistakes").get_by_role("row")).to_have_count(2)
        console.button("Delete “pizza”").click()
        expect(console.card("Mistakes")).to_contain_text("Changed")
        assert stored(client) == rows

        console.visit("Models")
        console.button("Retrain").click()
        console.dialog.get_by_text("Options").click()
        console.dialog.get_by_label("Steps").fill("1")
        console.button("Start").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_hidden(timeout=1000 * JOB_SECONDS)
        [job] = client.ok("GET", "/admin/jobs")["items"]
        assert job["activated"], job
        expect(page.get_by_role("row").filter(has_text="Active")).to_contain_text(job["model"])
        page.get_by_text("It took").click()
        expect(page.get_by_role("row", name="publishing")).to_contain_text(
            f"{job['metrics']['seconds']['publishing']:.1f}"
        )
        assert client.classify(query)["model"] == job["model"] != base

        console.button("Compare").click()
        expect(console.card("Compare").get_by_role("columnheader", name=job["model"]).first).to_be_visible()

        console.button("Roll back").click()
        console.says(f"{base} answers now")
        console.visit("Try a query")
        console.ask(query)
        expect(console.answer).to_contain_text(f"Answered by {base}")
        expect(console.main.locator("img")).to_have_count(0)
