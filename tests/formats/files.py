"""Makes and reads the files of these tests."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from intently.formats import FileError, ReadOptions, pack_path, read_dataset

FIXTURES = Path(__file__).parent / "fixtures"


def fixture(name):
    return pack_path(FIXTURES / name)


def read(data, limits=None, **options):
    return read_dataset(data.encode() if isinstance(data, str) else data, ReadOptions(**options), limits)


def refusal(data, limits=None, status=422, **options):
    with pytest.raises(FileError) as caught:
        read(data, limits, **options)
    assert caught.value.status == status, caught.value.detail
    return caught.value.detail


def examples(dataset):
    return {entry.name: entry.examples for entry in dataset.classes}


def skipped(dataset):
    return {entry.where: entry.why for entry in dataset.skipped}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book.worksheets[0])
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
