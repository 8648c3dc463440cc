from collections.abc import Callable
from contextlib import suppress

from intently.catalog.projects import Projects
from intently.encodings import Encodings, Progress
from intently.errors import Conflict, Unavailable
from intently.models import Model, Models
from intently.schemas.common import Target
from intently.store import changes, projects
from intently.store import encodings as stored_encodings
from intently.store import models as stored_models
from intently.store.database import Database, chunks
from intently.store.projects import Project
from intently.store.write import Write, writing


class ModelSwitch:
    """Moves a project to another model: its encodings first, while the old one answers, then one commit.

    A text that is written in between is encoded by the first replica that needs it.
    """

    def __init__(self, database: Database, models: Models, encodings: Encodings, projects: Projects) -> None:
        self._database = database
        self._models = models
        self._encodings = encodings
        self._projects = projects

    def missing(self, project_name: str, model: Model) -> tuple[Project, list[str]]:
        """The texts that a switch would have to encode."""
        project, contents = self._projects.contents(project_name)
        return project, self._encodings.missing(project.id, model, contents.texts())

    def encode_ahead(self, project_name: str, model: Model, progress: Progress | None = None) -> Project:
        """Commits as it goes, so a second call takes up where the first stopped."""
        project, texts = self.missing(project_name, model)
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
        self._models.pin(model.id)
        before = self.encode_ahead(target.project, model, progress)
        with writing(self._database, target, create=False) as write:
            if write.project.id != before.id:
                raise Conflict(f"The project {before.name!r} was deleted during the switch. Ask again.")
            stored_models.activate(write, model.id)
            if within:
                within(write)
        with suppress(Unavailable):  # the switch stands, and the next one prunes
            self._prune(write.project, model)
        return write.project.revision

    def _prune(self, before: Project, model: Model) -> None:
        """Keep the encodings of the new model, and of the one before it for a quick rollback."""
        if self._models.id_of(before) == model.id:
            return
        kept = {model.runtime.fingerprint, self._models.of(before).runtime.fingerprint}
        with self._database.write() as connection:
            stored_encodings.lock_project(connection, before.id)
            project = projects.find(connection, before.name)
            if project and (project.id, project.model_id) == (before.id, model.id):
                stored_encodings.prune(
                    connection, project.id, kept, changes.everything(connection, project).texts()
                )
        self._models.of(project)  # lets go of the old model
