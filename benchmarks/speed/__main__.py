import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from benchmarks.harness import pinned
from benchmarks.speed import backends, clients, latency, precision, report, scale
from benchmarks.speed.setup import Setup
from intently_models.artifact.folder import find_model, read_manifest

PARTS = {
    "build": scale.build,
    "start": latency.start_and_long_texts,
    "clients": clients.throughput,
    "postgres": clients.on_postgres,
    "classes": scale.with_classes,
    "all-classes": scale.without_retrieval,
    "examples": scale.with_examples,
    "projects": scale.with_projects,
    "peers": latency.beside_peers,
    "complaints": latency.on_complaints,
    "openvino": backends.against_openvino,
    "accuracy": precision.against_fp32,
    "vnni": precision.without_vnni,
    "million": scale.with_a_million,
}
USUAL_PARTS = [name for name in PARTS if name != "million"]


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds benchmarks/banking77 and the others.")],
    parts: Annotated[
        list[str] | None, typer.Argument(help=f"Of {', '.join(PARTS)}. By default all but the last.")
    ] = None,
    model: Annotated[str, typer.Option(help="A built-in model or a folder.")] = "fast",
    out: Annotated[Path, typer.Option(help="For speed.json, speed.md and the plots.")] = Path("runs/speed"),
    kept: Annotated[Path, typer.Option(help="For 4 GB of databases, built once.")] = Path("runs/databases"),
    queries: Annotated[int, typer.Option(min=200, max=3000, help="Texts that are timed.")] = 1024,
    postgres: Annotated[str | None, typer.Option(help="An empty database's URL, for `postgres`.")] = None,
) -> None:
    """Measure Intently's speed. It needs Linux, and a machine that is doing nothing else."""
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"The parts are {', '.join(PARTS)}, not {', '.join(sorted(unknown))}.")
    folder, cpus = find_model(model), sorted(os.sched_getaffinity(0))
    setup = Setup(data, folder, kept.resolve(), cpus, queries, postgres)
    with pinned(cpus[:1]), threadpool_limits(1):
        for part in parts or USUAL_PARTS:
            result = PARTS[part](setup)
            if result.tables or result.targets:
                report.save(out, part, result, read_manifest(folder).name)
                print(report.markdown([asdict(result)]), flush=True)


if __name__ == "__main__":
    typer.run(main)
