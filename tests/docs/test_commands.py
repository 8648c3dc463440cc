"""A page's commands, typed into a shell in order, print the labels and shapes that the page shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import sessions
from tests.support.answers import assert_holds
from tests.support.server import Server, environment

ADDRESS = re.compile(r"(127\.0\.0\.1|localhost):8000")
FIGURE = re.compile(r"\d+\.\d+")


@pytest.fixture
def shell(tmp_path, request):
    """Beside a server with the page's flags, on a port of its own."""
    database_url = f"sqlite:///{tmp_path}/intently.db"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Server(database_url, *request.param) as server:

        def run(script, may_be_refused=False):
            flags = "--silent --show-error --noproxy '*'" + ("" if may_be_refused else " --fail-with-body")
            script = ADDRESS.sub(f"127.0.0.1:{server.port}", script)
            result = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", f'curl() {{ command curl {flags} "$@"; }}\n{script}'],
                cwd=tmp_path,
                env=environment(database_url) | {"PATH": path},
                capture_output=True,
                encoding="utf-8",
            )
            assert result.returncode == 0, script + result.stdout + result.stderr
            return result.stdout

        yield run


def last_json(output):
    """A block may make several calls, and shows the last one's answer."""
    rest, value = output.strip(), None
    while rest:
        value, end = json.JSONDecoder().raw_decode(rest)
        rest = rest[end:].lstrip()
    return value


def outline(value, name=None):
    """Without what other weights would change: scores, a group's order, and who ranks behind the first."""
    if isinstance(value, dict):
        return {key: outline(item, key) for key, item in value.items()}
    if isinstance(value, list):
        items = [outline(item) for item in value]
        if name == "ranking":
            return items[:1] + [dict.fromkeys(item) for item in items[1:]]
        return sorted(items) if name == "ids" else items
    is_random = name == "id" and isinstance(value, str)  # an answer's
    return type(value) if is_random or isinstance(value, float) else value


def lines_of(text):
    return [FIGURE.sub("#", " ".join(line.split())) for line in text.splitlines()]


def follow(shell, steps):
    assert any(shown for _, shown in steps)
    for script, shown in steps:
        output = shell(script, may_be_refused=bool(shown))
        print(script, output, sep="")  # pytest shows it if the test fails
        if shown and shown.info == "json":
            assert_holds(outline(last_json(output)), outline(json.loads(shown.content)))
        elif shown:  # it may leave lines out
            printed = iter(lines_of(output))
            for line in lines_of(shown.content):
                assert line in printed


@pytest.mark.parametrize("shell", [["--demo"]], indirect=True, ids=["make run"])
def test_the_readme(shell):
    """Its other commands install and start the server: tests/deploy checks those."""
    follow(shell, [step for step in sessions("README.md") if "curl" in step[0] and ADDRESS.search(step[0])])


@pytest.mark.parametrize("shell", [[]], indirect=True, ids=["intently serve"])
def test_the_tutorial(shell):
    [(start, _), *steps] = sessions("docs/tutorial.md")
    assert start == "intently serve\n"
    follow(shell, steps)
