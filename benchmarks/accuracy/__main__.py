"""Accuracy on public data sets, through a real server.

Finished runs are kept in --out and not repeated, so empty that folder after changing the code or a model.
"""

import argparse
import json
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from benchmarks.accuracy.plots import plot_confidence
from benchmarks.accuracy.runs import Result, Run, ask_intently, ask_peer
from benchmarks.accuracy.tables import BOT, SETS, TABLES
from benchmarks.harness import hardware, serving
from benchmarks.peers import PEERS


class Runs:
    def __init__(self, data: Path, out: Path, servers: ExitStack) -> None:
        self.data, self._out = data, out
        self._server = cache(lambda model: servers.enter_context(serving(model, trainer=model == "fast")))
        self._finished = cache(self._finish)

    def results(self, run: Run) -> list[Result]:
        return self._finished(run)[0]

    def seconds(self, run: Run) -> float:
        return self._finished(run)[1]

    def _finish(self, run: Run) -> tuple[list[Result], float]:
        path = self._out / f"{run.name}.json"
        if not path.exists():
            if run.system in PEERS:
                outcome = ask_peer(run, self.data)
            else:
                with self._server(run.system).client(run.name) as client:
                    outcome = ask_intently(run, self.data, client)
            path.write_text(json.dumps(outcome), encoding="utf-8")
        rows, seconds = json.loads(path.read_bytes())
        return [Result(*row) for row in rows], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--out", type=Path, default=Path("runs/accuracy"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    print(hardware("onnxruntime", "torch"))
    with ExitStack() as servers:
        runs = Runs(args.data, args.out, servers)
        for name in args.tables:
            print(f"\n## {name}\n\n{TABLES[name](runs)}", flush=True)
        if "out-of-scope" in args.tables:
            results = {name: runs.results(Run(name)) for name in (*SETS, "banking50", BOT)}
            plot_confidence(results, args.out / "confidence.png")


if __name__ == "__main__":
    main()
