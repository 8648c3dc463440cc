"""The console in a real browser, as a user meets it: by roles and labels."""

import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.server import eventually

ADMIN_KEY = "the-admin-key"
HOSTILE = "<img src=x onerror=alert(1)>"
PAGES = {
    "query": "Try a query",
    "classes": "Classes",
    "examples": "Examples",
    "transfer": "Import and export",
    "evaluate": "Evaluation",
    "conflicts": "Conflicts",
    "queries": "Find intents",
    "review": "Review inbox",
    "label": "Label",
    "traffic": "Traffic",
    "models": "Models",
    "history": "History",
    "settings": "Settings",
}
_POSTS_THAT_READ = ("/classify", "/evaluate", "/discover")


class Console:
    """Gathers `problems`: script errors, alerts, requests to elsewhere, and all that the browser logs as an
    error, which includes each breach of the content security policy and each refused request. And
    `writes`: the requests that would change something."""

    def __init__(self, page):
        self.page = page
        self.problems = []
        self.writes = []
        self._origin = None
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.answer = page.get_by_role("region", name="Answer")
        self.toast = page.locator("#toasts")
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("dialog", lambda alert: (self.problems.append(f"alert: {alert.message}"), alert.dismiss()))
        page.on("request", self._note)

    def _note(self, request):
        if not request.url.removeprefix("blob:").startswith(self._origin):
            self.problems.append(f"request: {request.url}")
        path = urlsplit(request.url).path
        if request.method != "GET" and path not in _POSTS_THAT_READ and "dry_run=true" not in request.url:
            self.writes.append(f"{request.method} {path}")

    def open(self, client, address=None, *, with_key=True):
        """A page of the client's project, or `/` itself."""
        if with_key and self._origin is None and "authorization" in client.headers:
            key = client.headers["authorization"].removeprefix("Bearer ")
            self.page.add_init_script(f"sessionStorage['intently.key'] ??= {key!r}")
        self._origin = str(client.base_url).rstrip("/")
        self.page.goto(self._origin + (f"/#/{client.project}/{address}" if address else "/"))
        self.settle()

    def visit(self, name):
        self.page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
        self.shows_page(name)

    def shows_page(self, name):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(name)
        self.settle()

    def settle(self):
        """A button stays busy while the dialog that it opened is."""
        busy = "#app:empty, body:not(:has(dialog)) [aria-busy], dialog [aria-busy]"
        expect(self.page.locator(busy)).to_have_count(0)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def choose_file(self, content, name="intents.csv", encoding="utf-8"):
        data = content if isinstance(content, bytes) else content.encode(encoding)
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.page.locator("input[type=file]").set_input_files(file)

    def ask(self, text):
        self.page.get_by_label("Query", exact=True).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()

    def pick(self, name):
        """In an open list of classes or projects."""
        self.dialog.get_by_role("combobox").fill(name)
        self.page.keyboard.press("Enter")

    def says(self, message):
        expect(self.toast).to_contain_text(message)
        self.settle()

    def undo(self):
        self.button("Undo").click()
        self.says("Undone")

    def pause(self):
        """Long enough that the next press of the same control is no double press."""
        self.page.wait_for_timeout(550)

    def shows_alert(self, message):
        """Whole, in the window, and in a role that a screen reader announces."""
        alert = self.page.get_by_role("alert").filter(has_text=message)
        expect(alert).to_be_in_viewport(ratio=0.95)

    def comes_back(self):
        """As when its window gets the focus again, which a headless one never loses."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def add_examples(self, *texts):
        """On a class's page."""
        self.button("Add examples").click()
        self.dialog.get_by_label("Examples").fill("\n".join(texts))
        self.button("Add", self.dialog).click()

    def edit_class(self, **fields):
        self.button("Edit class").click()
        for label, value in fields.items():
            self.dialog.get_by_label(label).fill(value)
        self.button("Save").click()

    def hold(self, pattern):
        """Keeps the next such request back, until the function that this returns is called."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=1)

        def release(after=lambda: None):
            while not held:
                self.page.wait_for_timeout(20)
            after()
            held[0].continue_()

        return release

    def allow_refusals(self, *statuses):
        """The browser logs every 4xx as an error, even those that the test has asked for."""
        self.problems = [one for one in self.problems if not any(f"status of {s} " in one for s in statuses)]


def stored(client):
    """Every example, as pairs of a text and its label."""
    return {(one["text"], one["label"]) for one in client.ok("GET", "/examples", limit=1000)["items"]}


def configure(client, **settings):
    return client.ok("PATCH", f"/projects/{client.project}", settings)


def settings_of(client):
    return client.ok("GET", f"/projects/{client.project}")


def log_queries(client, texts):
    configure(client, log_queries=True)
    client.classify_all(texts, threshold=1)
    eventually(lambda: client.ok("GET", "/review")["queries"] >= len(texts))


def wait_until_idle(server):
    """For work that nobody waits for any more, and that must end without storing anything."""

    def is_idle():
        before = server.cpu_seconds()
        time.sleep(0.7)
        return server.cpu_seconds() - before < 0.03

    eventually(is_idle, seconds=120)
