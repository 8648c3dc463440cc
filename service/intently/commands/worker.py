import os
import signal
from contextlib import closing
from typing import Annotated

import typer

from intently.commands.common import DatabaseUrl, plain_errors, read_settings
from intently.errors import Unavailable

_DEVICE = typer.Option(
    envvar="INTENTLY_TRAINER_DEVICE",
    help="Where to train: cuda, cuda:1, mps or cpu. By default, the best that this machine has.",
)


def worker(
    device: Annotated[str | None, _DEVICE] = None,
    database_url: DatabaseUrl = None,
    check: Annotated[
        bool, typer.Option("--check", help="Run none: exit with 0 if one is alive on this host, else with 1.")
    ] = False,
    embedded: Annotated[bool, typer.Option("--embedded", hidden=True)] = False,
) -> None:
    """Run the trainer alone. It needs only the database."""
    from intently.process import children
    from intently.process.logs import configure_logs
    from intently.store.migrate import open_database
    from intently.trainer.devices import require_device
    from intently.trainer.worker import Worker, is_alive_here

    if embedded and hasattr(os, "nice"):  # a server's child. Windows has no such call
        os.nice(children.LOW_PRIORITY)
    with plain_errors():
        settings = read_settings(trainer_device=device, database_url=database_url)
        if check:
            with closing(open_database(settings.database_url)) as database:
                if not is_alive_here(database):
                    raise Unavailable("No worker on this host is alive. Its log may say why.")
            return
        configure_logs(settings)
        # A worker that cannot train would take jobs from those that can, and fail them.
        require_device(device)
        database = open_database(settings.database_url)
    with closing(database):
        trainer = Worker(database, settings)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: trainer.stop())
        if embedded:
            children.when_parent_ends(trainer.stop)
        trainer.run()
