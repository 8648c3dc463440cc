import sys
from pathlib import Path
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
from intently.errors import Invalid


def classify(
    texts: Annotated[list[str] | None, typer.Argument(help="With none, the lines of standard input.")] = None,
    project: ProjectOption = "default",
    top_k: Annotated[int, option("top-k", "How many classes to rank.")] = 3,
    threshold: Annotated[float | None, option("threshold", "The confidence that a label needs.")] = None,
    retriever: Annotated[str | None, option("retriever", "faiss, bm25 or hybrid.")] = None,
    candidate: Annotated[list[str] | None, option("candidate", "A class that may win. Repeat it.")] = None,
    explain: Annotated[bool, option("explain", "Add the closest examples and each stage's score.")] = False,
    multi: Annotated[bool, option("multi", "List each class that a text asks for.")] = False,
    file: Annotated[
        list[Path] | None, typer.Option(help="A UTF-8 file that is one text, such as a mail. Repeat it.")
    ] = None,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print each text's answer as a line of JSON. It reads the database, and needs no server."""
    from intently.schemas.classify import Query, QueryOptions
    from intently.service import Service
    from intently.spans import with_spans_as_sent
    from intently.store.database import chunks
    from intently.text import check_lengths, is_blank, normalize

    with plain_errors():
        options = QueryOptions.model_validate(
            {
                "top_k": top_k,
                "threshold": threshold,
                "retriever": retriever,
                "candidates": candidate or None,
                "explain": explain,
                "multi": multi,
            }
        ).for_engine()
        given = [*(texts or ()), *map(_read, file or ())]
    lines = given or (line.rstrip("\n") for line in sys.stdin if not is_blank(line))
    with plain_errors(), Service(read_settings(model=model, database_url=database_url)) as service:
        for sent in chunks(lines, 1 if not given and sys.stdin.isatty() else service.settings.max_batch):
            clean = [normalize(Query(text=text).text) for text in sent]
            check_lengths(clean, service.settings.max_text_length)
            outcomes = service.queries.run(service.indexes.current(project).index, clean, options)
            for outcome, text in zip(outcomes, sent, strict=True):
                typer.echo(with_spans_as_sent(outcome.answer, text, outcome.text).model_dump_json())


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Invalid(f"{path} is not UTF-8, from byte {error.start:,} on. Save it as UTF-8.") from None
