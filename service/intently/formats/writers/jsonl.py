import json
from typing import Any

from intently.formats.dataset import Dataset


def write_jsonl(dataset: Dataset) -> str:
    rows: list[dict[str, Any]]
    if dataset.multi_label:
        rows = [{"text": text, "labels": labels} for text, labels in dataset.multi_label_rows()]
    else:
        rows = [{"text": text, "label": label} for text, label in dataset.rows()]
    rows += [{"name": entry.name, "examples": []} for entry in dataset.classes if not entry.examples]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # JSON allows these three bare, but many programs would end the line at them.
    for character in "\x85\u2028\u2029":
        lines = lines.replace(character, f"\\u{ord(character):04x}")
    return lines
