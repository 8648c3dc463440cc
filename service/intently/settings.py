from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MEGABYTE = 1024 * 1024


class Settings(BaseSettings):
    """Each field is read from the variable of its name: `max_batch` from INTENTLY_MAX_BATCH."""

    model_config = SettingsConfigDict(
        env_prefix="INTENTLY_", env_ignore_empty=True, use_attribute_docstrings=True, frozen=True
    )

    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs a key."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    workers: PositiveInt = 1
    """Server processes. Each holds its own model and indexes."""
    api_key: SecretStr | None = None
    """The admin key."""
    demo: bool = False
    """Create the project `demo` unless it exists."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`info` writes a line for each request."""
    log_format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal, and JSON elsewhere."""
    log_texts: bool = False
    """Write queries' texts to the server's log. They may hold personal data."""

    database_url: str = Field(
        default_factory=lambda: f"sqlite:///{user_data_path('intently') / 'intently.db'}", repr=False
    )
    """An SQLAlchemy URL for SQLite or PostgreSQL. By default, a file in the user's data folder."""
    serve_stale: bool = False
    """Go on classifying from memory while the database is away, with `stale: true`."""

    model: str = "fast"
    """For projects that have not chosen one: a built-in model, a folder, or a stored model's id."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("intently"))
    """Where prepared models are kept. By default, in the user's cache folder."""
    encoder_dir: Path | None = None
    """A folder with a subfolder for each encoder, for a machine that cannot reach the model hub."""
    device: str = "cpu"
    """Where queries run: `cpu` or `cuda`."""
    threads: PositiveInt | None = None
    """Inference threads in each process. By default, the usable CPUs divided by the workers."""
    shortlist_size: PositiveInt = 10
    """Classes that retrieval hands to the matcher."""
    support_size: PositiveInt | None = None
    """Examples of each class that the matcher reads. By default, as many as models are calibrated on."""

    no_trainer: bool = False
    """Serve without a trainer beside the server. Jobs then wait for an `intently worker`."""
    trainer_device: str | None = None
    """Where jobs train: `cuda`, `cuda:1`, `mps` or `cpu`. By default, the best that the machine has."""
    job_lease_seconds: float = Field(30, ge=1, le=86_400)
    """A worker that is silent for so long loses its job to another."""
    job_attempts: PositiveInt = 3
    """Times that a job is begun before it fails, if its worker or its process keeps dying."""
    activation_job_texts: NonNegativeInt = 5000
    """A switch of models that must encode more texts than this becomes a job."""
    kept_models: PositiveInt = 5
    """A project's newest models that are kept, besides the active one, the one before it and their bases."""
    model_check_seconds: PositiveFloat = 300
    """The time that an uploaded model has to load, export and answer a trial query."""

    encoding_cache_mb: NonNegativeInt = 512
    """Memory for examples' token states. The rest is read from the database when needed."""
    idle_seconds: PositiveFloat = 1800
    """A project that is not used for so long leaves memory, until its next query."""
    preload: str = "default"
    """Projects, separated by commas, that are loaded before serving and never count as idle."""

    max_text_length: PositiveInt = 100_000
    """Characters in a text."""
    max_request_characters: PositiveInt = 2_560_000
    """Characters in all the texts of one request to classify."""
    max_batch: PositiveInt = 256
    """Texts in a batch."""
    max_body_bytes: PositiveInt = 4 * MEGABYTE
    """The size of a JSON body."""
    max_upload_bytes: PositiveInt = 50 * MEGABYTE
    """The size of an uploaded file."""
    max_unpacked_bytes: PositiveInt = 200 * MEGABYTE
    """The size of an import once it is unpacked."""
    max_model_bytes: PositiveInt = 500 * MEGABYTE
    """The size of an uploaded model."""
    max_import_examples: PositiveInt = 200_000
    """Examples in one import."""
    max_queries: PositiveInt = 200_000
    """Uploaded queries in a project."""
    max_classes: PositiveInt = 100_000
    """Classes in a project."""
    max_class_examples: PositiveInt = 10_000
    """Examples in a class."""
    max_metadata_bytes: PositiveInt = MEGABYTE
    """The size of a class's metadata, as JSON."""
    max_waiting_texts: PositiveInt = 2048
    """Texts that may wait to be classified. A long one counts once for each 400 characters."""
