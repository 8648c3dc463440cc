"""Evaluates a stored project, under any of its models and at any of its revisions, and calibrates it."""

from dataclasses import replace

from intently.catalog.projects import Projects
from intently.quality.calibration import as_written, calibrate, settings_of
from intently.quality.evaluation import EvaluationRun, evaluate
from intently.registry.encoding_store import Progress
from intently.registry.loader import ModelLoader
from intently.schemas.common import Target
from intently.schemas.evaluation import Calibrated, CalibrationRequest, EvaluationRequest
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently.settings import Settings
from intently.store import models as stored_models
from intently.store.database import Database
from intently.store.projects import check_revision
from intently.store.write import writing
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
        index = self._frozen_index(name, request.model, request.revision)
        is_built_in = index.model.id in self._models.built_in
        return evaluate(
            index, request, self._queries.run, is_built_in, self._settings.max_text_length, progress
        )

    def calibrate(
        self, target: Target, request: CalibrationRequest, dry_run: bool, progress: Progress | None = None
    ) -> Calibrated:
        """The write is refused if the project has changed while the sample was asked."""
        index = self._frozen_index(target.project, None, None)
        check_revision(target, index.project.revision)
        result = calibrate(index, request, self._queries.run, self._settings.max_text_length, progress)
        if dry_run:
            return result
        origin = replace(target.origin, note=f"Calibrated for a precision of {request.precision:.1%}")
        with writing(self._database, Target(target.project, result.revision, origin), create=False) as write:
            result = as_written(result, write.project.revision)
            write.configure(**settings_of(result))
            write.set_guarantee(result.guarantee.model_dump() | {"model": index.model.id})
        return result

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
