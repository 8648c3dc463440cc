"""What an import's plan changes, class by class and field by field."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from intently.schemas.classes import CLASS_FIELDS, fields_of
from intently.schemas.history import Change, SettingDiff
from intently.schemas.transfer import ClassChange
from intently.store.plan import Plan

SAMPLE = 3


def class_changes(plan: Plan) -> list[ClassChange]:
    """Losses come first, so that a list that is cut short hides none behind gains."""
    coming: dict[str | None, list[str]] = defaultdict(list)
    going: dict[str | None, list[str]] = defaultdict(list)
    names: dict[int | None, str] = {class_id: name for name, class_id in plan.class_ids.items()}
    for label, text in plan.new_examples:
        coming[label].append(text)
    for example in plan.removed_examples:
        going[names.get(example.class_id)].append(example.text)
    for stored in plan.removed_classes:
        going[stored.name] = list(stored.examples.values())
    fields: dict[str | None, list[SettingDiff]] = {
        stored.name: found
        for stored, values in plan.changed_classes
        if (found := differences(fields_of(stored), values))
    }

    kinds: dict[str | None, Change] = {stored.name: "removed" for stored in plan.removed_classes}
    new = {draft.name: differences(CLASS_FIELDS, fields_of(draft)) for draft in plan.new_classes}
    for name in [*going, *fields, *coming]:
        if name not in new:
            kinds.setdefault(name, "changed")
    for name, given in new.items():
        kinds[name], fields[name] = "added", given
    return [
        ClassChange(
            name=name,
            change=kind,
            added=len(coming[name]),
            removed=len(going[name]),
            sample=(coming[name] or going[name])[:SAMPLE],
            removed_sample=going[name][:SAMPLE],
            fields=fields.get(name, []),
        )
        for name, kind in kinds.items()
    ]


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[SettingDiff]:
    return [
        SettingDiff(name=name, old=old[name], new=value)
        for name, value in new.items()
        # In metadata, 1 and true differ.
        if (json.dumps(old[name]) != json.dumps(value) if name == "metadata" else old[name] != value)
    ]
