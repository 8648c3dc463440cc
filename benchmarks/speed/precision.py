"""What int8 costs in accuracy, and whether it computes the same on a processor without VNNI."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import by_class, read_rows, serving
from benchmarks.index_recall import INTENT_SETS
from benchmarks.speed.setup import Result, Setup, Table, Target
from intently_models.artifact.folder import read_manifest, write_manifest

# Valgrind's processor has AVX2, and neither AVX-512 nor VNNI.
_UNDER_VALGRIND = """
import json, pathlib, sys
from numpy._core._multiarray_umath import __cpu_features__ as features
from intently_models.runtime import Runtime
assert features["AVX2"] and not features["AVX512F"]
print(json.dumps([one.vector.tolist() for one in Runtime(pathlib.Path(sys.argv[1])).encode(sys.argv[2:])]))
"""


def against_fp32(setup: Setup) -> Result:
    rows: list[list[object]] = []
    losses = []
    with TemporaryDirectory() as scratch:
        fp32, manifest = Path(shutil.copytree(setup.model, f"{scratch}/fp32")), read_manifest(setup.model)
        encoder = manifest.encoder.model_copy(update={"precision": "fp32"})
        write_manifest(fp32, manifest.model_copy(update={"encoder": encoder}))
        labels = {model: _first_labels(setup, model) for model in (fp32, setup.model)}
    for name in INTENT_SETS:
        right = np.array([row.label for row in read_rows(setup.data, name, "test")])
        exact, rounded = (np.array(own[name]) for own in labels.values())
        shares = [100 * float(np.mean(one)) for one in (exact == right, rounded == right, exact == rounded)]
        rows.append([name, *shares])
        losses.append(shares[0] - shares[1])
    return Result(
        [
            Table(
                "Accuracy, five examples a class", ["test split", "fp32, %", "int8, %", "same label, %"], rows
            )
        ],
        [Target("points that int8 loses, at worst", max(losses), at_most=0.3)],
    )


def without_vnni(setup: Setup) -> Result:
    if shutil.which("valgrind") is None:
        raise SystemExit("The part `vnni` needs valgrind.")
    texts = setup.warm_up
    command = ["valgrind", "-q", "--tool=none", sys.executable, "-c", _UNDER_VALGRIND, str(setup.prepared)]
    emulated = json.loads(subprocess.run([*command, *texts], stdout=subprocess.PIPE, check=True).stdout)
    native = [one.vector for one in setup.runtime.encode(texts)]
    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(native, emulated, strict=True)]
    return Result([], [Target("least cosine of a vector with and without VNNI, %", 100 * min(cosines), 99.8)])


def _first_labels(setup: Setup, model: Path) -> dict[str, list[str]]:
    labels = {}
    with serving(model) as server:
        for name in INTENT_SETS:
            with server.client(name) as client:
                client.teach(by_class(read_rows(setup.data, name, "train_5")))
                answers = client.classify_all([row.text for row in read_rows(setup.data, name, "test")])
                labels[name] = [answer["ranking"][0]["label"] for answer in answers]
    return labels
