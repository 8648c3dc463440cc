import zipfile

import pytest

from intently.formats import FileError, ReadLimits, pack_path
from tests.formats.files import examples, read, refusal, skipped, unzipped, zipped

TABLE = "text,label\nhi,greet\n"


def test_every_file_of_examples_is_read_and_the_others_are_reported():
    others = {"README.md": "# Bot", "notes.txt": "numpy>=1,<3", "package.json": '{"name": "bot"}'}
    dataset = read(zipped({"a.csv": TABLE, "b.jsonl": '{"text": "yo", "label": "greet"}'} | others))
    assert examples(dataset) == {"greet": ["hi", "yo"]}
    assert [where.partition(",")[0] for where in skipped(dataset)] == list(others)


def test_one_broken_or_ambiguous_file_refuses_them_all():
    assert "b.csv, line 2" in refusal(zipped({"a.csv": TABLE, "b.csv": 'text,label\n"hi,greet\n'}))
    assert "label_column" in refusal(zipped({"a.csv": TABLE, "b.csv": "text,label,intent\nhi,a,b\n"}))


def test_archives_that_cannot_be_read():
    assert "no file of examples" in refusal(zipped({}))
    assert "no file of examples" in refusal(zipped({"inner.zip": zipped({"a.csv": TABLE})}))
    assert "deflate" in refusal(zipped({"a.csv": TABLE}, zipfile.ZIP_BZIP2))
    stored = zipped({"a.csv": TABLE}, zipfile.ZIP_STORED)
    assert "a.csv: this part of the file is damaged" in refusal(stored.replace(b"greet", b"great"))


def test_a_folder_is_packed_without_its_clutter(tmp_path):
    for name in ["data/a.csv", ".git/b.csv", "venv/lib/site-packages/c.json", "model.tar.gz", "~$lock.xlsx"]:
        file = tmp_path / "bot" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(TABLE)
    assert list(unzipped(pack_path(tmp_path / "bot"))) == ["bot/data/a.csv"]
    for path, limits in [
        ("bot", ReadLimits(unpacked_bytes=10)),
        ("bot/data/a.csv", ReadLimits(packed_bytes=10)),
    ]:
        with pytest.raises(FileError, match="larger than 10 bytes"):
            pack_path(tmp_path / path, limits)
    with pytest.raises(FileError, match="cannot be read"):
        pack_path(tmp_path / "missing")
