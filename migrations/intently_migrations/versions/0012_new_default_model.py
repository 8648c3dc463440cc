"""A new default model, whose head also serves the models of earlier formats."""

from alembic import op

from intently_migrations.successors import replace_heads

revision = "0012"
down_revision = "0011"

SUCCESSORS = {
    "fast": "builtin-fast-8",
    "tiny": "builtin-tiny-4",
    "accurate": "builtin-accurate-7",
    "multilingual": "builtin-multilingual-6",
}


def upgrade() -> None:
    replace_heads(op.get_bind(), SUCCESSORS)
