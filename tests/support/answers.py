"""Comparing an answer with one that was written down earlier."""

import pytest

# The int8 encoder's arithmetic differs a little between processors.
TOLERANCE = 0.02


def assert_holds(actual, recorded, where="answer"):
    """The answer may have more fields than the record, but no more items in a list."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for name, value in recorded.items():
            assert name in actual, f"{where} lacks {name!r}: {actual}"
            assert_holds(actual[name], value, f"{where}.{name}")
    elif isinstance(recorded, list) and isinstance(actual, list):
        assert len(actual) == len(recorded), f"{where} is {actual}"
        for place, pair in enumerate(zip(actual, recorded, strict=True)):
            assert_holds(*pair, f"{where}[{place}]")
    elif isinstance(recorded, float) and not where.endswith("threshold"):
        assert actual == pytest.approx(recorded, abs=TOLERANCE), where
    else:
        assert actual == recorded, where
