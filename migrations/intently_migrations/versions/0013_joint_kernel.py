"""A new default model, and an engine that gives every model other confidences."""

from alembic import op

from intently_migrations.successors import replace_heads

revision = "0013"
down_revision = "0012"

SUCCESSORS = {
    "fast": "builtin-fast-9",
    "tiny": "builtin-tiny-4",
    "accurate": "builtin-accurate-7",
    "multilingual": "builtin-multilingual-6",
}


def upgrade() -> None:
    replace_heads(op.get_bind(), SUCCESSORS)
