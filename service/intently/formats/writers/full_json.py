import json
from dataclasses import asdict

from intently.formats.dataset import Dataset
from intently.formats.readers.full_json import FORMAT_VERSION


def write_full_json(dataset: Dataset) -> str:
    document = {
        "format_version": FORMAT_VERSION,
        **({"model": dataset.model} if dataset.model else {}),
        "settings": dataset.settings or {},
        "classes": [asdict(entry) for entry in dataset.classes],
        "out_of_scope": dataset.out_of_scope,
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
