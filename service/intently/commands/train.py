from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands.common import option, plain_errors, read_settings
from intently.errors import Invalid

if TYPE_CHECKING:
    from intently.formats import Dataset
    from intently_models.training.domains import Domain
    from intently_models.training.recipe import Recipe


def train(
    data: Annotated[
        list[Path],
        option(
            "data",
            "A file of examples, or a folder of them, each its own label space. Repeatable.",
            exists=True,
        ),
    ],
    out: Annotated[Path, option("out", "The model folder to write. An interrupted run resumes from it.")],
    matcher: Annotated[
        str | None,
        option(
            "matcher", "mgimn (the default), kgml, relation, proto, matching, induction, proto-hatt or mlman."
        ),
    ] = None,
    knowledge: Annotated[
        Path | None, option("knowledge", "For kgml: a file of triples, or a folder of them.", exists=True)
    ] = None,
    encoder: Annotated[str | None, option("encoder", "A BERT-like model's name or folder.")] = None,
    steps: Annotated[int | None, option("steps", "Episodes for the matcher.", min=1)] = None,
    encoder_steps: Annotated[
        int | None,
        option("encoder-steps", "Episodes for the encoder. By default, a tenth of --steps.", min=0),
    ] = None,
    recipe: Annotated[
        Path | None, option("recipe", "A JSON file of training settings, which flags override.", exists=True)
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        option(
            "exclude",
            "A test set, or a folder of them, whose texts training must not see. Repeatable.",
            exists=True,
        ),
    ] = None,
    checkpoints: Annotated[
        Path | None, option("checkpoints", "Keep checkpoints here, to reuse finished stages in later runs.")
    ] = None,
    seed: Annotated[int, option("seed", "The same seed gives the same model on the same machine.")] = 0,
    device: Annotated[
        str | None, option("device", "cpu, cuda or mps. By default, the best there is.")
    ] = None,
) -> None:
    """Meta-train a model folder from files."""
    from intently.trainer.devices import require_pytorch

    with plain_errors():
        require_pytorch()

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    from intently_models.knowledge.facts import read_facts
    from intently_models.retrieval.vectors import search_without_faiss
    from intently_models.training import recipe as recipes
    from intently_models.training.knowledge_tables import learn_knowledge
    from intently_models.training.loop import Run, choose_device

    search_without_faiss()
    bars = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    tasks: dict[str, TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
        bars.update(tasks[stage], completed=done, total=total)

    with plain_errors():
        settings = _read_recipe(recipe, steps, encoder_steps, matcher=matcher, encoder=encoder)
        domains = _read_domains(data)
        excluded = _read_texts(exclude or [])
        if knowledge and settings.matcher != "kgml":
            raise Invalid(f"The matcher {settings.matcher} does not use --knowledge. Add --matcher kgml.")
        if not knowledge and settings.matcher == "kgml":
            typer.echo("Without --knowledge, kgml scores as the relation network does.", err=True)
        facts = read_facts(knowledge) if knowledge else None
        run = Run(seed, choose_device(device), show, checkpoints)
        with bars:
            learned = learn_knowledge(facts, read_settings().cache_dir, run) if facts else None
            result = recipes.train(domains, out, settings, run, learned, excluded)
    typer.echo(
        f"Accuracy on {result.classes} held-out classes: {result.together:.1%} "
        f"(the ridge alone {result.ridge:.1%}).\n"
        f"Serve it with: intently serve --model {out}"
    )


def _read_recipe(
    path: Path | None, steps: int | None, encoder_steps: int | None, **flags: str | None
) -> "Recipe":
    from intently_models.training.recipe import Recipe

    fields = (Recipe.model_validate_json(path.read_bytes()) if path else Recipe()).model_dump()
    if steps is not None:
        fields["matcher_training"]["steps"] = steps
        fields["encoder_tuning"]["steps"] = steps // 10
    if encoder_steps is not None:
        fields["encoder_tuning"]["steps"] = encoder_steps
    return Recipe.model_validate(fields | {name: value for name, value in flags.items() if value is not None})


def _read_domains(data: list[Path]) -> "list[Domain]":
    from intently_models.training.domains import Domain, Intent

    domains = []
    for path in [one for top in data for one in (sorted(top.glob("[!.]*")) if top.is_dir() else [top])]:
        dataset = _read(path)
        for skipped in dataset.skipped:
            typer.echo(f"Skipped in {path}, {skipped.where}: {skipped.why}", err=True)
        intents = [Intent(entry.name, entry.examples, entry.description) for entry in dataset.classes]
        domains.append(Domain(path.name, intents, dataset.out_of_scope))
    return domains


def _read_texts(paths: list[Path]) -> list[str]:
    files = [one for top in paths for one in (top.rglob("[!.]*") if top.is_dir() else [top]) if one.is_file()]
    return [text for path in files for text in _texts_of(path)]


def _texts_of(path: Path) -> list[str]:
    """A test set may have no labels."""
    from intently.formats import FileError, read_texts

    try:
        return [text for text, _ in _read(path).rows()]
    except Invalid:
        with suppress(FileError):
            return read_texts(path.read_bytes()).texts
        raise


def _read(path: Path) -> "Dataset":
    from intently.formats import FileError, pack_path, read_dataset

    try:
        return read_dataset(pack_path(path))
    except FileError as error:
        raise Invalid(f"{path}: {error}") from error
