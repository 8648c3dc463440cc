from intently.catalog.projects import Projects
from intently.formats import Dataset, DatasetClass, ExportFormat, write_dataset
from intently.schemas.common import Revised
from intently.schemas.projects import ProjectPatch


class Exporter:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    def run(self, name: str, format: ExportFormat, revision: int | None = None) -> Revised[bytes]:
        project, contents = self._projects.contents(name, revision)
        dataset = Dataset(
            classes=list(map(DatasetClass.of, contents.classes)),
            out_of_scope=list(contents.out_of_scope.values()),
            settings={setting: getattr(project, setting) for setting in ProjectPatch.model_fields},
            multi_label=project.multi_label,
        )
        return Revised(write_dataset(dataset, format), project.revision)
