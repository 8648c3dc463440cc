"""Random labellings, undos, promotions and erasures. Each dry run must say just what its write then does."""

import re
from collections import Counter
from copy import deepcopy

from tests.faults.reference import TEXTS, UNSET, WRITES, Author

WORDS = sorted({word for text in TEXTS for word in re.findall("[a-z]+", text)})


class Curator(Author):
    """It also knows the project's queries, and which of them each revision took or gave back."""

    def __init__(self, client, models, seed):
        super().__init__(client, models, seed)
        self.queries = {}  # by text, as they are listed
        self.moved = {}  # by revision, each query that it moved as that was before: None if it was labelled
        self.done = Counter()
        self.write(Author.put)

    def edit(self):
        self.write(*(kind for kind in WRITES if kind is not Author.delete_project))

    def label(self):
        texts = [f"{self.random.choice(TEXTS)} {self.expected.revision} {number}" for number in range(3)]
        self.client.ok("POST", "/queries", {"texts": texts + texts[:1]})
        self.queries |= {text: query for text, query in self._listed().items() if text in texts}
        label, chosen = self._label(), self.random.sample(sorted(self.queries), 2)
        self.client.ok(
            "POST", "/review", {"ids": [self.queries[text]["id"] for text in chosen], "label": label}
        )
        self.expected.revision += 1
        if label is not None:
            self.expected.classes.setdefault(label, UNSET)
        self.expected.examples |= {(label, text) for text in chosen}
        self._move(dict.fromkeys(chosen))

    def undo(self):
        revision = max(2, self.expected.revision - self.random.choice([0, 0, 1, 2]))
        body = {"undo": revision}
        seen = self.client.post("/revert", json=body, params={"dry_run": True})
        if seen.status_code != 200:
            assert self.client.post("/revert", json=body).json() == seen.json()
            assert seen.json()["code"] in ("undo_conflict", "revision_not_found")
            return
        self._confirm("/revert", body, seen.json())
        moved = self._move(self.moved.get(revision, {}))
        assert seen.json()["queries_restored"] + seen.json()["queries_removed"] == len(moved)
        self.done["queries moved by an undo"] += len(moved)

    def promote(self, source):
        body, shown = {"from": source.client.project}, deepcopy(source.expected)
        seen = self.client.ok("POST", "/promote", body, dry_run=True)
        source.edit()
        self._confirm("/promote", body | {"revision": seen["from_revision"]}, seen)
        assert (self.expected.classes, self.expected.examples) == (shown.classes, shown.examples)
        self.done["examples changed by a promotion"] += seen["examples_total"]

    def erase(self):
        word, project = self.random.choice(WORDS), self.expected
        pattern = re.compile(rf"\b{word}\b", re.IGNORECASE)
        examples = {example for example in project.examples if pattern.search(example[1])}
        queries = list(filter(pattern.search, self.queries))
        seen = self.client.ok("POST", "/erase", {"containing": word}, dry_run=True)
        for kind, texts in {"example": [text for _, text in examples], "query": queries}.items():
            assert sorted(found["text"] for found in seen["matches"] if found["kind"] == kind) == sorted(
                texts
            )
        done = self.client.ok("POST", "/erase", {"containing": word, "preview": seen["preview"]})
        project.revision += 1
        assert done == seen | {"matches": [], "dry_run": False, "revision": project.revision}
        project.examples -= examples
        for name, settings in project.classes.items():
            description = settings["description"] and pattern.sub("[erased]", settings["description"])
            project.classes[name] = settings | {"description": description}
        for held in (self.queries, *self.moved.values()):
            for text in list(filter(pattern.search, held)):
                del held[text]
        self.done["texts erased"] += len(examples) + len(queries)

    def check(self):
        assert self._listed() == self.queries
        return super().check()

    def _confirm(self, path, body, seen):
        """The dry run's own words become the expected project, which `check` compares with the real one."""
        project = self.expected
        done = self.client.ok("POST", path, body, if_revision=seen["revision"])
        project.revision += 1
        assert done == seen | {"dry_run": False, "revision": project.revision}
        new_names = {}
        for old, new in ((change["old"], change["new"]) for change in seen["classes"]):
            if old:
                del project.classes[old["name"]]
                new_names[old["name"]] = (new or old)["name"]
        for new in filter(None, (change["new"] for change in seen["classes"])):
            project.classes[new["name"]] = {key: new[key] for key in UNSET}
        project.examples = {(new_names.get(label, label), text) for label, text in project.examples}
        old, new = (
            {(values["label"], values["text"]) for change in seen["examples"] if (values := change[side])}
            for side in ("old", "new")
        )
        project.examples = project.examples - old | new
        project.settings |= {change["name"]: change["new"] for change in seen["settings"]}
        project.model = project.settings.pop("model", project.model) or self.models[0]

    def _move(self, wanted):
        changed = {text: query for text, query in wanted.items() if self.queries.get(text) != query}
        self.moved[self.expected.revision] = {text: self.queries.get(text) for text in changed}
        self.queries = {text: query for text, query in (self.queries | changed).items() if query}
        return changed

    def _listed(self):
        return {query["text"]: query for query in self.client.ok("GET", "/queries", limit=1000)["items"]}
