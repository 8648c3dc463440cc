from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from intently.schemas.common import Window


def page(connection: sa.Connection, query: sa.Select[Any], window: Window) -> tuple[Sequence[Any], int]:
    """The rows of an ordered query that fall in the window, and how many there are in all."""
    counting = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    rows = connection.execute(query.limit(window.limit).offset(window.offset)).all()
    return rows, connection.execute(counting).scalar_one()
