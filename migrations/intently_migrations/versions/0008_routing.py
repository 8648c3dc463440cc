"""A class's group and patterns, and a project's share of out-of-scope queries and its guarantee."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("classes", sa.Column("group", sa.Text))
    op.add_column("classes", sa.Column("patterns", sa.Text))
    op.add_column("projects", sa.Column("out_of_scope_share", sa.Double))
    op.add_column("projects", sa.Column("guarantee", sa.JSON))
