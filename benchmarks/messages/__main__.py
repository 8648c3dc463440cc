"""Long mail, refusals, several requests and overlapping labels, and what MGIMN adds to each."""

import argparse
from pathlib import Path

from benchmarks.harness import hardware, markdown_table
from benchmarks.messages.figures import PARTS, Data
from benchmarks.project import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on valid")
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=[name for name in PARTS if name != "languages"]
    )
    parser.add_argument("--most", type=int, help="queries of each kind, for a quick look")
    args = parser.parse_args()
    print(hardware("onnxruntime"))
    data = Data(args.data, load_model(args.model), args.split, args.most)
    for name in args.parts:
        header, *rows = PARTS[name](data)
        print(f"\n{markdown_table(list(map(str, header)), rows)}", flush=True)


if __name__ == "__main__":
    main()
