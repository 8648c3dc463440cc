"""The Dockerfile's and Compose's own commands, as plain processes, with a folder for the root.

To be quick, the new environment borrows this one's libraries, so pip finds every dependency installed.
Intently itself comes only from the wheel.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import yaml

from intently.settings import Settings
from tests.support.bank import BANK
from tests.support.server import Client, environment, eventually, free_port
from tests.support.training import LONG, finished, one_backend, refreshed

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def instructions(*stages):
    """Of these stages, as (keyword, the rest)."""
    text = re.sub(r"\\\n\s*", "", (ROOT / "Dockerfile").read_text())
    bodies = dict(re.findall(r"^FROM \S+ AS (\S+)\n(.*?)(?=^FROM|\Z)", text, re.M | re.S))
    return [step for stage in stages for step in re.findall(r"^([A-Z]+) (.*)", bodies[stage], re.M)]


def borrow_libraries(root):
    borrowed = root / "borrowed"
    borrowed.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "intently" not in path.name:
            (borrowed / path.name).symlink_to(path)
    [packages] = root.glob("opt/intently/lib/*/site-packages")
    # First on the path, ahead of the old setuptools that a new environment comes with.
    (packages / "borrowed.pth").write_text(f"import sys; sys.path.insert(0, {str(borrowed)!r})")


def build(root, variables):
    (source := root / "src").mkdir()
    for keyword, rest in instructions("build", "wheel", "plain-environment", "cpu-environment", "api"):
        if keyword == "COPY" and not rest.startswith("--from"):
            for name in rest.split()[:-1]:
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        elif keyword == "ARG":
            variables.update([rest.split("=", 1)])
        elif keyword == "RUN":
            command = re.sub(r"(?<= )/(?=opt|wheels)", f"{root}/", rest)
            offline = {"PIP_NO_INDEX": "1"} if rest.startswith("pip install") else {}
            subprocess.run(command, shell=True, cwd=source, env=variables | offline, check=True)
            if " venv " in rest:
                borrow_libraries(root)


@contextmanager
def started(command, root, variables):
    with subprocess.Popen(command, cwd=root, env=variables) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


@one_backend
def test_the_image_installs_and_composes_services_find_each_other(database_url, tmp_path):
    variables = environment(
        database_url, api_key="secret", cache_dir=tmp_path / "cache" if LONG else Settings().cache_dir
    )
    del variables["INTENTLY_NO_TRAINER"]
    variables["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    (tmp_path / "python").symlink_to(Path(sys.executable).resolve())
    variables["PATH"] = f"{tmp_path}/opt/intently/bin:{tmp_path}:{os.defpath}"
    build(tmp_path, variables)
    where = ["python", "-c", "import intently; print(intently.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, env=variables, text=True).startswith(
        f"{tmp_path}/opt"
    )

    port, image = free_port(), dict(instructions("runtime", "api"))

    def on_loopback(words):
        return [word.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port)) for word in words]

    api, trainer = (
        json.loads(image["ENTRYPOINT"]) + SERVICES[name]["command"] for name in ("api", "trainer")
    )
    health_check = on_loopback(json.loads(image["HEALTHCHECK"].partition(" CMD ")[2]))

    def is_healthy():
        return subprocess.run(health_check, env=variables, capture_output=True).returncode == 0

    assert not is_healthy()
    with (
        started(on_loopback(api), tmp_path, variables),
        Client(f"http://127.0.0.1:{port}", key="secret") as client,
    ):
        eventually(is_healthy, 120)
        assert "text/html" in client.get("/").headers["content-type"]
        client.teach(BANK)
        assert client.classify("tell me my account balance please")["label"] == "balance"
        job = client.ok("POST", "/admin/retrain")
        assert "No worker is alive" in job["message"]
        check = json.loads(dict(instructions("worker"))["HEALTHCHECK"].partition(" CMD ")[2])

        def trainer_is_healthy():
            return subprocess.run(check, env=variables, capture_output=True).returncode == 0

        assert not trainer_is_healthy()
        with started(trainer, tmp_path, variables):
            eventually(trainer_is_healthy, 120)
            eventually(lambda: refreshed(client, job)["attempts"])
            if LONG:
                assert finished(client, job)["status"] == "succeeded"
