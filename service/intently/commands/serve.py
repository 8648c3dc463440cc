import logging
import os
import signal
import sys
from contextlib import nullcontext
from typing import Annotated

from intently.commands.common import DatabaseUrl, ModelName, option, plain_errors, read_settings


def serve(
    host: Annotated[
        str, option("host", "The address to listen on. Any but loopback needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, option("port", "The port to listen on.")] = 8000,
    workers: Annotated[int, option("workers", "Server processes. One already uses every CPU.")] = 1,
    model: ModelName = None,
    device: Annotated[str, option("device", "Where queries run: cpu or cuda.")] = "cpu",
    database_url: DatabaseUrl = None,
    no_trainer: Annotated[bool, option("no-trainer", "Leave jobs to `intently worker`.")] = False,
    demo: Annotated[bool, option("demo", "Create the project `demo`, with a small bank's intents.")] = False,
) -> None:
    """Migrate the database and serve the API, with a trainer beside it."""
    # Read when NumPy loads. The inference threads fill the CPUs already; its own would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import uvicorn

    from intently.api.app import create_app
    from intently.api.prometheus import shared_metrics
    from intently.api.protocol import HttpProtocol
    from intently.demo import seed_demo
    from intently.process.logs import configure_logs
    from intently.service import Service
    from intently.trainer.devices import require_device
    from intently.trainer.embedded import embedded_trainer

    with plain_errors():
        settings = read_settings(
            host=host,
            port=port,
            workers=workers,
            model=model,
            device=device,
            database_url=database_url,
            no_trainer=no_trainer,
            demo=demo,
        )
        configure_logs(settings)
        # What can fail or take long happens here, once, before any worker starts.
        if not settings.no_trainer:
            require_device(settings.trainer_device)
        service = Service(settings)
        service.keyring.check_host()
        logging.getLogger(__name__).info("The default model is %s", service.models.default.id)
        if settings.demo:
            seed_demo(service)
    app = create_app(service) if workers == 1 else None
    if app is None:
        service.close()
        del service
    # Uvicorn finishes the running requests and then sends the signal again, which must unwind this block.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with shared_metrics(settings.workers), nullcontext() if settings.no_trainer else embedded_trainer():
        # No access log: a URL can hold a key, or a user's text.
        uvicorn.run(
            app or "intently.api.app:create_app",
            factory=app is None,
            host=settings.host,
            port=settings.port,
            workers=workers,
            http=HttpProtocol,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,  # past a load balancer's usual 60, so that it never reuses a closed one
            timeout_graceful_shutdown=30,
            timeout_worker_healthcheck=60,
        )
