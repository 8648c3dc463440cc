"""A project as plain dictionaries and sets, and random writes that say what they should do to it."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from random import Random
from urllib.parse import quote

import httpx

from tests.support.tiny import tiny_task

NAMES = [*tiny_task(), "faq/hours", "What is it?", "تحية", *(f"intent_{n}" for n in range(9))]
TEXTS = [*(text for texts in tiny_task(6).values() for text in texts), "🙏", "😡", "é", "pizza"]
UNSET = {"description": None, "threshold": None, "metadata": None, "group": None, "patterns": []}
SETTINGS = {"threshold": None, "retriever": "faiss", "log_queries": False, "log_retention_days": 30}
SETTINGS |= {"log_sample": 0, "log_redact": True, "multi_label": False, "history_days": 90}
SETTINGS |= {"confidence_slope": 1, "confidence_intercept": 0, "out_of_scope_share": None}


@dataclass
class Project:
    model: str
    revision: int = 0
    settings: dict = field(default_factory=SETTINGS.copy)
    classes: dict = field(default_factory=dict)  # each name's description, threshold and metadata
    examples: set = field(default_factory=set)  # of a label, which is None for out of scope, and a text

    def remove(self, label):
        self.classes.pop(label, None)
        self.examples = {example for example in self.examples if example[0] != label}


def observe(client):
    """The project as the server has it, or None. Nobody may be writing to it."""
    response = client.get(f"/projects/{client.project}")
    if response.status_code == 404:
        return None
    details, export = response.raise_for_status().json(), client.ok("GET", "/export", format="json")
    examples = [(entry["name"], text) for entry in export["classes"] for text in entry["examples"]]
    examples += [(None, text) for text in export["out_of_scope"]]
    counts = [item["example_count"] for item in client.ok("GET", "/classes", limit=1000)["items"]]
    assert counts == [len(entry["examples"]) for entry in export["classes"]]
    assert (details["class_count"], len(examples)) == (len(counts), len(set(examples)))
    classes = {entry["name"]: {key: entry[key] for key in UNSET} for entry in export["classes"]}
    return Project(details["model"], details["revision"], export["settings"], classes, set(examples))


class Unanswered(Exception):
    """The server went away or said 503, so the write may have happened or not."""


class Author:
    """The one writer of a project. Each write is a method that changes `after` and returns its request."""

    def __init__(self, client, models, seed):
        self.client = client
        self.models = models  # the default first
        self.random = Random(seed)
        self.expected = Project(models[0]) if client.project == "default" else None
        self.possible = []  # what an unanswered write would have made of it
        self.acknowledged = 0
        self.deleted_at = 0  # the revision that deleted the project, from which its namesake goes on

    def write(self, *kinds):
        [kind] = self.random.choices(*zip(*((k, WRITES[k]) for k in kinds or WRITES), strict=True))
        after = deepcopy(self.expected) or Project(self.models[0], self.deleted_at)
        after.revision += 1
        status, method, path, options = kind(self, after)
        if kind is Author.delete_project:
            after = Project(self.models[0], after.revision) if self.client.project == "default" else None
        elif status < 300 and kind is not Author.switch and self.random.random() < 0.1:
            moved = self.random.random() < 0.5
            options.setdefault("params", {})["if_revision"] = (
                after.revision - 1 if self.expected else 0
            ) + moved
            status = 412 if moved else status
        self.possible = [after] if status < 300 else []
        response = self._send(method, path, **options)
        self.possible = []
        assert response.status_code == status, (method, path, options, response.text)
        if status < 300:
            assert after is None or response.headers["x-revision"] == str(after.revision)
            self._expect(after)
            self.acknowledged += 1

    def check(self):
        """Returns whether an unanswered write turned out to have happened."""
        found, before = observe(self.client), self.expected
        assert found == before or found in self.possible, (found, before, self.possible)
        self._expect(found)
        self.possible = []
        return found != before

    def check_answer(self):
        """An example's own text is matched to a class that holds it, at the latest revision."""
        project = self.expected
        unlabelled = {text for label, text in project.examples if label is None} if project else set()
        texts = sorted({text for _, text in project.examples} - unlabelled) if project else []
        text = self.random.choice(texts or TEXTS)
        response = self.client.post("/classify", json={"text": text, "top_k": 10})
        assert response.status_code == (200 if project else 404), response.text
        if project:
            answer = response.json()
            ranked = [one["label"] for one in answer["ranking"]]
            assert (answer["revision"], answer["model"]) == (project.revision, project.model)
            assert len(project.classes.keys() & ranked) == len(ranked) == min(10, len(project.classes))
            if texts and sum(held == text for _, held in project.examples) == 1:
                assert (ranked[0], text) in project.examples

    def create(self, after):
        names = self.random.sample(NAMES, self.random.choice([1, 1, 2]))
        status = 409 if after.classes.keys() & names else 201
        body = [{"name": name, **self._overwrite(after, name)} for name in names]
        return status, "POST", "/classes", {"json": body}

    def put(self, after):
        name = self.random.choice(NAMES)
        status = 200 if name in after.classes else 201
        return status, "PUT", _path(name), {"json": self._overwrite(after, name)}

    def patch(self, after):
        name, body = self.random.choice(NAMES), self._class_settings()
        new_name = self.random.choice([name, self.random.choice(NAMES)])
        status = 404 if name not in after.classes else 409 if name != new_name in after.classes else 200
        after.classes[new_name] = after.classes.pop(name, {}) | body
        after.examples = {(new_name if label == name else label, text) for label, text in after.examples}
        return status, "PATCH", _path(name), {"json": {"name": new_name, **body}}

    def delete(self, after):
        name = self.random.choice(NAMES)
        status = 204 if name in after.classes else 404
        after.remove(name)
        return status, "DELETE", _path(name), {}

    def add_examples(self, after):
        label, texts = self._label(), self._texts()
        after.examples |= {(label, text) for text in texts}
        status = 201 if label in (None, *after.classes) else 404
        return status, "POST", "/examples", {"json": {"label": label, "texts": texts}}

    def move_example(self, after):
        example_id, label, text = self._take_example(after)
        body = self._some({"label": self._label(), "text": self.random.choice(TEXTS)})
        label = body.get("label", label)
        after.examples.add((label, body.get("text", text)))
        status = 200 if example_id and label in (None, *after.classes) else 404
        return status, "PATCH", f"/examples/{example_id}", {"json": body}

    def delete_example(self, after):
        example_id, _, _ = self._take_example(after)
        return 204 if example_id else 404, "DELETE", f"/examples/{example_id}", {}

    def import_file(self, after):
        rows = [
            (self._label(), self.random.choice([*TEXTS, f"text {self.random.randrange(10**6)}"]))
            for _ in range(self.random.randint(1, 100))
        ]
        mode, labels = self.random.choice(["merge", "replace"]), {label for label, _ in rows} - {None}
        if mode == "replace":
            after.classes = {name: after.classes[name] for name in labels & after.classes.keys()}
            after.examples = set()
        after.classes = dict.fromkeys(labels, UNSET) | after.classes
        after.examples.update(rows)
        content = "\n".join(json.dumps({"label": label, "text": text}) for label, text in rows)
        return 200, "POST", "/import", {"content": content, "params": {"mode": mode}}

    def switch(self, after):
        after.model = self.random.choice(self.models)
        return 200, "POST", f"/admin/models/{after.model}/activate", {}

    def configure(self, after):
        retriever = self.random.choice(["faiss", "bm25", "hybrid"])
        body = self._some({"threshold": self.random.choice([None, 0.2]), "retriever": retriever})
        after.settings |= body
        return 200, "PATCH", f"/projects/{self.client.project}", {"json": body}

    def delete_project(self, after):
        return 204 if self.expected else 404, "DELETE", f"/projects/{self.client.project}", {}

    def _expect(self, project):
        if self.expected and not project:
            self.deleted_at = self.expected.revision + 1
        self.expected = project

    def _send(self, method, path, **options):
        try:
            response = self.client.request(method, path, **options)
        except httpx.TransportError as error:
            raise Unanswered(str(error)) from error
        if response.status_code == 503:
            raise Unanswered(response.json()["detail"])
        return response

    def _overwrite(self, after, name):
        settings, texts = self._class_settings(), self._texts()[1:]
        after.remove(name)
        after.classes[name] = UNSET | settings
        after.examples |= {(name, text) for text in texts}
        return {"examples": texts, **settings}

    def _take_example(self, after):
        """Its id, label and text. With no example to take, an id that none has."""
        if not after.examples:
            return 0, None, ""
        offset = self.random.randrange(len(after.examples))
        [item] = self._send("GET", "/examples", params={"limit": 1, "offset": offset}).json()["items"]
        after.examples.remove((item["label"], item["text"]))
        return item["id"], item["label"], item["text"]

    def _class_settings(self):
        description, threshold = self.random.choice([None, *TEXTS]), self.random.choice([None, 0.5])
        return self._some({"description": description, "threshold": threshold, "metadata": [threshold]})

    def _some(self, fields):
        return {key: value for key, value in fields.items() if self.random.random() < 0.6}

    def _label(self):
        return self.random.choice([None, None, *NAMES])

    def _texts(self):
        return self.random.choices(TEXTS, k=self.random.randint(1, 5))


WRITES = {  # with how often each comes
    Author.create: 10,
    Author.put: 15,
    Author.patch: 15,
    Author.delete: 10,
    Author.add_examples: 15,
    Author.move_example: 15,
    Author.delete_example: 10,
    Author.import_file: 4,
    Author.switch: 3,
    Author.configure: 2,
    Author.delete_project: 1,
}


def write_until_unanswered(author, *kinds):
    """Returns why it was not answered."""
    try:
        while True:
            author.write(*kinds)
    except Unanswered as error:
        return str(error)


def _path(name):
    return f"/classes/{quote(name, safe='')}"
