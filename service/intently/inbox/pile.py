"""A project's waiting queries, as the searches over them read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intently.inbox.query_log import QueryLog
from intently.registry.encoding_store import EncodingStore, Progress
from intently.registry.loader import ModelLoader
from intently.schemas.review import Feedback, LoggedQuery
from intently.store import projects, query_log, stats
from intently.store.database import Database, chunks
from intently.store.projects import Project
from intently_models.runtime import stack_vectors


@dataclass(frozen=True)
class Pile:
    project: Project
    rows: Sequence[Any]  # without their texts
    feedback: dict[int, str | None]  # by a query's id

    @property
    def ids(self) -> list[int]:
        return [row.id for row in self.rows]


class PileReader:
    def __init__(
        self, database: Database, log: QueryLog, models: ModelLoader, encodings: EncodingStore
    ) -> None:
        self._database = database
        self._log = log
        self._models = models
        self._encodings = encodings

    def read(self, name: str, words: str = "") -> Pile:
        self._log.flush(name, wait=False)
        with self._database.read() as connection:
            project = projects.get(connection, name)
            return Pile(
                project,
                query_log.waiting(connection, project, words),
                stats.feedback_by_query(connection, project.id),
            )

    def model_id(self, pile: Pile) -> str:
        return self._models.id_of(pile.project)

    def vectors(self, pile: Pile, progress: Progress | None = None) -> NDArray[np.float32]:
        """A row for each query. Those that were asked under another model are encoded again, once."""
        project, model = pile.project, self._models.of(pile.project)
        stale = [row.id for row in pile.rows if row.model_id != model.id]
        for done, chunk in enumerate(chunks(stale)):
            ids = {text: key for key, text in self.texts(pile, chunk).items()}
            if fresh := {
                ids[text]: vector for text, vector in self._encodings.query_vectors(model, list(ids))
            }:
                with self._database.write(project.id) as connection:
                    projects.lock_by_id(connection, project.id)
                    query_log.set_vectors(connection, model.id, fresh)
            if progress:
                progress(done * len(chunk), len(stale))
        places = {key: place for place, key in enumerate(pile.ids)}
        vectors = np.zeros((len(places), model.runtime.dimension), np.float32)
        with self._database.read() as connection:
            for rows in chunks(query_log.vectors(connection, project.id, places), 5000):
                # Another model's may have come meanwhile.
                if rows := [row for row in rows if len(row.vector) == 2 * model.runtime.dimension]:
                    vectors[[places[row.id] for row in rows]] = stack_vectors([row.vector for row in rows])
        return vectors

    def texts(self, pile: Pile, ids: Iterable[int]) -> dict[int, str]:
        """Without those that someone has dealt with since, as in `queries`."""
        with self._database.read() as connection:
            return query_log.texts(connection, pile.project, ids)

    def queries(self, pile: Pile, ids: Iterable[int]) -> dict[int, LoggedQuery]:
        with self._database.read() as connection:
            return {
                key: shown(row, pile.feedback)
                for key, row in query_log.by_id(connection, pile.project, ids).items()
            }


def shown(row: Any, feedback: dict[int, str | None]) -> LoggedQuery:
    said = Feedback(label=feedback[row.id]) if row.id in feedback else None
    return LoggedQuery.model_validate({**row._mapping, "count": row.times, "feedback": said})
