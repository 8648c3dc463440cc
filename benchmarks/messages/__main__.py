"""Real messages against a plain baseline, confidence, mail, negations, conversations, and what MGIMN adds."""

import argparse
from pathlib import Path

from benchmarks.harness import hardware, markdown_table
from benchmarks.messages import forms, made_up, real, short, timing
from benchmarks.messages.data import Data
from benchmarks.project import load_model

_TABLES = (
    *(real.real, real.reports),
    *(short.clean, short.confidence, short.tools, short.overlapping),
    *(made_up.mail, made_up.negations, made_up.several, made_up.languages),
    *(forms.cases, forms.conversations, timing.latency, timing.growth),
)
PARTS = {part.__name__: part for part in _TABLES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on valid")
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=[name for name in PARTS if name != "languages"]
    )
    parser.add_argument("--most", type=int, help="queries of each kind, for a quick look")
    parser.add_argument(
        "--cases", type=Path, help="the hard cases; by default, cases/messages.json beside the data"
    )
    args = parser.parse_args()
    print(hardware("onnxruntime"))
    cases = args.cases or args.data.resolve().parent / "cases" / "messages.json"
    data = Data(args.data, cases, load_model(args.model), args.split, args.most)
    for name in args.parts:
        header, *rows = PARTS[name](data)
        print(f"\n{markdown_table(list(map(str, header)), rows)}", flush=True)


if __name__ == "__main__":
    main()
