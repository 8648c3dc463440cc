import typer

from intently.commands.common import ModelName, plain_errors, read_settings


def prepare(model: ModelName = None) -> None:
    """Download and export a model into the cache, so that serving it starts at once and needs no network."""
    from intently_models import runtime
    from intently_models.artifact.folder import find_model

    with plain_errors():
        settings = read_settings(model=model)
        typer.echo(runtime.prepare(find_model(settings.model), settings.cache_dir, settings.encoder_dir))
