import pytest

from intently.errors import Invalid
from intently.schemas.classes import ClassPatch, ExamplePatch, NewClass
from intently.schemas.common import Target
from intently.store.database import MAX_VARIABLES
from intently.store.plan import Draft
from intently.store.tables import digest
from tests.support.databases import run_sql
from tests.support.services import drafts, new_service, store


def held(service):
    _, contents = service.projects.contents("default")
    classes = {stored.name: list(stored.examples.values()) for stored in contents.classes}
    return classes, list(contents.out_of_scope.values())


def encoded(service):
    return {row[0] for row in run_sql(service.settings.database_url, "SELECT digest FROM encodings")}


def test_merge_only_adds(service):
    store(service, {"a": ["1", "2"], "b": ["3"]}, ["x"])
    service.classes.patch(Target(), "a", ClassPatch(description="mine"))
    new = [NewClass(name="a", examples=["2", "4"], description="theirs", threshold=0.5), NewClass(name="c")]
    plan = service.writer.store(Target(), Draft(new, ["x", "y"], "merge"), lambda _, plan: plan).value
    assert (plan.added, plan.removed) == (2, 0)
    assert held(service) == ({"a": ["1", "2", "4"], "b": ["3"], "c": []}, ["x", "y"])
    merged = service.classes.get("default", "a").value
    assert (merged.description, merged.threshold) == ("mine", 0.5)


def test_replace_leaves_exactly_what_is_given_and_a_plan_alone_changes_nothing(service):
    store(service, {"a": ["1", "2"], "b": ["3"]}, ["x", "y"])
    before = service.classes.patch(Target(), "a", ClassPatch(description="mine")).value
    foreseen = service.writer.plan(Target(), Draft(drafts({"a": ["2", "3"]}), ["y"], "replace"))
    assert held(service) == ({"a": ["1", "2"], "b": ["3"]}, ["x", "y"])
    plan = store(service, {"a": ["2", "3"]}, ["y"], "replace")
    assert (plan.added, plan.removed) == (foreseen.added, foreseen.removed) == (1, 3)
    assert held(service) == ({"a": ["2", "3"]}, ["y"])
    after = service.classes.get("default", "a").value
    assert (after.id, after.description, after.examples[0]) == (before.id, "mine", before.examples[1])
    assert encoded(service) == set(map(digest, ["a", "mine", "2", "3", "y"]))


def test_more_rows_than_a_statement_has_variables(service):
    count = MAX_VARIABLES + 50
    store(service, {f"intent_{n}": ["same", f"text {n % 150}"] for n in range(count)})
    assert len(service.indexes.current("default").index.classes) == count
    assert store(service, {}, mode="replace").removed == 2 * count
    assert not service.indexes.current("default").index.classes
    assert (service.projects.row("default").class_count, encoded(service)) == (0, set())


def test_progress_is_reported_while_others_can_still_write(service):
    seen = []

    def progress(done, total):
        seen.append((done, total))
        store(service, {"a": [f"meanwhile {done}"]})

    store(service, {"a": [f"text {n}" for n in range(119)]}, progress=progress)
    assert seen == [(100, 120), (120, 120), (120, 120)]  # the last is just before the lock
    assert len(held(service)[0]["a"]) == 121


def test_a_failure_before_the_commit_leaves_nothing(service):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        service.writer.store(Target("new"), Draft(drafts({"a": ["1"]}), [], "merge"), interrupt)
    assert run_sql(service.settings.database_url, "SELECT name FROM projects") == [("default",)]
    assert encoded(service) == set()


def test_limits_count_what_is_there_already(database_url):
    with new_service(database_url, max_classes=2, max_class_examples=2) as service:
        store(service, {"a": ["1", "2"], "b": ["3"]})
        with pytest.raises(Invalid, match="INTENTLY_MAX_CLASSES"):
            store(service, {"c": []})
        with pytest.raises(Invalid, match="INTENTLY_MAX_CLASS_EXAMPLES"):
            store(service, {"a": ["3"]})
        [example] = service.classes.get("default", "b").value.examples
        with pytest.raises(Invalid, match="INTENTLY_MAX_CLASS_EXAMPLES"):
            service.examples.patch(Target(), example.id, ExamplePatch(label="a"))
        store(service, {"a": ["2", "3"], "c": []}, mode="replace")


def test_an_encoding_goes_with_the_last_example_of_its_text(service):
    store(service, {"intent_1": ["shared", "edited"], "intent_2": ["shared"]})
    shared, edited = service.classes.get("default", "intent_1").value.examples
    service.examples.delete(Target(), shared.id)
    service.examples.patch(Target(), edited.id, ExamplePatch(text="new"))
    assert encoded(service) == {digest("shared"), digest("new")}
    service.classes.delete(Target(), "intent_2")
    assert encoded(service) == {digest("new")}
    service.projects.delete(Target())
    assert encoded(service) == set()


def test_a_reader_sees_one_revision_throughout(service):
    with service.database.read() as connection:
        assert connection.exec_driver_sql("SELECT revision FROM projects").scalar() == 0
        store(service, {"a": ["1"]})
        assert connection.exec_driver_sql("SELECT count(*) FROM examples").scalar() == 0
