import sys
from typing import Annotated

import typer

from intently.commands.common import (
    DatabaseUrl,
    ModelName,
    ProjectOption,
    option,
    plain_errors,
    read_settings,
)


def classify(
    texts: Annotated[list[str] | None, typer.Argument(help="With none, the lines of standard input.")] = None,
    project: ProjectOption = "default",
    top_k: Annotated[int, option("top-k", "How many classes to rank.")] = 3,
    threshold: Annotated[float | None, option("threshold", "The confidence that a label needs.")] = None,
    retriever: Annotated[str | None, option("retriever", "faiss, bm25 or hybrid.")] = None,
    candidate: Annotated[list[str] | None, option("candidate", "A class that may win. Repeat it.")] = None,
    explain: Annotated[bool, option("explain", "Add the closest examples and each stage's score.")] = False,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print each text's answer as a line of JSON. It reads the database, and needs no server."""
    from intently.schemas.classify import Batch
    from intently.service import Service
    from intently.store.database import chunks
    from intently.text import check_lengths, is_blank

    options = {
        "top_k": top_k,
        "threshold": threshold,
        "retriever": retriever,
        "candidates": candidate or None,
    }
    lines = texts or (line for line in sys.stdin if not is_blank(line))
    with plain_errors(), Service(read_settings(model=model, database_url=database_url)) as service:
        for chunk in chunks(lines, 1 if not texts and sys.stdin.isatty() else service.settings.max_batch):
            batch = Batch.model_validate({"texts": chunk, "explain": explain, **options})
            check_lengths(batch.texts, service.settings.max_text_length)
            for outcome in service.queries.run(
                service.indexes.current(project).index, batch.texts, batch.for_engine()
            ):
                typer.echo(outcome.answer.model_dump_json())
