import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from intently import __version__
from intently.errors import IntentlyError
from intently_models.errors import ModelError

if TYPE_CHECKING:
    from intently.schemas.common import Target
    from intently.service import Service
    from intently.settings import Settings


def option(name: str, help: str, **options: Any) -> Any:
    """The flag --NAME, which is also the variable INTENTLY_NAME."""
    return typer.Option(
        f"--{name}", envvar=f"INTENTLY_{name.upper().replace('-', '_')}", help=help, **options
    )


DatabaseUrl = Annotated[
    str | None, option("database-url", "An SQLAlchemy URL. By default, a local SQLite file.")
]
ModelName = Annotated[str | None, option("model", "The default model: a built-in one's name, or a folder.")]
ProjectOption = Annotated[str, option("project", "The project.")]


DryRun = Annotated[bool, option("dry-run", "Show what would change, and change nothing.")]
IfRevision = Annotated[int | None, option("if-revision", "Only if the project is at this one.")]
Author = Annotated[str | None, option("author", "For the history. By default, your login name.")]


@contextmanager
def opened(database_url: str | None, model: str | None = None) -> Iterator["Service"]:
    from intently.service import Service

    with plain_errors(), Service(read_settings(model=model, database_url=database_url)) as service:
        yield service


def target(
    project: str, if_revision: int | None, author: str | None, action: str, scope: str = "admin"
) -> "Target":
    from pydantic import TypeAdapter

    from intently.schemas.common import ClassName, Origin, ProjectName, Target

    with suppress(KeyError, OSError):  # a container's user may have no name
        author = author or getpass.getuser()
    author = TypeAdapter(ClassName | None).validate_python(author)
    return Target(
        TypeAdapter(ProjectName).validate_python(project), if_revision, Origin(action, author, scope)
    )


def read_settings(**flags: object) -> "Settings":
    """Flags that were given become variables, which is how child processes come to see them too."""
    from intently.settings import Settings

    os.environ.update(
        {f"INTENTLY_{name.upper()}": str(value) for name, value in flags.items() if value is not None}
    )
    return Settings()


@contextmanager
def plain_errors() -> Iterator[None]:
    """What the user can correct gets a line and exit status 1, with no traceback."""
    from pydantic import ValidationError

    try:
        yield
    except (IntentlyError, ModelError) as error:
        _fail(str(error))
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        name = f"INTENTLY_{field.upper()}" if error.title == "Settings" else field or "Input"
        _fail(f"{name}: {first['msg'].removeprefix('Value error, ')}.")
    except BrokenPipeError:
        raise  # Typer ends quietly, as a pipeline expects
    except OSError as error:
        _fail(str(error))


def show_version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        typer.echo(f"intently {__version__}")


def _fail(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)
