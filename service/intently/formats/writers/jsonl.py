import json
from typing import Any

from intently.formats.dataset import Dataset

# JSON allows these three bare, but many programs would end the line at them.
ESCAPED_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def write_jsonl(dataset: Dataset) -> str:
    rows: list[dict[str, Any]]
    groups = {entry.name: {"group": entry.group} for entry in dataset.classes if entry.group}
    if dataset.multi_label:
        rows = [{"text": text, "labels": labels} for text, labels in dataset.multi_label_rows()]
    else:
        rows = [
            {"text": text, "label": label, **groups.get(label or "", {})} for text, label in dataset.rows()
        ]
    rows += [
        {"name": name, "examples": [], **groups.get(name, {})} for name in dataset.classes_without_rows()
    ]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return lines.translate(ESCAPED_BREAKS)
