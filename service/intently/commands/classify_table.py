"""`intently classify --input`: against a file of classes, a server, or the database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import httpx
import typer
from threadpoolctl import threadpool_limits

import intently_client
from intently.commands import files
from intently.errors import Invalid
from intently.formats import ReadLimits, ReadOptions
from intently.labelling.inputs import open_input
from intently.labelling.run import ERROR, Ask, ask_server, check_output, label_table
from intently.library import Classifier
from intently.process.resources import usable_cpus
from intently.query_forms import SentQuery
from intently.schemas.classify import QueryOptions
from intently.settings import Settings
from intently_models.engine import Answer

SERVER_THREADS = 2  # one batch is answered while the next is on its way
SERVER_SECONDS = 600
SERVER_RETRIES = 60
SKIPPED_SHOWN = 20

Asking = tuple[Ask, int]  # and on how many threads


def classify_table(
    source: Path, out: Path, reading: ReadOptions, settings: Settings, asking: AbstractContextManager[Asking]
) -> None:
    check_output(source, out)
    table = open_input(source, reading, ReadLimits.from_settings(settings))
    with asking as (ask, threads), files.progress_bar("Labelling") as progress, threadpool_limits(1, "blas"):
        reasons = label_table(table, out, ask, threads, settings.max_text_length, progress)
    for entry in table.skipped[:SKIPPED_SHOWN]:
        typer.echo(f"Left out {files.printable(f'{entry.where}: {entry.why}')}", err=True)
    errors, matches = reasons[ERROR], reasons["match"]
    typer.echo(
        f"Wrote {reasons.total():,} rows to {out}: labelled {matches:,}, "
        f"no label {reasons.total() - matches - errors:,}, errors {errors:,}."
    )


@contextmanager
def from_file(
    classes: Path, model: str | None, settings: Settings, options: QueryOptions
) -> Iterator[Asking]:
    classifier = Classifier.load(classes, model=model)
    given = options.model_dump(exclude_none=True)
    yield partial(classifier.classify_batch, **given), _threads(settings)


@contextmanager
def from_database(project: str, settings: Settings, options: QueryOptions) -> Iterator[Asking]:
    from intently.service import Service
    from intently.serving.queries import engine_of

    with Service(settings) as service:
        index = service.indexes.current(project).index
        classify = partial(engine_of(settings).classify, index, options.for_engine())

        def answers(sent: list[SentQuery]) -> list[Answer]:
            return [outcome.answer for outcome in classify([item.query for item in sent])]

        yield answers, _threads(settings)


@contextmanager
def from_server(url: str, project: str | None, options: QueryOptions) -> Iterator[Asking]:
    try:
        with intently_client.Client(
            url, project=project, timeout=SERVER_SECONDS, retries=SERVER_RETRIES
        ) as client:
            yield ask_server(client, options.model_dump(exclude_none=True)), SERVER_THREADS
    except intently_client.IntentlyError as error:
        raise Invalid(f"The server refused: {error.detail}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Invalid(f"The server did not answer: {error}.") from None


def _threads(settings: Settings) -> int:
    return settings.threads or usable_cpus()
