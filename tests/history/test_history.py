from random import Random

import pytest

from intently_models.artifact.folder import pack
from tests.faults.reference import TEXTS, WRITES, Author, observe
from tests.support.bank import BANK, PARAPHRASES
from tests.support.databases import OF_PROJECT, run_sql
from tests.support.server import Server, assert_problem, run_cli
from tests.support.training import LONG


def exported(client, **params):
    return client.ok("GET", "/export", format="json", **params)


def answers(client, texts=tuple(PARAPHRASES)):
    return [
        {**one, "id": None, "revision": None, "project": None} for one in client.classify_all(texts, top_k=10)
    ]


def test_every_earlier_revision_comes_back_exactly(database_url, tiny_settings, store_models):
    models, random = store_models(database_url), Random(0)
    with Server(database_url, **tiny_settings) as server, Server(database_url, **tiny_settings) as replica:
        author = Author(server.client(), models, 3)
        client, other, copy = author.client, replica.client(author.client.project), server.client()
        kinds, states = [kind for kind in WRITES if kind is not Author.delete_project], {}
        while len(states) < (200 if LONG else 35):
            author.write(*kinds)
            if author.expected:
                states[author.expected.revision] = exported(client), answers(client, TEXTS[:4])
        for revision in random.sample(sorted(states), len(states)):
            assert exported(client, revision=revision) == states[revision][0]
            copy.ok("POST", "/promote", {"from": client.project, "revision": revision})
            assert (exported(copy), answers(copy, TEXTS[:4])) == states[revision]
            client.ok("POST", "/revert", {"to": revision})
            assert (exported(other), answers(other, TEXTS[:4])) == states[revision]
            diff = client.ok("GET", "/diff", **{"from": revision})
            assert diff["classes"] == diff["examples"] == diff["settings"] == []


def test_undoing_any_write_is_exact_or_refused(database_url, tiny_settings, store_models):
    models, random, outcomes = store_models(database_url), Random(1), set()
    with Server(database_url, **tiny_settings) as server:
        author = Author(server.client(), models, 5)
        client, kinds = author.client, [kind for kind in WRITES if kind is not Author.delete_project]
        for _ in range(60):
            author.write(*kinds)
        for revision in random.sample(range(1, author.expected.revision + 1), 25):
            before = exported(client)
            response = client.post("/revert", json={"undo": revision})
            outcomes.add(response.status_code)
            if response.is_success:
                observe(client)
                client.ok("POST", "/revert", {"undo": response.json()["revision"]})
            assert exported(client) == before
    assert outcomes == {200, 409}


def test_a_write_has_its_author_and_its_old_and_new_values(bank):
    bank.patch(
        "/classes/balance", json={"name": "funds", "threshold": 0.7}, headers={"X-Author": "Zoë".encode()}
    )
    [example] = bank.ok("GET", "/examples", text="I lost my card")["items"]
    bank.ok("PATCH", f"/examples/{example['id']}", {"label": "funds"})
    bank.ok("PATCH", f"/projects/{bank.project}", {"threshold": 0.2})
    listed = bank.ok("GET", "/history")["items"]
    assert [(one["revision"], one["author"], one["action"], one["summary"]) for one in listed] == [
        (4, None, "patch_project", "Set threshold"),
        (3, None, "patch_example", "Changed 1 example"),
        (2, "Zoë", "patch_class", "Changed 1 class"),
        (1, None, "create_classes", "Added 4 classes, added 20 examples"),
    ]
    for name, revisions in {
        "balance": [3, 2, 1],
        "funds": [3, 2, 1],
        "card_lost": [3, 1],
        "none": [],
    }.items():
        assert [
            one["revision"] for one in bank.ok("GET", "/history", **{"class": name})["items"]
        ] == revisions
    diff = bank.ok("GET", "/diff", **{"from": 1, "to": 4})
    [renamed], [moved] = diff["classes"], diff["examples"]
    assert (renamed["old"]["name"], renamed["new"]["name"], renamed["new"]["threshold"]) == (
        "balance",
        "funds",
        0.7,
    )
    assert (moved["old"]["label"], moved["new"]) == (
        "card_lost",
        {"text": "I lost my card", "label": "funds"},
    )
    assert diff["settings"] == [{"name": "threshold", "old": None, "new": 0.2}]
    assert {one["new"]["label"] for one in bank.ok("GET", "/history/1")["examples"]} == set(BANK)
    assert_problem(bank.get("/history/5"), 404, "it is at 4")


def test_its_size_follows_the_change(server, bank):
    bank.ok("PUT", "/classes/balance", {"examples": [*BANK["balance"], "one more"]})
    rows = f"SELECT count(*) FROM history_items WHERE revision = 2 AND {OF_PROJECT}"
    assert run_sql(server.database_url, rows, name=bank.project) == [(1,)]


def test_an_undo_keeps_later_work_or_is_refused(bank):
    bank.ok("POST", "/classes", {"name": "greet", "examples": ["hello"]})
    bank.ok("DELETE", "/classes/balance")
    bank.ok("POST", "/examples", {"label": "greet", "texts": ["hi"]})
    assert_problem(bank.post("/revert", json={"undo": 2}), 409, "more examples")
    assert bank.ok("POST", "/revert", {"undo": 3}, dry_run=True)["examples_total"] == 5
    assert_problem(bank.post("/revert", json={"undo": 3}, params={"if_revision": 3}), 412)
    assert bank.ok("POST", "/revert", {"undo": 3}, if_revision=4)["revision"] == 5
    assert bank.classify("tell me my account balance please")["label"] == "balance"
    assert len(bank.ok("GET", "/classes/greet")["examples"]) == 2
    assert_problem(bank.post("/revert", json={"undo": 3}), 409)


def test_a_revision_past_the_history_is_gone(server, bank):
    bank.ok("DELETE", "/classes/balance")
    aged = f"UPDATE history SET at = '2001-01-01 00:00:00' WHERE revision = 1 AND {OF_PROJECT}"
    run_sql(server.database_url, aged, name=bank.project)
    assert_problem(bank.get("/history/1"), 410, "90 days")
    assert_problem(bank.post("/revert", json={"to": 0}), 410)
    assert len(exported(bank, revision=1)["classes"]) == 4
    bank.ok("PATCH", f"/projects/{bank.project}", {"history_days": 0})
    assert_problem(bank.get("/export", params={"revision": 1}), 410, "keeps no history")
    assert bank.ok("GET", "/history")["total"] == 0


def test_undoing_needs_the_scope_of_the_write_and_promoting_both_projects(database_url):
    def key(*flags):
        return run_cli(database_url, "keys", "create", *flags).stdout.strip()

    keys = key("--scope", "write", "--name", "editor"), key("--scope", "admin", "--project", "live")
    with Server(database_url, api_key="root") as server:
        admin, (editor, owner) = server.client("live"), (server.client("live", one) for one in keys)
        editor.post("/classes", json={"name": "greet"}, headers={"X-Author": "someone else"})
        admin.ok("PATCH", "/projects/live", {"threshold": 0.9})
        admin.ok("POST", "/import", [{"text": "hi", "label": "greet"}], mode="replace")
        assert admin.ok("GET", "/history/1")["author"] == "editor"
        for body in ({"undo": 2}, {"undo": 3}, {"to": 1}):
            assert_problem(editor.post("/revert", json=body), 403, "admin")
        editor.ok("POST", "/classes", {"name": "other"})
        editor.ok("POST", "/revert", {"undo": 4})
        assert_problem(owner.post("/promote", json={"from": "default"}), 403)


@pytest.mark.parametrize("way", ["promotion", "import"])
def test_what_staging_has_cleared_is_cleared(server, bank, way):
    live = server.client()
    live.ok(
        "POST", "/classes", {"name": "balance", "threshold": 0.9, "metadata": {"a": 1}, "description": "old"}
    )
    live.ok("PATCH", f"/projects/{live.project}", {"threshold": 0.8})
    if way == "import":
        live.ok("POST", "/import", exported(bank), mode="replace", settings=True)
    else:
        preview = live.ok("POST", "/promote", {"from": bank.project}, dry_run=True)
        assert [(one["name"], one["change"]) for one in preview["classes"] if one["old"]] == [
            ("balance", "changed")
        ]
        assert live.ok("GET", "/classes")["total"] == 1
        done = live.ok("POST", "/promote", {"from": bank.project}, if_revision=preview["revision"])
        assert done["examples"] == preview["examples"]
    now, wanted = exported(live), exported(bank)
    assert sorted(now.pop("classes"), key=str) == sorted(wanted.pop("classes"), key=str)
    assert now == wanted


def test_a_promoted_model_outlives_its_project(database_url, tiny_settings, variants):
    with Server(database_url, **tiny_settings) as server:
        staging, live = server.client(), server.client()
        staging.teach(BANK)
        model = staging.post("/admin/models", content=pack(variants[0])).json()
        staging.ok("POST", f"/admin/models/{model['id']}/activate")
        assert live.ok("POST", "/promote", {"from": staging.project}, dry_run=True)["revision"] == 0
        assert_problem(live.get("/classes"), 404)
        live.ok("POST", "/promote", {"from": staging.project}, if_revision=0)
        staging.ok("DELETE", f"/projects/{staging.project}")
        [active] = [one for one in live.ok("GET", "/admin/models")["items"] if one["active"]]
        assert active["fingerprint"] == model["fingerprint"]
        assert live.classify("I lost my card")["model"] == active["id"]


def test_the_commands(database_url):
    def run(*arguments, **options):
        done = run_cli(database_url, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("import", "-", "--author", "ci", input="text,label\nhello Ada,greet\nbye,leave\n")
    assert run("history").split("\t")[2:] == ["ci", "import_file", "Added 2 classes, added 2 examples\n"]
    assert "+ greet: hello Ada" in run("promote", "--from", "default", "--project", "live")
    assert "- class leave" in run("revert", "--undo", 1)
    assert "hello Ada" in run("export", "--revision", 1)
    assert "--revision 2 --if-revision 1" in run(
        "promote", "--from", "default", "--project", "live", "--dry-run"
    )
    assert "examples 0," in run("erase", "AD", "--project", "live", "--dry-run")
    seen = run("erase", "AD", "--project", "live", "--match", "substring", "--dry-run")
    assert "- example: hello Ada" in seen
    assert "examples 1," in run("erase", "ADA", "--project", "live", "--preview", seen.split()[-1])
    assert "Ada" not in run("diff", 0, "--project", "live")
