"""Evaluates a stored project, under any of its models and at any of its revisions."""

from intently.catalog.projects import Projects
from intently.quality.evaluation import EvaluationRun, evaluate
from intently.registry.encoding_store import Progress
from intently.registry.loader import ModelLoader
from intently.schemas.evaluation import EvaluationRequest
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently.settings import Settings
from intently.store import models as stored_models
from intently.store.database import Database
from intently.text import check_lengths
from intently_models.engine import MemoryEncodings, ProjectIndex


class Evaluator:
    def __init__(
        self,
        database: Database,
        projects: Projects,
        models: ModelLoader,
        indexes: Indexes,
        queries: QueryService,
        settings: Settings,
    ) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._indexes = indexes
        self._queries = queries
        self._settings = settings

    def run(self, name: str, request: EvaluationRequest, progress: Progress | None = None) -> EvaluationRun:
        check_lengths((example.text for example in request.examples or ()), self._settings.max_text_length)
        index = self._frozen_index(name, request.model, request.revision)
        is_built_in = index.model.id in self._models.built_in
        return evaluate(index, request, self._queries.run, is_built_in, progress)

    def _frozen_index(self, name: str, model_id: str | None, revision: int | None) -> ProjectIndex:
        """A copy that later writes do not reach."""
        if revision is None and model_id in (None, self._models.id_of(self._projects.row(name))):
            return self._indexes.current(name).index.without(())
        project, contents = self._projects.contents(name, revision)
        model_id = model_id or self._models.id_of(project)
        with self._database.read() as connection:
            is_stored = stored_models.is_available(connection, model_id, project.id)
        if not is_stored and model_id not in self._models.built_in:
            raise stored_models.missing(model_id)
        model = self._models.load(model_id)
        if revision is None:
            return self._indexes.build(project, contents, model)
        # In memory, or the encodings of deleted texts would be stored again.
        return ProjectIndex.build(model, MemoryEncodings(model.runtime), project, contents)
