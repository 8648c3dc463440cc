from typing import get_args

import pytest

from intently.formats import ImportFormat
from intently.formats.detection import claiming_readers
from intently.formats.read import open_file
from intently.formats.readers import READERS
from intently.formats.syntax import find_syntax
from tests.formats.files import FIXTURES, fixture, read

NAMES = sorted(path.name for path in FIXTURES.iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_exactly_one_reader_claims_each_fixture(name):
    file = open_file(fixture(name), None, None)
    (reader,) = claiming_readers(file, find_syntax(file))
    assert reader.accepts(read(fixture(name), language="all").format)


def test_every_format_has_a_reader():
    assert {name for reader in READERS for name in (reader.format, *reader.aliases)} == set(
        get_args(ImportFormat)
    )
