"""Read rows, ask about them in batches on several threads, and write them in their order."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from intently.errors import Invalid
from intently.formats import FileError
from intently.labelling.outputs import WRITERS, Result
from intently.labelling.rows import InputRow, InputTable
from intently.mail import Mail
from intently.query_forms import SentQuery, read_query
from intently.whole_file import written_whole
from intently_client import BadText, Client

BATCH_ROWS = 256
BATCH_CHARACTERS = 200_000
ERROR = "error"

# Gives an answer for each: the engine's, or a server's answer or `BadText`.
Ask = Callable[[list[SentQuery]], Sequence[Any]]


def check_output(source: Path, out: Path) -> None:
    if out.suffix.lower() not in WRITERS:
        raise Invalid(f"The name of the output must end in one of {', '.join(WRITERS)}.")
    if out.exists() and source.exists() and out.samefile(source):
        raise Invalid(f"The output would overwrite {source}. Give it another name.")


def label_table(
    table: InputTable,
    out: Path,
    ask: Ask,
    threads: int,
    max_length: int,
    progress: Callable[[int, int], None],
) -> Counter[str]:
    """Writes the whole output or none. Returns how many rows got each reason."""
    reasons: Counter[str] = Counter()

    def labelled() -> Iterator[tuple[InputRow, Result]]:
        for batch in _in_parallel(
            partial(_results, ask=ask, max_length=max_length), _batches(table.rows()), threads
        ):
            reasons.update(result.reason.partition(":")[0] for _, result in batch)
            yield from batch
            progress(reasons.total(), table.count)

    try:
        with written_whole(out) as draft:
            WRITERS[out.suffix.lower()](draft, table, labelled())
    except OSError as error:
        raise FileError(str(out), f"it cannot be written ({error.strerror}).") from error
    return reasons


def ask_server(client: Client, options: dict[str, Any]) -> Ask:
    def item_of(sent: SentQuery) -> Any:
        query = sent.query
        if query.automatic:  # only a mail can say so
            return Mail(query.subject or "", query.text, automatic=True).as_bytes()
        if query.earlier:
            turns = [*((turn.role, turn.text) for turn in query.earlier), ("user", query.text)]
            return [{"role": role, "content": text} for role, text in turns]
        return {"text": query.text, "subject": query.subject} if query.subject else query.text

    return lambda queries: client.classify_partial(list(map(item_of, queries)), **options)


def _results(rows: list[InputRow], ask: Ask, max_length: int) -> list[Result]:
    results, queries = {}, {}
    for place, row in enumerate(rows):
        try:
            if row.error:
                raise Invalid(row.error)
            queries[place] = read_query(row.item, max_length)
        except Invalid as error:
            results[place] = _failed(error.detail)
    for place, answer in zip(queries, ask(list(queries.values())) if queries else (), strict=True):
        is_bad = isinstance(answer, BadText)
        results[place] = _failed(answer.error) if is_bad else _answered(answer)
    return [results[place] for place in range(len(rows))]


def _answered(answer: Any) -> Result:
    return Result(answer.label, round(answer.confidence, 4), answer.reason)


def _failed(problem: str) -> Result:
    return Result(None, None, f"{ERROR}: {problem.removeprefix('text: ')}")


def _batches(rows: Iterable[InputRow]) -> Iterator[list[InputRow]]:
    batch: list[InputRow] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += len(str(row.item))
        if len(batch) == BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _in_parallel(
    results_of: Callable[[list[InputRow]], list[Result]], batches: Iterable[list[InputRow]], threads: int
) -> Iterator[list[tuple[InputRow, Result]]]:
    """Only a few batches are read ahead."""

    def label(rows: list[InputRow]) -> list[tuple[InputRow, Result]]:
        return list(zip(rows, results_of(rows), strict=True))

    pending: deque[Future[list[tuple[InputRow, Result]]]] = deque()
    with ThreadPoolExecutor(threads, "label") as pool:
        for batch in batches:
            pending.append(pool.submit(label, batch))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
