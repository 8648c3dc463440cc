"""The service in the test's own process, for what has no route or would be slow through one."""

import shutil

from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.service import Service
from intently.settings import Settings
from intently.store.plan import Draft
from intently_models.artifact.folder import MANIFEST, find_model, read_manifest, write_manifest
from intently_models.engine import Options
from intently_models.runtime import prepare


def new_service(database_url, **settings):
    return Service(Settings(database_url=database_url, **settings))


def drafts(classes):
    return [NewClass(name=name, examples=texts) for name, texts in classes.items()]


def store(service, classes, out_of_scope=(), mode="merge", project="default", progress=None):
    draft = Draft(drafts(classes), out_of_scope, mode)
    return service.writer.store(Target(project), draft, lambda _, plan: plan, progress).value


def answers(service, texts, project="default", index=None, **options):
    index = index or service.indexes.current(project).index
    return [outcome.answer for outcome in service.queries.run(index, texts, Options(**options))]


def copy_of_built_in_model(folder):
    """Another model as far as ids and encodings go, with nothing to train or to export."""
    original, settings = find_model("fast"), Settings()

    def copy_export(into):
        shutil.copytree(prepare(original, settings.cache_dir, settings.encoder_dir), into, dirs_exist_ok=True)
        shutil.copy(folder / MANIFEST, into)
        return True

    shutil.copytree(original, folder)
    write_manifest(folder, read_manifest(folder).model_copy(update={"name": "other", "threshold": 0.25}))
    prepare(folder, settings.cache_dir, fetch=copy_export)
    return folder
