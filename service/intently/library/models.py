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
from intently_models.artifact.folder import built_in_models, fingerprint, read_manifest, unpack
from intently_models.artifact.hub import find_usable_model
from intently_models.engine import Model
from intently_models.errors import ModelError
from intently_models.runtime import Runtime, prepare
from intently_models.runtime.onnx_backend import OnnxBackend

_loaded: WeakValueDictionary[tuple[str, str], Model] = WeakValueDictionary()  # by id and device
_loading = threading.Lock()


@contextmanager
def model_folder(source: str, encoder_dir: Path | None = None) -> Iterator[Path]:
    """Of a built-in model's name, a folder or a ZIP of one."""
    if source in built_in_models() or not Path(source).is_file():
        yield find_usable_model(source, encoder_dir)
        return
    with TemporaryDirectory(prefix="intently-") as scratch:
        unpack(Path(source).read_bytes(), Path(scratch))
        yield Path(scratch)


def load_model(settings: Settings) -> Model:
    """The first time on a machine, this downloads the encoder and exports the networks."""
    try:
        with _loading, model_folder(settings.model, settings.encoder_dir) as folder:
            key = (_id_of(folder), settings.device)
            if (model := _loaded.get(key)) is None:
                prepared = prepare(folder, settings.cache_dir, settings.encoder_dir)
                runtime = Runtime(prepared, OnnxBackend(prepared, device=settings.device))
                model = _loaded[key] = Model(key[0], runtime)
            return model
    except (ModelError, OSError) as error:
        raise Invalid(str(error), code="bad_model") from error


def _id_of(folder: Path) -> str:
    """As a server that was started with this model names it."""
    name = read_manifest(folder).name
    is_built_in = any(map(folder.samefile, built_in_models().values()))
    return name if is_built_in else id_for(name, fingerprint(folder), None)
