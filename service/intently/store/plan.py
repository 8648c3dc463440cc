"""Writing any number of classes and examples: work out the difference, then apply it in bulk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa
from pydantic_core import to_json

from intently.errors import Invalid
from intently.schemas.classes import CLASS_FIELDS, NewClass, given_fields
from intently.schemas.patterns import check_patterns
from intently.settings import Settings
from intently.store import classes, contents, examples
from intently.store.examples import StoredExample
from intently.store.projects import Project
from intently.store.write import Write
from intently_models.engine.project import StoredClass
from intently_models.text.names import descriptors

# create:    every class must be new
# merge:     only adds classes, examples, and settings that a class lacks
# overwrite: each class that is given becomes exactly that
# replace:   as overwrite, but settings that are not given stay, and all else in the project goes
Mode = Literal["create", "merge", "overwrite", "replace"]


@dataclass(frozen=True)
class Draft:
    """Classes and out-of-scope examples to store, and what becomes of those that are there."""

    classes: Sequence[NewClass]
    out_of_scope: Sequence[str]
    mode: Mode
    is_export: bool = False  # of a whole project, which opens as it is, whatever today's limit on metadata


@dataclass
class Plan:
    new_classes: list[NewClass] = field(default_factory=list)
    changed_classes: list[tuple[StoredClass, dict[str, Any]]] = field(default_factory=list)
    removed_classes: list[StoredClass] = field(default_factory=list)
    new_examples: list[tuple[str | None, str]] = field(default_factory=list)  # label and text
    removed_examples: list[StoredExample] = field(default_factory=list)  # but for those of removed classes
    class_ids: dict[str, int] = field(default_factory=dict)  # of the given classes that exist
    descriptors: list[str] = field(default_factory=list)

    @property
    def added(self) -> int:
        return len(self.new_examples)

    @property
    def removed(self) -> int:
        return len(self.removed_examples) + sum(len(stored.examples) for stored in self.removed_classes)

    def texts(self) -> list[str]:
        """Those that may need encoding."""
        return [text for _, text in self.new_examples] + self.descriptors


def make_plan(connection: sa.Connection, project: Project | None, given: Draft, settings: Settings) -> Plan:
    """Raises if the result would break a rule or a limit. No project means one that is yet to be created."""
    drafts, out_of_scope, mode = given.classes, given.out_of_scope, given.mode
    _check_distinct(drafts)
    existing: list[StoredClass] = []
    unlabelled: dict[int, str] = {}
    unread = 0  # examples of the one class that are not in `existing`
    if project and mode == "replace":
        existing = contents.classes_of(connection, project.id)
        unlabelled = contents.out_of_scope_of(connection, project.id)
    elif project:
        if mode == "merge" and len(drafts) == 1:  # adding to a large class must not read all of it
            found = contents.classes_holding(connection, project.id, {drafts[0].name: drafts[0].examples})
            existing, unread = (
                [stored for stored, _ in found],
                sum(size - len(one.examples) for one, size in found),
            )
        else:
            existing = contents.classes_by_name(connection, project.id, (draft.name for draft in drafts))
        unlabelled = contents.out_of_scope_by_text(connection, project.id, out_of_scope)
    if existing and mode == "create":
        raise classes.name_taken(existing[0].name)

    by_name = {stored.name: stored for stored in existing}
    if added := sum(draft.name not in by_name for draft in drafts):
        count = len(drafts) if mode == "replace" else (project.class_count if project else 0) + added
        _check_class_count(count, settings)

    plan = Plan()
    for draft in drafts:
        size = _plan_class(plan, draft, by_name.pop(draft.name, None), mode, unread)
        check_class_size(draft.name, size, settings)
        if not given.is_export:
            check_metadata_size(draft.name, draft.metadata, settings)
    plan.removed_classes = list(by_name.values())
    check_patterns({draft.name: draft.patterns for draft in drafts})
    _plan_examples(plan, None, None, unlabelled, out_of_scope, mode)
    return plan


def apply_plan(write: Write, plan: Plan) -> None:
    """The plan must have been made inside this write."""
    classes.remove(write, plan.removed_classes)
    examples.remove(write, plan.removed_examples)
    for stored, values in plan.changed_classes:
        classes.update(write, stored, values)
    ids = plan.class_ids | classes.add(write, plan.new_classes)
    examples.add(write, [(None if label is None else ids[label], text) for label, text in plan.new_examples])


def check_class_size(name: str, size: int, settings: Settings) -> None:
    if size > settings.max_class_examples:
        raise Invalid(
            f"The class {name!r} would have {size:,} examples, and the limit is "
            f"{settings.max_class_examples:,}. Send fewer, or raise INTENTLY_MAX_CLASS_EXAMPLES.",
            code="too_many_examples",
            name=name,
            limit=settings.max_class_examples,
        )


def check_metadata_size(name: str, metadata: Any, settings: Settings) -> None:
    if metadata is not None and (size := len(to_json(metadata))) > settings.max_metadata_bytes:
        raise Invalid(
            f"The metadata of the class {name!r} has {size:,} bytes, and the limit is "
            f"{settings.max_metadata_bytes:,}. Shorten it, or raise INTENTLY_MAX_METADATA_BYTES.",
            code="metadata_too_large",
            name=name,
            limit=settings.max_metadata_bytes,
        )


def _check_class_count(count: int, settings: Settings) -> None:
    if count > settings.max_classes:
        raise Invalid(
            f"The project would have {count:,} classes, and the limit is {settings.max_classes:,}. "
            "Use another project, or raise INTENTLY_MAX_CLASSES.",
            code="too_many_classes",
            limit=settings.max_classes,
        )


def _check_distinct(drafts: Iterable[NewClass]) -> None:
    seen = set()
    for draft in drafts:
        if draft.name in seen:
            raise Invalid(f"The class {draft.name!r} is given twice. Put its examples in one entry.")
        seen.add(draft.name)


def _plan_class(plan: Plan, draft: NewClass, stored: StoredClass | None, mode: Mode, unread: int) -> int:
    """Returns how many examples the class will have."""
    if stored is None:
        plan.new_classes.append(draft)
        description = draft.description
        size = _plan_examples(plan, draft.name, None, {}, draft.examples, mode)
    else:
        plan.class_ids[stored.name] = stored.id
        if values := _new_settings(draft, stored, mode):
            plan.changed_classes.append((stored, values))
        description = values.get("description", stored.description)
        size = unread + _plan_examples(plan, draft.name, stored.id, stored.examples, draft.examples, mode)
    plan.descriptors += descriptors(draft.name, description, has_examples=size > 0)
    return size


def _new_settings(draft: NewClass, stored: StoredClass, mode: Mode) -> dict[str, Any]:
    kept = given_fields(stored) if mode == "merge" else {}
    given = [name for name in CLASS_FIELDS if mode == "overwrite" or name in draft.model_fields_set]
    return {name: getattr(draft, name) for name in given if name not in kept}


def _plan_examples(
    plan: Plan,
    label: str | None,
    class_id: int | None,
    held: Mapping[int, str],
    texts: Sequence[str],
    mode: Mode,
) -> int:
    wanted, known = dict.fromkeys(texts), set(held.values())
    plan.new_examples += [(label, text) for text in wanted if text not in known]
    if mode == "merge":
        return len(known.union(wanted))
    plan.removed_examples += [
        StoredExample(example_id, class_id, text) for example_id, text in held.items() if text not in wanted
    ]
    return len(wanted)
