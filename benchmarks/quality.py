"""How well the quality tools find what was planted, and how long an import takes, all through the API.

python -m benchmarks.quality DATA
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Client, Row, Server, by_class, hardware, markdown_table, read_rows, serving

DRAWS = range(5)
SWAPPED = 0.05
FIRST_ROWS = 60
LEFT_OUT = 10
FIRST_GROUPS = 20
OPENERS = ["", "Hi ", "Hello ", "So ", "Well ", "Sorry ", "Hey ", "Please ", "Um ", "OK "]


def import_rows(client: Client, rows: Sequence[Row]) -> None:
    content = "\n".join(json.dumps(row._asdict()) for row in rows).encode()
    client.call("POST", "/import", content, mode="replace")


def swap_labels(rows: Sequence[Row], seed: int) -> tuple[list[Row], dict[str, str | None]]:
    """Also returns the right label of each text that was given another."""
    chance, labels, noisy = random.Random(seed), list(by_class(rows)), list(rows)
    places = chance.sample(range(len(rows)), round(SWAPPED * len(rows)))
    for place in places:
        text, label = rows[place]
        noisy[place] = Row(text, chance.choice([other for other in labels if other != label]))
    return noisy, {rows[place].text.strip(): rows[place].label for place in places}


def conflicts(server: Server, data: Path) -> str:
    rows, table = read_rows(data, "banking77", "train_10"), []
    with server.client("conflicts") as client:
        for seed in DRAWS:
            noisy, truth = swap_labels(rows, seed)
            import_rows(client, noisy)
            items = client.call("GET", "/conflicts", limit=FIRST_ROWS)["items"]
            listed = {i["examples"][0]["text"]: i["labels"][1] for i in items if i["kind"] == "mislabelled"}
            found = truth.keys() & listed.keys()
            corrected = sum(listed[text] == truth[text] for text in found)
            table.append([100 * len(found) / len(truth), 100 * corrected / len(found), float(len(listed))])
    header = [f"swaps in the first {FIRST_ROWS} rows, %", "of those, right label suggested, %", "rows listed"]
    return _by_draw(header, table)


def review(server: Server, data: Path) -> str:
    rows, queries = read_rows(data, "clinc150", "train_10"), read_rows(data, "clinc150", "valid")
    truth, table = {text.strip(): label for text, label in queries}, []
    with server.client("review") as client:
        client.call("PATCH", "/projects/review", {"log_queries": True})
        for seed in DRAWS:
            missing = set(random.Random(seed).sample(sorted(by_class(rows)), LEFT_OUT))
            import_rows(client, [row for row in rows if row.label not in missing])
            client.classify_all([row.text for row in queries])
            inbox = client.call("GET", "/review", limit=1000)
            leaders = set()
            for group in inbox["items"][:FIRST_GROUPS]:
                labels = Counter(truth[query["text"]] for query in group["queries"])
                leaders |= {label for label, count in labels.items() if 2 * count > labels.total()}
            table.append([float(len(leaders & missing)), float(inbox["queries"]), float(inbox["total"])])
            ids = [key for group in inbox["items"] for key in group["ids"]]
            client.call("POST", "/review", {"ids": ids, "delete": True})
    return _by_draw([f"of {LEFT_OUT} missing classes, lead a group", "queries logged", "groups"], table)


def imports(server: Server, data: Path) -> str:
    rows, table = read_rows(data, "banking77", "train"), []
    # Every copy has words and classes of its own, so that nothing is encoded once and used ten times.
    tenfold = [Row(start + text, f"{label}_{n}") for n, start in enumerate(OPENERS) for text, label in rows]
    for name, content in {"train": rows, "tenfold": tenfold}.items():
        with server.client(name) as client:
            importing = _timed(server, import_rows, client, content)
            table.append([name, len(content), *importing, *_timed(server, client.call, "GET", "/conflicts")])
    return markdown_table(["file", "examples", "import, s", "CPU, s", "first /conflicts, s", "CPU, s"], table)


def _timed(server: Server, work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """By the clock, and in the server's CPU time, which other work on the machine changes less."""
    started, used = time.perf_counter(), sum(server.process.cpu_times()[:2])
    work(*arguments)
    return time.perf_counter() - started, sum(server.process.cpu_times()[:2]) - used


def _by_draw(header: list[str], table: list[list[float]]) -> str:
    means = ["mean", *map(fmean, zip(*table, strict=True))]
    return markdown_table(
        ["draw", *header], [*([n, *row] for n, row in zip(DRAWS, table, strict=True)), means]
    )


def main() -> None:
    parts = {"conflicts": conflicts, "review": review, "import": imports}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds benchmarks/banking77 and the like")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--model", default="fast")
    arguments = parser.parse_args()
    print(hardware("onnxruntime"))
    with serving(arguments.model) as server:
        for name in arguments.only or parts:
            print(f"\n## {name}\n\n{parts[name](server, arguments.data)}", flush=True)


if __name__ == "__main__":
    main()
