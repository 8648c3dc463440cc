import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
CPU_INDEX = "--index-url https://download.pytorch.org/whl/cpu"


def planned_commands(folder, *arguments, system="Linux", nvidia_smi="exit 9"):
    """What make would run in a fresh clone on the machine described."""
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    for name, script in {"uname": f"echo {system}", "nvidia-smi": nvidia_smi}.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    environment = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["make", "--dry-run", *arguments], cwd=folder, env=environment, text=True)


def test_linux_with_no_gpu_takes_the_cpu_build_before_anything_asks_for_pytorch(tmp_path):
    commands = planned_commands(tmp_path, "run")
    assert commands.index(CPU_INDEX) < commands.index("--editable")


@pytest.mark.parametrize("machine", [{"nvidia_smi": "echo 'GPU 0: L4'"}, {"system": "Darwin"}])
def test_other_machines_take_the_default_build(tmp_path, machine):
    assert "--index-url" not in planned_commands(tmp_path, "run", **machine)


def test_run_passes_flags_on_and_needs_no_development_tools(tmp_path):
    commands = planned_commands(tmp_path, "run", "ARGS=--port 9000")
    assert commands.endswith("intently serve --demo --port 9000\n")
    assert "[train]" in commands and "dev]" not in commands


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    assert not [version for version in pins.values() if "+" in version], "PyPI has no local versions"
    extras = project["optional-dependencies"]
    for requirement in map(Requirement, project["dependencies"] + extras["train"] + extras["dev"]):
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"{requirement}: install it, then run `make pins`"
