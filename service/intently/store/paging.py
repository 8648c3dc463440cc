from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from intently.schemas.common import Window

MOST_WORDS = 30  # of a search, the longest


def page(connection: sa.Connection, query: sa.Select[Any], window: Window) -> tuple[Sequence[Any], int]:
    """The rows of an ordered query that fall in the window, and how many there are in all."""
    counting = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    rows = connection.execute(query.limit(window.limit).offset(window.offset)).all()
    return rows, connection.execute(counting).scalar_one()


def filtered_page(
    connection: sa.Connection, query: sa.Select[Any], window: Window, keeps: Callable[[Any], bool]
) -> tuple[Sequence[Any], int]:
    """As `page`, for a condition that SQL cannot say. It reads every row."""
    rows, total = [], 0
    for total, row in enumerate(
        filter(keeps, connection.execute(query, execution_options={"yield_per": 1000})), 1
    ):
        if window.offset < total <= window.offset + window.limit:
            rows.append(row)
    return rows, total


def has_words(words: str, *columns: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Each word, in any order and case, is in one of the columns."""
    distinct = sorted(set(words.split()), key=len)[-MOST_WORDS:]
    return sa.and_(
        *(sa.or_(*(column.icontains(word, autoescape=True) for column in columns)) for word in distinct)
    )
