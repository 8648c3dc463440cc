"""A project's own scale of confidence."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("projects", sa.Column("confidence_slope", sa.Double, nullable=False, server_default="1"))
    op.add_column(
        "projects", sa.Column("confidence_intercept", sa.Double, nullable=False, server_default="0")
    )
