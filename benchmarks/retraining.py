"""What a retrain of hwu64 costs outside its optimiser steps, which is what a GPU cannot shorten.

Each round has one step. It needs only the API, so the Python of another release's environment measures that.
"""

import argparse
import time
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.harness import Server, by_class, hardware, markdown_table, read_rows, serving


def retrain(server: Server, data: Path, seed: int) -> tuple[float, dict[str, Any]]:
    """The CPU seconds of the job's process, from its start to its end, and the job."""
    [worker] = server.process.children()
    before = _children_seconds(worker)
    with server.client(f"retrain-{seed}") as client:
        client.teach(by_class(read_rows(data, "hwu64", "train_5")))
        job = client.call("POST", "/admin/retrain", {"steps": 1, "seed": seed})
        while job["status"] in ("queued", "running") or worker.children():
            time.sleep(1)
            job = client.call("GET", f"/admin/jobs/{job['id']}")
    if job["status"] != "succeeded":
        raise RuntimeError(f"The retrain ended as {job['status']}: {job['error']}")
    return _children_seconds(worker) - before, job


def _children_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.children_user + times.children_system)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(hardware("intently", "onnxruntime", "torch"))
    with serving(trainer=True, threads=1) as server:
        runs = (retrain(server, args.data, seed) for seed in count())
        # After one step the verdict is chance, and a job that the gate declines skips its later stages.
        whole = ((seconds, job) for seconds, job in runs if job["activated"])
        seconds, jobs = zip(*islice(whole, args.runs), strict=True)
    if stages := jobs[-1]["metrics"].get("seconds"):
        print(f"\n{markdown_table(['stage of the last run', 'seconds on the clock'], stages.items())}")
    print(f"\nCPU seconds, the median of {args.runs}: {median(seconds):.1f}")


if __name__ == "__main__":
    main()
