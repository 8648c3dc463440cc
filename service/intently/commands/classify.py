import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands import files
from intently.commands.common import (
    DatabaseUrl,
    ModelName,
    ProjectOption,
    option,
    plain_errors,
    read_settings,
)
from intently.errors import Invalid

if TYPE_CHECKING:
    from intently.mail import Mail


_TABLE = {"rich_help_panel": "Labelling a table"}


def classify(
    context: typer.Context,
    texts: Annotated[list[str] | None, typer.Argument(help="With none, the lines of standard input.")] = None,
    project: ProjectOption = "default",
    top_k: Annotated[int, option("top-k", "How many classes to rank.")] = 3,
    threshold: Annotated[float | None, option("threshold", "The confidence that a label needs.")] = None,
    retriever: Annotated[str | None, option("retriever", "faiss, bm25 or hybrid.")] = None,
    candidate: Annotated[list[str] | None, option("candidate", "A class that may win. Repeat it.")] = None,
    explain: Annotated[bool, option("explain", "Add the closest examples and each stage's score.")] = False,
    multi: Annotated[bool, option("multi", "List each class that a text asks for.")] = False,
    subject: Annotated[str | None, typer.Option(help="The subject of each text.")] = None,
    file: Annotated[
        list[Path] | None, typer.Option(help="A UTF-8 file that is one text, or an .eml. Repeat it.")
    ] = None,
    source: Annotated[
        Path | None, option("input", "A table, JSON Lines, Parquet, an mbox or a folder of .eml.", **_TABLE)
    ] = None,
    out: Annotated[
        Path | None, option("out", "A .csv, .tsv, .xlsx, .jsonl, .json or .parquet.", **_TABLE)
    ] = None,
    classes: Annotated[Path | None, option("classes", "Ask this file of classes.", **_TABLE)] = None,
    url: Annotated[str | None, option("url", "Ask this server, with INTENTLY_API_KEY.", **_TABLE)] = None,
    text_column: files.TextColumn = None,
    subject_column: files.SubjectColumn = None,
    header: files.Header = None,
    delimiter: files.Delimiter = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print each text's answer as a line of JSON, or label a table. It needs no server."""
    from intently.query_forms import read_query
    from intently.schemas.classify import QueryOptions
    from intently.schemas.transfer import FileOptions
    from intently.service import Service
    from intently.serving.queries import engine_of
    from intently.store.database import chunks
    from intently.text import is_blank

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
        )
        settings = read_settings(model=model, database_url=database_url)
        if source:
            from intently.commands import classify_table as table
            from intently.labelling.run import check_output

            if not out or texts or file or subject or multi or explain:
                raise Invalid(
                    "--input needs --out, and takes no texts, --file, --subject, --multi or --explain."
                )
            reading = FileOptions.model_validate(files.file_flags(context)).for_reader()
            if classes:
                check_output(classes, out)
                asking = table.from_file(classes, model, settings, options)
            elif url and not database_url:
                asking = table.from_server(url, None if project == "default" else project, options)
            else:
                asking = table.from_database(project, settings, options)
            table.classify_table(source, out, reading, settings, asking)
            return
        if classes or url not in (None, os.environ.get("INTENTLY_URL")):
            raise Invalid("--classes and --url go with --input.")
        given = [*(texts or ()), *map(_read, file or ())]
    lines = given or (line.rstrip("\n") for line in sys.stdin if not is_blank(line))
    with plain_errors(), Service(settings) as service:
        for chunk in chunks(lines, 1 if not given and sys.stdin.isatty() else settings.max_batch):
            items = ({"text": item, "subject": subject} if isinstance(item, str) else item for item in chunk)
            sent = [read_query(item, settings.max_text_length) for item in items]
            index = service.indexes.current(project).index
            outcomes = engine_of(settings).classify(
                index, options.for_engine(), [item.query for item in sent]
            )
            for outcome, item in zip(outcomes, sent, strict=True):
                typer.echo(item.restore(outcome.answer).model_dump_json())


def _read(path: Path) -> "str | Mail":
    from intently.formats.mails import mail_at

    data = path.read_bytes()
    try:
        return mail_at(str(path), data) if path.suffix.lower() == ".eml" else data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Invalid(f"{path} is not UTF-8, from byte {error.start:,} on. Save it as UTF-8.") from None
