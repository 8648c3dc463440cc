import os
import signal
from contextlib import closing
from typing import Annotated

import typer

from intently.commands.common import DatabaseUrl, plain_errors, read_settings
from intently.errors import Invalid

_DEVICE = typer.Option(
    envvar="INTENTLY_TRAINER_DEVICE",
    help="Where to train: cuda, cuda:1, mps or cpu. By default, the best that this machine has.",
)


def worker(
    device: Annotated[str | None, _DEVICE] = None,
    database_url: DatabaseUrl = None,
    embedded: Annotated[bool, typer.Option("--embedded", hidden=True)] = False,
) -> None:
    """Run the trainer alone. It needs only the database."""
    from intently.process import children
    from intently.process.logs import configure_logs
    from intently.store.migrate import open_database
    from intently.trainer.worker import Worker

    if embedded:  # a server's child
        os.nice(children.LOW_PRIORITY)
    with plain_errors():
        settings = read_settings(trainer_device=device, database_url=database_url)
        configure_logs(settings)
        # A worker that cannot train would take jobs from those that can, and fail them.
        if device not in (None, "cpu") and (
            complaint := children.run_check("intently.trainer.check_device", device, seconds=600)
        ):
            raise Invalid(complaint)
        database = open_database(settings.database_url)
    with closing(database):
        trainer = Worker(database, settings)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: trainer.stop())
        if embedded:
            children.when_parent_ends(trainer.stop)
        trainer.run()
