"""Read rows, ask about them in batches on several threads, and write them in their order."""

import base64
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from intently.errors import Invalid
from intently.formats import FileError
from intently.labelling.outputs import WRITERS, Result
from intently.labelling.rows import InputRow, InputTable, Item
from intently.mail import Mail
from intently.query_forms import SentQuery, read_query
from intently.whole_file import written_whole
from intently_client import BadText, Client
from intently_models.engine import Answer

BATCH_ROWS = 256
BATCH_CHARACTERS = 200_000
ERROR = "error"

Ask = Callable[[Sequence[Item]], list[Result]]


def check_output(source: Path, out: Path) -> None:
    if out.suffix.lower() not in WRITERS:
        raise Invalid(f"The name of the output must end in one of {', '.join(WRITERS)}.")
    if out.exists() and source.exists() and out.samefile(source):
        raise Invalid(f"The output would overwrite {source}. Give it another name.")


def label_table(
    table: InputTable, out: Path, ask: Ask, threads: int, progress: Callable[[int, int], None]
) -> Counter[str]:
    """Writes the whole output or none. Returns how many rows got each reason."""
    reasons: Counter[str] = Counter()

    def labelled() -> Iterator[tuple[InputRow, Result]]:
        for batch in _in_parallel(ask, _batches(table.rows()), threads):
            reasons.update(result.reason.partition(":")[0] for _, result in batch)
            yield from batch
            progress(reasons.total(), table.count)

    try:
        with written_whole(out) as draft:
            WRITERS[out.suffix.lower()](draft, table, labelled())
    except OSError as error:
        raise FileError(str(out), f"it cannot be written ({error.strerror}).") from error
    return reasons


def ask_in_process(classify: Callable[[list[SentQuery]], Sequence[Answer]], max_length: int) -> Ask:
    def ask(items: Sequence[Item]) -> list[Result]:
        results, queries = {}, {}
        for place, item in enumerate(items):
            try:
                queries[place] = read_query(item, max_length)
            except Invalid as error:
                results[place] = _failed(error.detail)
        for place, answer in zip(queries, classify(list(queries.values())), strict=True):
            results[place] = _answered(answer)
        return [results[place] for place in range(len(items))]

    return ask


def ask_server(client: Client, options: dict[str, Any]) -> Ask:
    def ask(items: Sequence[Item]) -> list[Result]:
        sent: list[Any] = [
            {"mail": base64.b64encode(item.as_bytes()).decode()} if isinstance(item, Mail) else item
            for item in items
        ]
        answers = client.classify_partial(sent, **options)
        return [
            _failed(answer.error) if isinstance(answer, BadText) else _answered(answer) for answer in answers
        ]

    return ask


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
    ask: Ask, batches: Iterable[list[InputRow]], threads: int
) -> Iterator[list[tuple[InputRow, Result]]]:
    """Only a few batches are read ahead."""

    def label(rows: list[InputRow]) -> list[tuple[InputRow, Result]]:
        answers = iter(ask([row.item for row in rows if not row.error]))
        return [(row, _failed(row.error) if row.error else next(answers)) for row in rows]

    pending: deque[Future[list[tuple[InputRow, Result]]]] = deque()
    with ThreadPoolExecutor(threads, "label") as pool:
        for batch in batches:
            pending.append(pool.submit(label, batch))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
