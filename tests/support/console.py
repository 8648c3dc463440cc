"""The console in a real browser, as a user meets it: by roles and labels."""

from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)>"
PAGES = {
    "query": "Try a query",
    "classes": "Classes",
    "examples": "Examples",
    "transfer": "Import and export",
    "evaluate": "Evaluation",
    "conflicts": "Conflicts",
    "review": "Review inbox",
    "models": "Models",
    "settings": "Settings",
}


class Console:
    """Gathers `problems`: script errors, alerts, requests to elsewhere, and all that the browser logs as an
    error, which includes each breach of the content security policy and each refused request."""

    def __init__(self, page):
        self.page = page
        self.problems = []
        self._origin = None
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.answer = page.get_by_role("region", name="Answer")
        self.toast = page.locator("#toasts")
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("dialog", lambda alert: (self.problems.append(f"alert: {alert.message}"), alert.dismiss()))
        page.on("request", self._check_origin)

    def _check_origin(self, request):
        if not request.url.removeprefix("blob:").startswith(self._origin):
            self.problems.append(f"request: {request.url}")

    def open(self, client, address=None):
        """A page of the client's project, or `/` itself."""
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
        expect(self.page.locator("#app:empty, [aria-busy]")).to_have_count(0)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def choose_file(self, content, name="intents.csv"):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}
        self.page.get_by_label("File to import").set_input_files(file)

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

    def allow_refusals(self, *statuses):
        """The browser logs every 4xx as an error, even those that the test has asked for."""
        self.problems = [one for one in self.problems if not any(f"status of {s} " in one for s in statuses)]


def stored(client):
    """Every example, as pairs of a text and its label."""
    return {(one["text"], one["label"]) for one in client.ok("GET", "/examples", limit=1000)["items"]}
