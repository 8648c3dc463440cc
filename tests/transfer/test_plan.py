"""An import's plan is what then happens, and a part of a list replaces nothing."""

import json

import pytest

from intently.formats import FileError
from intently.schemas.common import Target
from intently.schemas.transfer import ImportOptions

TARGET = Target("shop")
RENT = {"name": "rent", "examples": ["a tandem", "a bike"], "description": "Hire", "metadata": {"desk": 1}}
REPAIR = {"name": "repair", "examples": ["flat tyre"], "threshold": 0.5}
TOOLS = [{"name": "rent", "description": "Hire", "inputSchema": {}}]


def export(*classes, **settings):
    return {"format_version": 1, "settings": settings, "classes": classes}


def imported(service, document, **options):
    options = ImportOptions(**options)
    return service.importer.run(
        TARGET, service.importer.read(json.dumps(document).encode(), options), options
    )


def held(service):
    return json.loads(service.exporter.run("shop", "json").value)


def triples(differences):
    return [(difference.name, difference.old, difference.new) for difference in differences]


@pytest.fixture
def shop(service):
    imported(service, export(RENT, REPAIR))
    return service


@pytest.mark.parametrize("mode", ["merge", "replace"])
def test_a_projects_own_export_changes_nothing(shop, mode):
    report = imported(shop, held(shop), mode=mode, settings=True, dry_run=True)
    assert (report.changes, report.changes_total, report.setting_changes, report.warnings) == ([], 0, [], [])


def test_each_field_and_each_loss_is_shown(shop):
    file = export(
        {"name": "rent", "examples": ["a bike", "a trike"], "metadata": {"desk": True}},
        REPAIR,
        threshold=0.25,
    )
    plan = imported(shop, file, mode="replace", settings=True, dry_run=True)
    [rent] = plan.changes
    assert (rent.sample, rent.removed_sample) == (["a trike"], ["a tandem"])
    assert triples(rent.fields) == [("description", "Hire", None), ("metadata", {"desk": 1}, {"desk": True})]
    assert triples(plan.setting_changes) == [("threshold", None, 0.25)]
    assert (plan.classes_changed, plan.fields_overwritten) == (1, 2)
    done = imported(shop, file, mode="replace", settings=True)
    assert done == plan.model_copy(update={"dry_run": False, "revision": plan.revision + 1})
    assert held(shop)["classes"][0]["description"] is None


def test_the_other_class_of_a_text_is_named_unless_it_loses_it(shop):
    file = export({"name": "buy", "examples": ["A tandem!"]})
    assert imported(shop, file, mode="replace", dry_run=True).elsewhere == []
    for dry_run in (True, False):
        report = imported(shop, file, dry_run=dry_run)
        assert [(example.label, example.text) for example in report.elsewhere] == [("rent", "a tandem")]
        assert "'a tandem' in 'rent'" in report.warnings[0]


@pytest.mark.parametrize(("days", "kept"), [(0, 90), (7, 90), (365, 365)])
def test_an_import_never_shortens_history(shop, days, kept):
    for dry_run in (True, False):
        report = imported(
            shop, export(RENT, history_days=days), mode="replace", settings=True, dry_run=dry_run
        )
        assert report.settings == {"history_days": kept}
        assert any("never deletes history" in warning for warning in report.warnings) == (days != kept)
    assert held(shop)["settings"]["history_days"] == kept
    assert len(json.loads(shop.exporter.run("shop", "json", report.revision - 1).value)["classes"]) == 2


def test_one_page_of_a_list_merges_and_never_replaces(shop):
    cx = [{"displayName": "rent", "trainingPhrases": [{"parts": [{"text": "a bike"}]}]}]
    watson = [{"intent": "rent", "examples": [{"text": "a bike"}]}]
    rows = [{"text": "a bike", "label": "rent"}]
    pages = [
        {"jsonrpc": "2.0", "result": {"tools": TOOLS, "nextCursor": "2"}},
        {"tools": TOOLS, "nextCursor": "2"},
        {"intents": cx, "nextPageToken": "abc"},
        {"intents": watson, "pagination": {"refresh_url": "/a", "next_url": "/b"}},
        {"data": TOOLS, "has_more": True},
        {"items": rows, "total": 2},
        {"results": rows, "count": 1, "previous": "/page/1"},
    ]
    before = held(shop)
    for page in pages:
        for dry_run in (True, False):
            with pytest.raises(FileError, match="one page") as caught:
                imported(shop, page, mode="replace", dry_run=dry_run)
            assert (caught.value.status, caught.value.code) == (422, "incomplete_file")
        assert "one page" in imported(shop, page, dry_run=True).warnings[0]
    assert held(shop) == before
    wholes = [
        {"tools": TOOLS, "nextCursor": None},
        {"intents": watson, "pagination": {"refresh_url": "/a"}},
        {"data": TOOLS, "has_more": False},
        {"items": rows, "total": 1},
    ]
    for whole in wholes:
        assert imported(shop, whole, mode="replace", dry_run=True).classes_removed == 1
