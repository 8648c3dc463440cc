import typer

from intently.commands import keys
from intently.commands.classify import classify
from intently.commands.common import show_version
from intently.commands.migrate import migrate
from intently.commands.serve import serve
from intently.commands.train import train

app = typer.Typer(
    help="Few-shot intent classification as a service. Settings are INTENTLY_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.callback(invoke_without_command=True)(show_version)
app.command()(serve)
app.command()(classify)
app.command()(train)
app.command()(migrate)
app.add_typer(keys.app, name="keys")
