from intently import __version__
from intently.registry.loader import ModelLoader
from intently.schemas.common import Page, Revised, Target, Window
from intently.schemas.projects import Guarantee, Info, ProjectDetails, ProjectPatch
from intently.serving.indexes import Indexes
from intently.settings import Settings
from intently.store import changes, projects
from intently.store.database import Database, note_deleted_text
from intently.store.projects import Project
from intently.store.snapshot import snapshot
from intently.store.write import writing
from intently_models.engine.project import Contents


class Projects:
    def __init__(
        self, database: Database, models: ModelLoader, indexes: Indexes, settings: Settings, threads: int
    ) -> None:
        self._database = database
        self._models = models
        self._indexes = indexes
        self._settings = settings
        self._threads = threads

    def search(self, only: str | None, window: Window) -> Page[ProjectDetails]:
        with self._database.read() as connection:
            found, total = projects.search(connection, only, window)
        return Page(items=[self._shown(project) for project in found], total=total)

    def row(self, name: str) -> Project:
        with self._database.read() as connection:
            return projects.get(connection, name)

    def contents(self, name: str, revision: int | None = None) -> tuple[Project, Contents]:
        """All that the project holds, at one revision: by default the latest."""
        with self._database.read() as connection:
            project = projects.get(connection, name)
            if revision is None:
                return project, changes.everything(connection, project)
            past = snapshot(connection, project, revision)
        return past.project, past.contents()

    def get(self, name: str) -> Revised[ProjectDetails]:
        project = self.row(name)
        return Revised(self._shown(project), project.revision)

    def info(self, name: str) -> Revised[Info]:
        project, settings = self.row(name), self._settings
        model = self._models.of(project)
        manifest = model.runtime.manifest
        info = Info(
            version=__version__,
            project=project.name,
            revision=project.revision,
            model=model.id,
            encoder=manifest.encoder.name,
            matcher=manifest.matcher.name,
            threshold=project.scaling.apply(manifest.threshold),
            shortlist_size=settings.shortlist_size,
            support_size=settings.support_size or manifest.matcher.shots,
            device=settings.device,
            threads=self._threads,
            limits={field: value for field, value in settings if field.startswith("max_")},
        )
        return Revised(info, project.revision)

    def patch(self, target: Target, patch: ProjectPatch) -> Revised[ProjectDetails]:
        with writing(self._database, target) as write:
            write.configure(**patch.model_dump(exclude_unset=True))
        return Revised(self._shown(write.project), write.project.revision)

    def delete(self, target: Target) -> Revised[None]:
        with self._database.write(target.project) as connection:
            project = projects.advance(connection, target, create=False)
            projects.delete(connection, project)
            note_deleted_text(connection)
        self._indexes.forget(project.name)
        self._models.forget(project.id)
        return Revised(None, project.revision)

    def _shown(self, project: Project) -> ProjectDetails:
        model_id = self._models.id_of(project)
        fields = {name: getattr(project, name) for name in ProjectDetails.model_fields if name != "model"}
        return ProjectDetails(**fields | {"model": model_id, "guarantee": guarantee_of(project, model_id)})


def guarantee_of(project: Project, model_id: str) -> Guarantee | None:
    """The server's default model can change with no write to the project."""
    held = project.guarantee
    return Guarantee(**held | {"stale": held["stale"] or held["model"] != model_id}) if held else None
