"""Keys, projects, the keyboard, and small screens."""

from playwright.sync_api import expect

from tests.support.bank import BANK
from tests.support.console import ADMIN_KEY, HOSTILE, PAGES, log_queries, settings_of, stored
from tests.support.server import Server, eventually, run_cli

UNNAMED_CONTROLS = """() => [...document.querySelectorAll("a, button, input, select, textarea")]
  .filter((one) => !(one.ariaLabel || one.labels?.length || (one.matches("a, button") && one.textContent)))
  .map((one) => one.outerHTML)"""


def enter_key(console, key):
    console.page.get_by_label("API key", exact=True).fill(key)
    console.page.keyboard.press("Enter")


def test_a_key_is_asked_for_checked_and_forgotten(console, shared_server, backend):
    server, page = shared_server(backend, api_key=ADMIN_KEY), console.page
    client = server.client()
    client.teach({"greeting": ["hello"]})
    scopes = ("classify", "write")
    made = [
        run_cli(server.database_url, "keys", "create", "--scope", s, "--project", client.project)
        for s in scopes
    ]
    too_narrow, narrow = (one.stdout.strip() for one in made)
    eventually(lambda: server.client(client.project, narrow).get("/info").is_success)

    console.open(client, with_key=False)
    for key, refusal in (("wröng ключ", "The key is wrong"), (too_narrow, "may only classify")):
        enter_key(console, key)
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    enter_key(console, narrow)
    expect(console.button(f"Switch project: {client.project}")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(console.main).to_contain_text("It takes a key with admin rights")
    expect(console.button("Enter another key")).to_be_visible()

    console.visit("Settings")
    page.get_by_label("Threshold").fill("0.3")
    console.button("Save").click()
    console.button("Enter another key").click()
    enter_key(console, ADMIN_KEY)
    expect(console.dialog).to_be_hidden()
    console.button("Save").click()
    console.says("Saved")
    assert settings_of(client)["threshold"] == 0.3
    console.visit("Models")
    page.reload()
    console.shows_page("Models")
    assert ADMIN_KEY not in page.url + str(page.context.storage_state())

    console.button("API key").click()
    console.button("Forget the key").click()
    console.shows_page("Enter your key")
    console.allow_refusals(401, 403)


def test_a_project_is_created_configured_and_deleted(console, bank):
    name = f"{bank.project}-new"
    console.open(bank, "settings")
    console.button(f"Switch project: {bank.project}").click()
    console.pick("not a name")
    expect(console.dialog.get_by_role("alert")).to_be_visible()
    console.pick(name)
    expect(console.main).to_contain_text(name)
    console.page.get_by_label("Retriever").select_option("hybrid")
    console.button("Save").click()
    console.says("Saved")
    assert bank.ok("GET", f"/projects/{name}")["retriever"] == "hybrid"

    console.button("Delete project…").click()
    for typed, remains in ((bank.project, True), (name, False)):
        console.dialog.get_by_role("textbox").fill(typed)
        console.button("Delete project").click()
        expect(
            console.dialog.get_by_role("alert") if remains else console.toast.get_by_text("Deleted")
        ).to_be_visible()
        assert bank.get(f"/projects/{name}").is_success == remains


def test_the_keyboard_alone_corrects_searches_moves_deletes_and_undoes(console, bank):
    keyboard, before = console.page.keyboard, stored(bank)

    def tab_to(target, key="Tab"):
        target.wait_for()
        for _ in range(40):
            keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                expect(target).to_have_css("outline-style", "solid")
                return
        raise AssertionError(f"{key} never reached {target}")

    console.open(bank, "query")
    keyboard.type("my card has vanished\n")
    tab_to(console.button("This one: balance"))
    keyboard.press("Enter")
    console.says("Stored under balance")
    expect(console.button("This one: balance")).to_be_focused()  # although it has moved up the ranking

    tab_to(console.page.get_by_role("link", name="Examples"), "Shift+Tab")
    keyboard.press("Enter")
    console.shows_page("Examples")
    keyboard.type("/vanished")
    expect(console.main.locator("tbody tr")).to_have_count(1)
    move = console.button("Move “my card has vanished”")
    tab_to(move)
    keyboard.press("Enter")
    expect(console.dialog.get_by_role("combobox")).to_be_focused()
    keyboard.press("Escape")
    console.settle()
    expect(move).to_be_focused()
    keyboard.press("Enter")
    keyboard.press("ArrowDown")
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    console.says(f"Moved to {list(BANK)[2]}")

    tab_to(console.button("Delete “my card has vanished”"))
    keyboard.press("Space")
    console.says("Deleted")
    expect(console.main.locator(":focus")).to_have_count(1)
    assert stored(bank) == before
    keyboard.press("Control+z")
    console.says("Undone")
    assert stored(bank) - before == {("my card has vanished", list(BANK)[2])}


def test_every_page_fits_a_phone_names_its_controls_and_keeps_text_as_text(console, client):
    page = console.page
    client.teach({HOSTILE: [HOSTILE, "x" * 300], "W" * 256: [HOSTILE, "hello"], "تحية": ["مرحبا", "أهلا"]})
    log_queries(client, [f"{HOSTILE} again", "y" * 300])
    page.set_viewport_size({"width": 360, "height": 700})
    addresses = {**PAGES, f"query?text={HOSTILE}": "Try a query", f"class?name={'W' * 256}": "W" * 256}
    for address, title in addresses.items():
        console.open(client, address)
        console.shows_page(title)
        if address == "evaluate":
            console.button("Run evaluation").click()
            expect(console.card("Mistakes")).to_contain_text(HOSTILE)
        assert page.locator(".viewport").evaluate("node => node.scrollWidth") <= 360, address
        assert page.evaluate(UNNAMED_CONTROLS) == [], address
        expect(console.main.locator("img")).to_have_count(0)
    console.button("Menu").click()
    console.visit("Classes")


def test_the_theme_follows_the_system_until_one_is_chosen(console, bank):
    def background():
        return console.page.evaluate("getComputedStyle(document.body).backgroundColor")

    console.open(bank, "classes")
    light = background()
    console.page.emulate_media(color_scheme="dark")
    assert background() != light
    console.button("System theme").click()
    console.page.reload()
    expect(console.button("Light theme")).to_be_visible()
    assert background() == light


def test_pages_ask_for_no_more_than_they_show_among_ten_thousand_classes(
    console, database_url, tiny_settings
):
    with Server(database_url, **tiny_settings) as server:
        client = server.client()
        client.teach({f"topic {number}": [f"parcel {number}"] for number in range(10_000)})
        sizes = []
        console.page.on(
            "response", lambda response: sizes.append(int(response.headers.get("content-length", 0)))
        )
        for address in (*PAGES, "query?text=parcel"):
            console.open(client, address)
            if address == "evaluate":
                console.button("Run evaluation").click()
                expect(console.card("Confusion matrix")).to_be_visible(timeout=300_000)
                sizes.clear()  # an evaluation does name every class
            assert console.page.locator("*").count() < 3000, address
            assert max(sizes, default=0) < 200_000, address
        console.button("Another class…").click()
        console.pick("topic 9999")
        console.says("Stored under topic 9999")
