import typer

from intently.commands.common import ModelName, plain_errors, read_settings


def prepare(model: ModelName = None) -> None:
    """Download and export a model into the cache, so that serving it starts at once and needs no network."""
    from intently.library.models import model_folder
    from intently_models import runtime

    with plain_errors():
        settings = read_settings(model=model)
        with model_folder(settings.model) as folder:
            typer.echo(runtime.prepare(folder, settings.cache_dir, settings.encoder_dir))
