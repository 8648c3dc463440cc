from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from intently.errors import Conflict, NotFound, Unavailable
from intently.registry.encoding_store import EncodingStore, Progress
from intently.registry.loader import ModelLoader
from intently.schemas.common import Target
from intently.store import changes, projects
from intently.store import encodings as stored_encodings
from intently.store import models as stored_models
from intently.store.database import Database, chunks
from intently.store.projects import Project
from intently.store.write import Write, writing
from intently_models.engine import Model
from intently_models.errors import ModelError


class ModelSwitch:
    """Moves a project to another model: its encodings first, while the old one answers, then one commit.

    A text that is written in between is encoded by the first replica that needs it.
    """

    def __init__(self, database: Database, models: ModelLoader, encodings: EncodingStore) -> None:
        self._database = database
        self._models = models
        self._encodings = encodings

    def missing(self, project_name: str, model: Model) -> tuple[Project | None, list[str]]:
        """The texts that a switch would have to encode. No project means one that is yet to be created."""
        with self._database.read() as connection:
            if (project := projects.find(connection, project_name)) is None:
                return None, []
            texts = changes.everything(connection, project).texts()
        return project, self._encodings.missing(project.id, model, texts)

    def encode_ahead(
        self, project_name: str, model: Model, progress: Progress | None = None
    ) -> Project | None:
        """Commits as it goes, so a second call takes up where the first stopped."""
        project, texts = self.missing(project_name, model)
        if project:
            for rows in chunks(self._encodings.encode(model, texts, progress)):
                self._encodings.store(project.id, model, rows)
        return project

    def activate(
        self,
        target: Target,
        model: Model,
        progress: Progress | None = None,
        within: Callable[[Write], None] | None = None,
    ) -> int:
        """Returns the new revision. `within` joins the switch's transaction, and undoes it by raising."""
        default_id = self._models.default_id  # the first time, it writes
        before = self.encode_ahead(target.project, model, progress)
        earlier_id = before.model_id if before else None
        for model_id in (model.id, earlier_id or default_id):
            self._models.pin(model_id)
        with writing(self._database, target, create=before is None) as write:
            if before and write.project.id != before.id:
                raise Conflict(
                    f"The project {before.name!r} was deleted during the switch. Ask again.",
                    cause="project_deleted",
                )
            replaced_id = write.project.model_id or default_id
            stored_models.activate(write, model.id, replaced_id)
            if within:
                within(write)
        self._models.of(replace(write.project, model_id=model.id))  # holds the new model, and not the old
        if replaced_id != model.id:
            with suppress(Unavailable, NotFound, ModelError):  # the switch stands, and the next one prunes
                self._prune_encodings(write.project, model, replaced_id)
        return write.project.revision

    def _prune_encodings(self, switched: Project, model: Model, replaced_id: str) -> None:
        """Keep those of the new model, and of the one before it for a quick rollback."""
        kept = {model.runtime.fingerprint, self._models.encodings_key(replaced_id)}
        with self._database.write(switched.id) as connection:
            projects.lock_by_id(connection, switched.id)
            project = projects.find(connection, switched.name)
            if project and (project.id, project.model_id) == (switched.id, model.id):
                texts = changes.everything(connection, project).texts()
                stored_encodings.prune(connection, project.id, kept, texts)
