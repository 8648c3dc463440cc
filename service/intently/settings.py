from pathlib import Path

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
    """A folder with the encoder's files, for a machine that cannot reach the model hub."""
    device: str = "cpu"
    """Where queries run: `cpu` or `cuda`."""
    threads: PositiveInt | None = None
    """Inference threads in each process. By default, the usable CPUs divided by the workers."""
    shortlist_size: PositiveInt = 10
    """Classes that retrieval hands to the matcher."""
    support_size: PositiveInt | None = None
    """Examples of each class that the matcher reads. By default, as many as models are calibrated on."""

    encoding_cache_mb: NonNegativeInt = 512
    """Memory for examples' token states. The rest is read from the database when needed."""
    idle_seconds: PositiveFloat = 1800
    """A project that is not used for so long leaves memory, until its next query."""
    preload: str = "default"
    """Projects, separated by commas, that are loaded before serving and never count as idle."""

    max_text_length: PositiveInt = 10_000
    """Characters in a text."""
    max_batch: PositiveInt = 256
    """Texts in a batch."""
    max_body_bytes: PositiveInt = 4 * MEGABYTE
    """The size of a JSON body."""
    max_upload_bytes: PositiveInt = 50 * MEGABYTE
    """The size of an uploaded file."""
    max_unpacked_bytes: PositiveInt = 200 * MEGABYTE
    """The size of an import once it is unpacked."""
    max_import_examples: PositiveInt = 200_000
    """Examples in one import."""
    max_classes: PositiveInt = 100_000
    """Classes in a project."""
    max_class_examples: PositiveInt = 10_000
    """Examples in a class."""
    max_waiting_texts: PositiveInt = 2048
    """Texts that may wait to be classified."""
