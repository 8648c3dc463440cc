"""From a name, a folder or an archive to a loaded model, which classifiers share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import WeakValueDictionary

from intently.errors import Invalid
from intently.registry.ids import id_for
from intently.settings import Settings
from intently_models.artifact.folder import built_in_models, find_model, fingerprint, read_manifest, unpack
from intently_models.engine import Model
from intently_models.errors import ModelError
from intently_models.runtime import Runtime, prepare
from intently_models.runtime.onnx_backend import OnnxBackend

_loaded: WeakValueDictionary[tuple[str, str], Model] = WeakValueDictionary()  # by id and device
_loading = threading.Lock()


@contextmanager
def model_folder(source: str) -> Iterator[Path]:
    """Of a built-in model's name, a folder or a ZIP of one."""
    if source in built_in_models() or not Path(source).is_file():
        yield find_model(source)
        return
    with TemporaryDirectory(prefix="intently-") as scratch:
        unpack(Path(source).read_bytes(), Path(scratch))
        yield Path(scratch)


def load_model(settings: Settings) -> Model:
    """The first time on a machine, this downloads the encoder and exports the networks."""
    try:
        with _loading, model_folder(settings.model) as folder:
            key = (_id_of(folder), settings.device)
            if (model := _loaded.get(key)) is None:
                prepared = prepare(folder, settings.cache_dir, settings.encoder_dir)
                runtime = Runtime(prepared, OnnxBackend(prepared, device=settings.device))
                model = _loaded[key] = Model(key[0], runtime)
            return model
    except (ModelError, OSError) as error:
        raise Invalid(str(error), code="bad_model") from error


def portable_name(source: str) -> str:
    """What finds the same model from any working directory: a built-in one's name, or an absolute path."""
    is_name = source in built_in_models() or not Path(source).exists()
    return source if is_name else str(Path(source).resolve())


def is_built_in(model_id: str) -> bool:
    return any(read_manifest(folder).name == model_id for folder in built_in_models().values())


def _id_of(folder: Path) -> str:
    """As a server that was started with this model names it."""
    name = read_manifest(folder).name
    is_shipped = any(map(folder.samefile, built_in_models().values()))
    return name if is_shipped else id_for(name, fingerprint(folder), None)
