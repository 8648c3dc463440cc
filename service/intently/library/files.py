"""A classifier's contents, from a file and to one."""

import warnings
from dataclasses import replace
from pathlib import Path

from intently.errors import Invalid
from intently.formats import WRITERS, Dataset, ReadLimits, ReadOptions, pack_path, read_dataset, write_dataset
from intently.formats.errors import FileError
from intently.schemas.classes import CLASS_FIELDS, given_fields
from intently.schemas.projects import ProjectPatch
from intently.settings import Settings
from intently.whole_file import written_whole


def read_file(source: Path | bytes, options: ReadOptions | None, settings: Settings) -> Dataset:
    """The limits grow with the file: all that was saved can be loaded, yet a small ZIP cannot fill memory."""
    limits = ReadLimits.from_settings(settings)
    size = len(source) if isinstance(source, bytes) else source.stat().st_size if source.is_file() else 0
    grown = ("packed_bytes", "examples", "classes", "examples_per_class")
    limits = replace(limits, **{name: max(size, getattr(limits, name)) for name in grown})
    dataset = read_dataset(
        source if isinstance(source, bytes) else pack_path(source, limits), options, limits
    )
    notes = [
        f"{len(dataset.skipped):,} skipped, from {first.where} on: {first.why}."
        for first in dataset.skipped[:1]
    ]
    for note in notes + dataset.warnings:
        warnings.warn(note if isinstance(source, bytes) else f"{source}: {note}", stacklevel=3)
    return dataset


def write_file(path: Path, dataset: Dataset, usual_model: str, examples_only: bool) -> None:
    """The old file stays whole until the new one is."""
    formats = {writer.suffix: name for name, writer in WRITERS.items()}
    format = formats.get(path.suffix.lower().replace(".yaml", ".yml"), "json")
    if format != "json" and not examples_only and (lost := _beyond_examples(dataset, format, usual_model)):
        raise Invalid(
            f"A {path.suffix} file holds only classes and examples, and would lose: {', '.join(lost)}. "
            "Save as .json, or pass examples_only=True.",
            code="would_lose_data",
        )
    try:
        with written_whole(path) as draft:
            draft.write_bytes(write_dataset(dataset, format))
    except OSError as error:
        raise FileError(str(path), f"it cannot be written ({error.strerror}).") from error


def _beyond_examples(dataset: Dataset, format: str, usual_model: str) -> list[str]:
    held = {name for entry in dataset.classes for name in given_fields(entry)}
    fields = [name for name in CLASS_FIELDS if name in held and (name != "group" or format == "rasa")]
    settings = ProjectPatch(**dataset.settings or {}).model_dump(exclude_defaults=True)
    model = [f"the model {dataset.model}"] if dataset.model != usual_model else []
    return [
        *(f"the classes' {name}" for name in fields),
        *(f"the setting {name}" for name in settings),
        *model,
    ]
