"""New built-in models, and a new head for every model."""

from alembic import op

from intently_migrations.successors import replace_heads

revision = "0010"
down_revision = "0009"

SUCCESSORS = {
    "fast": "builtin-fast-6",
    "tiny": "builtin-tiny-3",
    "accurate": "builtin-accurate-6",
    "multilingual": "builtin-multilingual-5",
}


def upgrade() -> None:
    replace_heads(op.get_bind(), SUCCESSORS)
