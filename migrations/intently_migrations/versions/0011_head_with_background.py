"""New built-in models, whose head compares a query with the background."""

from alembic import op

from intently_migrations.successors import replace_heads

revision = "0011"
down_revision = "0010"

SUCCESSORS = {
    "fast": "builtin-fast-7",
    "tiny": "builtin-tiny-4",
    "accurate": "builtin-accurate-7",
    "multilingual": "builtin-multilingual-6",
}


def upgrade() -> None:
    replace_heads(op.get_bind(), SUCCESSORS)
