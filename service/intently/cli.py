import typer

from intently.commands import history, keys, queries
from intently.commands.calibrate import calibrate
from intently.commands.classify import classify
from intently.commands.common import show_version
from intently.commands.complete import complete
from intently.commands.evaluate import evaluate
from intently.commands.export import export
from intently.commands.import_data import import_data
from intently.commands.migrate import migrate
from intently.commands.prepare import prepare
from intently.commands.serve import serve
from intently.commands.train import train
from intently.commands.worker import worker

app = typer.Typer(
    help="Few-shot intent classification as a service. Settings are INTENTLY_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.callback(invoke_without_command=True)(show_version)
app.command()(serve)
app.command()(classify)
app.command("import")(import_data)
app.command()(export)
app.command()(evaluate)
app.command()(calibrate)
app.command()(queries.discover)
app.command()(queries.stats)
for command in (history.history, history.diff, history.revert, history.promote, history.erase):
    app.command()(command)
app.command()(worker)
app.command()(train)
app.command()(prepare)
app.command()(migrate)
app.command()(complete)
app.add_typer(queries.app, name="queries")
app.add_typer(keys.app, name="keys")
