"""The container files against the code that they name. No Docker engine is needed."""

import re
import tomllib
from pathlib import Path

import yaml

from intently.settings import Settings

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE_FILES = [path.read_text() for path in sorted(ROOT.glob("docker-compose*.yml"))]
SERVICES = [service for text in COMPOSE_FILES for service in yaml.safe_load(text)["services"].values()]


def test_every_variable_is_a_setting():
    names = set(re.findall(r"INTENTLY_(\w+)", "\n".join([DOCKERFILE, *COMPOSE_FILES])))
    assert names
    assert {name.lower() for name in names} <= Settings.model_fields.keys()


def test_no_secret_has_a_default():
    variables = [variable for service in SERVICES for variable in service.get("environment", {}).items()]
    secrets = [value for name, value in variables if name.endswith(("PASSWORD", "KEY"))]
    assert secrets
    assert all(re.fullmatch(r"\$\{\w+:\?.+\}", secret) for secret in secrets)


def test_all_that_the_wheel_needs_reaches_the_builder():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {"pyproject.toml", pyproject["project"]["readme"], *(Path(path).parts[0] for path in packages)}
    copied = {
        path for paths in re.findall(r"^COPY ([^-].*) \S+$", DOCKERFILE, re.M) for path in paths.split()
    }
    sent = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))
    assert needed <= copied <= sent


def test_compose_builds_targets_that_exist():
    targets = {service["build"]["target"] for service in SERVICES if "build" in service}
    assert (
        {"api", "cpu-trainer", "trainer"}
        == targets
        <= set(re.findall(r"^FROM \S+ AS (\S+)", DOCKERFILE, re.M))
    )
