"""Install Intently as a user would, with no extra and an empty home folder, and use it.

python -m tests.deploy.check_install [SOURCE]

SOURCE is what to give pip, such as a git URL, and gets the newest dependencies. Without it, a wheel is built
from the checkout and gets the pinned ones, as in `.ci/run`.
"""

import os
import re
import select
import socket
import subprocess
import sys
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.library.examples import run_examples
from tests.support.bank import BANK, PARAPHRASES
from tests.support.server import Client, eventually, free_port

ROOT = Path(__file__).parents[2]
PINNED = ["--constraint", ROOT / "constraints.txt"]
MOST_WHEEL_MB, MOST_INSTALLED_MB = 45, 500  # without bytecode
CONSOLE = ROOT / "service" / "intently" / "console"
# What would lead a program back to this machine's code, settings or caches.
_NOT_INHERITED = re.compile(r"INTENTLY_|PYTHON|XDG_|HF_HOME|HF_HUB_(CACHE|OFFLINE)|VIRTUAL_ENV")


def install(folder, source):
    venv.create(folder / "env", with_pip=True)

    def pip(*arguments):
        subprocess.run([folder / "env/bin/pip", "--quiet", *arguments], cwd=folder, check=True)

    empty = megabytes(folder / "env")
    if source:
        pip("install", "--no-compile", source)
    else:
        pip("wheel", "--no-deps", ROOT)
        [wheel] = folder.glob("intently-*.whl")
        print(f"The wheel has {(size := wheel.stat().st_size / 1e6):.1f} MB.")
        assert size <= MOST_WHEEL_MB
        pip("install", "--no-compile", *PINNED, wheel)
    print(f"The install has {(size := megabytes(folder / 'env') - empty):.0f} MB.")
    assert size <= MOST_INSTALLED_MB
    packages = {path.name for path in folder.glob("env/lib/*/site-packages/*")}
    assert "onnxruntime" in packages and not packages & {"torch", "transformers", "nvidia", "triton"}


def megabytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def environment(folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)}
    return inherited | {"HOME": str(folder / "home"), "PATH": os.defpath} | variables


@contextmanager
def serving(folder, **variables):
    variables = environment(folder, **variables)
    port = free_port()
    command = [folder / "env/bin/intently", "serve", "--demo", "--port", str(port)]
    with (
        subprocess.Popen(command, cwd=folder, env=variables) as server,
        Client(f"http://127.0.0.1:{port}", "default") as client,
    ):

        def is_ready():
            assert server.poll() is None, "The server ended."
            with suppress(httpx.TransportError):
                return client.get("/ready").is_success

        try:
            eventually(is_ready, 600)
            yield client
        finally:
            server.terminate()
    assert server.returncode == 0


def check_library(folder):
    """With nothing in the cache yet."""
    run_examples("README.md", folder / "env/bin/python", folder, environment(folder))


def check_first_start(folder):
    with serving(folder) as client:
        client.teach(BANK)
        answers = client.classify_all(list(PARAPHRASES))
        assert [answer["label"] for answer in answers] == list(PARAPHRASES.values())
        assert client.ok("POST", "/classify", {"text": "I lost my card"}, project="demo")["label"]
        built_in = [one for one in client.ok("GET", "/admin/models")["items"] if one["kind"] == "built_in"]
        assert len(built_in) == len(list(ROOT.glob("models/intently_models/weights/*/model.json")))
        assert client.ok("POST", "/evaluate", {})["accuracy"] > 0.5
        assert client.ok("POST", "/queries", {"texts": list(PARAPHRASES)})
        assert client.post("/discover").is_success
        assert "intently[train]" in client.ok("POST", "/admin/retrain")["message"]
        assert client.get("/docs").is_success
        assert client.get("/").content == (CONSOLE / "index.html").read_bytes()
        for path in CONSOLE.rglob("*.[jc]s*"):
            assert client.get(f"/console/{path.relative_to(CONSOLE)}").content == path.read_bytes(), path
    assert list((folder / "home").rglob("intently.db"))
    return answers


def check_second_start_needs_no_network(folder, answers):
    """Its only way out is a proxy that never answers, and that nothing may call."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": ""}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        with serving(folder, **proxies) as client:
            assert client.classify_all(list(PARAPHRASES)) == answers
        run_examples("README.md", folder / "env/bin/python", folder, environment(folder, **proxies))
        assert not select.select([proxy], [], [], 0)[0], "The server or the library tried the network."


def main(source=None):
    with TemporaryDirectory(prefix="intently-install-") as scratch:
        folder = Path(scratch)
        (folder / "home").mkdir()
        install(folder, source)
        check_library(folder)
        check_second_start_needs_no_network(folder, check_first_start(folder))
    print(f"{source or 'The wheel'} installs without PyTorch, serves, and runs again with no network.")


if __name__ == "__main__":
    main(*sys.argv[1:])
