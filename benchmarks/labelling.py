"""`intently classify --input` on a table and on one ten times as long, against `classify_batch`."""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import by_class, hardware, markdown_table, read_rows
from intently import Classifier


def write_table(path: Path, texts: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "body"), *enumerate(texts)])


def run_command(classes: Path, table: Path) -> tuple[float, float]:
    """Its seconds, with its start, and its peak memory in MB."""
    flags = ["--classes", classes, "--input", table, "--out", table.with_name("out.csv")]
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "intently", "classify", *map(str, flags)], stdout=sys.stderr
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--rows", type=int, default=100_000, help="of the long table")
    arguments = parser.parse_args()
    sizes = arguments.rows // 10, arguments.rows
    queries = [row.text for row in read_rows(arguments.data, "banking77", "valid")]
    # Each differs, as tickets do, so that no cache can help.
    texts = [f"{text} (ticket {number})" for number, text in enumerate(islice(cycle(queries), sizes[1]))]

    with TemporaryDirectory() as scratch:
        classes, table = Path(scratch, "classes.csv"), Path(scratch, "tickets.csv")
        with classes.open("w", encoding="utf-8", newline="") as file:
            examples = read_rows(arguments.data, "banking77", "train_5")
            csv.writer(file).writerows([("text", "label"), *((row.text, row.label) for row in examples)])
        measured = []
        for size in sizes:  # first, since a child's peak memory starts from its parent's
            write_table(table, texts[:size])
            measured.append(run_command(classes, table))
    classifier, started = Classifier(by_class(examples)), time.perf_counter()
    classifier.classify_batch(texts[: sizes[0]])
    batch_rate = sizes[0] / (time.perf_counter() - started)

    (short_seconds, short_memory), (long_seconds, long_memory) = measured
    rows = [
        [f"{size:,}", seconds, size / seconds, memory]
        for size, (seconds, memory) in zip(sizes, measured, strict=True)
    ]
    print(hardware(), markdown_table(["rows", "seconds", "rows a second", "peak MB"], rows), sep="\n\n")
    print(
        f"\nTen times the rows: {long_seconds / short_seconds:.1f} times as long, with "
        f"{long_memory / short_memory:.2f} times the memory, at {sizes[1] / long_seconds / batch_rate:.0%} "
        f"of the {batch_rate:.0f} texts a second of classify_batch."
    )


if __name__ == "__main__":
    main()
