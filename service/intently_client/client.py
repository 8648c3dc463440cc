import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx

from intently_client.answers import Answer, BadText, Calibrated, Class, Evaluation, Example, ImportReport
from intently_client.forms import Query, query_fields
from intently_client.history import Diff, Erasure, HistoryEntry, Promoted, Reverted
from intently_client.queries import FeedbackReceipt, Group, NextQuery, Stats, StoredQuery, UploadReport
from intently_client.transport import Connected, checked, given, pause

Item = TypeVar("Item")
Labelled = tuple[Query, str | Sequence[str] | None]

BATCH = 256
BATCH_CHARACTERS = 500_000  # at six bytes each, the most that JSON makes of one, a body is within its limit


class Options(TypedDict, total=False):
    top_k: int
    threshold: float
    retriever: Literal["faiss", "bm25", "hybrid"]
    candidates: list[str]
    explain: bool
    multi: bool


class Safeguards(TypedDict, total=False):
    dry_run: bool
    if_revision: int


class Client(Connected[httpx.Client]):
    """For one project. Share it between threads, and close it or use it in a `with`."""

    _http_type = httpx.Client

    def classify(self, text: Query, *, subject: str | None = None, **options: Unpack[Options]) -> Answer:
        return Answer(
            **self.request("POST", "/classify", query_fields(text) | given(subject=subject, **options))
        )

    def classify_batch(self, texts: Sequence[Query], **options: Unpack[Options]) -> list[Answer]:
        """Any number of texts: they are sent in batches."""
        answers = (self.request("POST", "/classify/batch", body) for body in _batches(texts, options))
        return [Answer(**result) for answer in answers for result in answer["results"]]

    def classify_partial(self, texts: Sequence[Query], **options: Unpack[Options]) -> list[Answer | BadText]:
        """As `classify_batch`, but a bad text gets a `BadText` and the others are answered."""
        bodies = ({**body, "partial": True} for body in _batches(texts, options))
        return _partial_results(self.request("POST", "/classify/batch", body) for body in bodies)

    def put_class(self, name: str, examples: Sequence[str] = (), **fields: Any) -> Class:
        """Create the class, or replace all that it holds. `fields` are the route's, such as `group`."""
        body = given(examples=_listed(examples), **fields)
        return Class(**self.request("PUT", _class_path(name), body))

    def get_class(self, name: str) -> Class:
        return Class(**self.request("GET", _class_path(name)))

    def delete_class(self, name: str) -> None:
        self.request("DELETE", _class_path(name))

    def add_examples(self, label: str | None, texts: Sequence[str]) -> list[Example]:
        """With no label, they are out of scope."""
        created = self.request("POST", "/examples", {"label": label, "texts": _listed(texts)})
        return [Example(**example) for example in created["examples"]]

    def delete_example(self, example_id: int) -> None:
        self.request("DELETE", f"/examples/{example_id}")

    def import_file(
        self,
        file: Path | str | bytes,
        *,
        mode: Literal["merge", "replace"] = "merge",
        dry_run: bool = False,
        **options: str | int | bool,
    ) -> ImportReport:
        """A file's path or its content. `options` are the route's, such as `language`."""
        content = file if isinstance(file, bytes) else Path(file).read_bytes()
        params = {"mode": mode, "dry_run": dry_run, **options}
        return ImportReport(**self._send("POST", "/import", params, content=content, timeout=None).json())

    def export(
        self, format: Literal["jsonl", "csv", "rasa", "json"] = "jsonl", *, revision: int | None = None
    ) -> bytes:
        return self._send("GET", "/export", {"format": format, "revision": revision}).content

    def evaluate(self, examples: Iterable[Labelled] | None = None, **options: Any) -> Evaluation:
        """Pairs of a query and its label or labels. With none, the stored examples are cross-validated."""
        if examples is not None:
            options["examples"] = _labelled_rows(examples)
        return Evaluation(**self._send("POST", "/evaluate", {}, json=options, timeout=None).json())

    def calibrate(
        self, examples: Iterable[Labelled], *, precision: float = 0.95, **safeguards: Unpack[Safeguards]
    ) -> Calibrated:
        """Set the threshold that answers most while it keeps that precision, on a sample of live queries."""
        body = {"examples": _labelled_rows(examples), "precision": precision}
        return Calibrated(**self._change("/calibrate", body, safeguards))

    def upload_queries(
        self, source: Sequence[str] | Path | bytes, **options: str | int | bool
    ) -> UploadReport:
        """Texts, a file's `Path`, or its content. `options` are the route's, such as `text_column`."""
        content = source.read_bytes() if isinstance(source, Path) else source
        body = {"content": content} if isinstance(content, bytes) else {"json": {"texts": _listed(content)}}
        return UploadReport(**self._send("POST", "/queries", options, timeout=None, **body).json())

    def list_queries(self, *, limit: int = 100, offset: int = 0) -> list[StoredQuery]:
        return [
            StoredQuery(**one) for one in self.request("GET", "/queries", limit=limit, offset=offset)["items"]
        ]

    def delete_queries(self) -> None:
        self.request("DELETE", "/queries")

    def discover(self, groups: int | None = None, *, limit: int | None = None) -> list[Group]:
        found = self._send(
            "POST", "/discover", {}, json=given(groups=groups, limit=limit), timeout=None
        ).json()
        return [Group(**group) for group in found["groups"]]

    def review_next(self, limit: int = 20) -> list[NextQuery]:
        found = self._send("GET", "/review/next", {"limit": limit}, timeout=None).json()
        return [NextQuery(**one) for one in found["items"]]

    def label_queries(self, ids: Iterable[int], label: str | None) -> list[Example]:
        """Make them examples of a class, new or not. With no label, they are out of scope."""
        return [
            Example(**one)
            for one in self.request("POST", "/review", {"ids": list(ids), "label": label})["examples"]
        ]

    def feedback(
        self, label: str | None, *, id: str | None = None, text: str | None = None
    ) -> FeedbackReceipt:
        """What the answer with this `id`, or to this text, should have been."""
        return FeedbackReceipt(
            **self.request("POST", "/feedback", {"label": label, **given(id=id, text=text)})
        )

    def stats(self, days: int = 30) -> Stats:
        return Stats(**self.request("GET", "/stats", days=days))

    def history(
        self, class_name: str | None = None, *, limit: int = 100, offset: int = 0
    ) -> list[HistoryEntry]:
        page = self.request("GET", "/history", limit=limit, offset=offset, **{"class": class_name})
        return [HistoryEntry(**one) for one in page["items"]]

    def get_revision(self, revision: int) -> Diff:
        return Diff(**self.request("GET", f"/history/{revision}"))

    def diff(self, start: int, end: int | None = None) -> Diff:
        return Diff(**self.request("GET", "/diff", **{"from": start, "to": end}))

    def revert(
        self, to: int | None = None, *, undo: int | None = None, **safeguards: Unpack[Safeguards]
    ) -> Reverted:
        return Reverted(**self._change("/revert", given(to=to, undo=undo), safeguards))

    def promote(
        self, source: str, *, revision: int | None = None, **safeguards: Unpack[Safeguards]
    ) -> Promoted:
        """Make this client's project exactly what `source` is, or was at a dry run's `from_revision`."""
        return Promoted(**self._change("/promote", {"from": source, "revision": revision}, safeguards))

    def erase(
        self,
        containing: str,
        *,
        match: Literal["words", "substring"] | None = None,
        preview: str | None = None,
        **safeguards: Unpack[Safeguards],
    ) -> Erasure:
        """With a dry run's `preview`, it erases what that listed, or nothing."""
        body = given(containing=containing, match=match, preview=preview)
        return Erasure(**self._change("/erase", body, safeguards))

    def request(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """Any route, in JSON."""
        response = self._send(method, path, params, json=body)
        return response.json() if response.content else None

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _change(self, path: str, body: dict[str, Any], safeguards: Safeguards) -> Any:
        return self._send("POST", path, dict(safeguards), json=body, timeout=None).json()

    def _send(self, method: str, path: str, params: dict[str, Any], **content: Any) -> httpx.Response:
        params = given(**{"project": self._project, **params})
        for retries_left in range(self._retries, -1, -1):
            response = self._http.request(method, path, params=params, **content)
            if (seconds := pause(response)) is None or not retries_left:
                break
            time.sleep(seconds)
        return checked(response)


class AsyncClient(Connected[httpx.AsyncClient]):
    """The calls on a request's path, for a bot or a web service."""

    _http_type = httpx.AsyncClient

    async def classify(
        self, text: Query, *, subject: str | None = None, **options: Unpack[Options]
    ) -> Answer:
        return Answer(
            **await self.request("POST", "/classify", query_fields(text) | given(subject=subject, **options))
        )

    async def classify_batch(self, texts: Sequence[Query], **options: Unpack[Options]) -> list[Answer]:
        answers = [await self.request("POST", "/classify/batch", body) for body in _batches(texts, options)]
        return [Answer(**result) for answer in answers for result in answer["results"]]

    async def classify_partial(
        self, texts: Sequence[Query], **options: Unpack[Options]
    ) -> list[Answer | BadText]:
        bodies = ({**body, "partial": True} for body in _batches(texts, options))
        return _partial_results([await self.request("POST", "/classify/batch", body) for body in bodies])

    async def feedback(
        self, label: str | None, *, id: str | None = None, text: str | None = None
    ) -> FeedbackReceipt:
        return FeedbackReceipt(
            **await self.request("POST", "/feedback", {"label": label, **given(id=id, text=text)})
        )

    async def request(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        params = given(**{"project": self._project, **params})
        for retries_left in range(self._retries, -1, -1):
            response = await self._http.request(method, path, params=params, json=body)
            if (seconds := pause(response)) is None or not retries_left:
                break
            await asyncio.sleep(seconds)
        return response.json() if checked(response).content else None

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _class_path(name: str) -> str:
    # Dots too: httpx would resolve a name such as `..` to another route.
    return f"/classes/{quote(name, safe='').replace('.', '%2E')}"


def _listed(texts: Iterable[Item]) -> list[Item]:
    if isinstance(texts, str | bytes):
        raise TypeError("Pass a list of texts: one string would be taken for a list of its letters.")
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns") or hasattr(type(texts), "column_names"):
        raise TypeError(
            "Pass one column, as in table['text']: a table would be taken for its columns' names."
        )
    return list(texts)


def _labelled_rows(examples: Iterable[Labelled]) -> list[dict[str, Any]]:
    return [
        query_fields(query) | ({"label": label} if isinstance(label, str | None) else {"labels": list(label)})
        for query, label in _listed(examples)
    ]


def _batches(texts: Sequence[Query], options: Options) -> list[dict[str, Any]]:
    batches: list[list[object]] = []
    characters = 0
    for query in _listed(texts):
        text = query if isinstance(query, str) else query_fields(query)
        length = len(str(text))  # a table's empty cell is for the server to refuse
        if not batches or len(batches[-1]) == BATCH or characters + length > BATCH_CHARACTERS:
            batches.append([])
            characters = 0
        batches[-1].append(text)
        characters += length
    return [{"texts": batch, **options} for batch in batches]


def _partial_results(answers: Iterable[Any]) -> list[Answer | BadText]:
    results = (result for answer in answers for result in answer["results"])
    return [BadText(**result) if "error" in result else Answer(**result) for result in results]
