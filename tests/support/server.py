"""Real `intently` processes, and a client for one project."""

import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress

import httpx
import psutil

INTENTLY = [sys.executable, "-m", "intently"]
# The tests share the user's prepared models, and take no other setting from the shell.
_INHERITED = ("INTENTLY_CACHE_DIR", "INTENTLY_ENCODER_DIR")
_FIRST_START_SECONDS = 600  # it may download and export a model


def environment(database_url, **settings):
    kept = {k: v for k, v in os.environ.items() if not k.startswith("INTENTLY_") or k in _INHERITED}
    settings = {"database_url": database_url, "no_trainer": True, **settings}
    return kept | {f"INTENTLY_{name.upper()}": str(value) for name, value in settings.items()}


def run_cli(database_url, *arguments, input=None, **settings):
    return subprocess.run(
        [*INTENTLY, *map(str, arguments)],
        env=environment(database_url, **settings),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=_FIRST_START_SECONDS,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Client(httpx.Client):
    """Every request goes to one project, which has a new name unless you give one."""

    def __init__(self, url, project=None, key=None):
        self.project = project or f"test-{uuid.uuid4().hex[:12]}"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(
            base_url=url,
            params={"project": self.project},
            headers=headers,
            timeout=120,
            verify=False,
            trust_env=False,
        )

    def ok(self, method, path, body=None, **params):
        """The body of an answer that must be a success."""
        response = self.request(method, path, json=body, params=params)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def teach(self, classes):
        """From a mapping of names to examples."""
        return self.ok(
            "POST", "/classes", [{"name": name, "examples": texts} for name, texts in classes.items()]
        )

    def classify(self, text, **options):
        return without_id(self.ok("POST", "/classify", {"text": text, **options}))

    def classify_all(self, texts, **options):
        results = self.ok("POST", "/classify/batch", {"texts": texts, **options})["results"]
        return list(map(without_id, results))


def without_id(answer):
    """No two answers have the same one, and tests compare the rest."""
    return {name: value for name, value in answer.items() if name != "id"}


def assert_problem(response, status, *words):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert problem["code"].isidentifier()
    for word in words:
        assert word in problem["detail"]


class Server:
    """`intently serve` on a free port. Settings are named as in `Settings`. Use it in a `with`."""

    def __init__(self, database_url, *flags, **settings):
        self.database_url = database_url
        self.flags = flags
        self.settings = settings
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._clients = []

    def launch(self):
        self.process = subprocess.Popen(
            [*INTENTLY, "serve", "--port", str(self.port), *map(str, self.flags)],
            env=environment(self.database_url, **self.settings),
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def start(self):
        if self.process is None:
            self.launch()
        client, deadline = self.client(), time.monotonic() + _FIRST_START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get("/ready").is_success:
                    return
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"The server did not start:\n{self.log()}")

    def stop(self):
        """With SIGTERM."""
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(30)
            finally:
                self.kill()

    def kill(self):
        """As `kill -9`, children included."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process = None

    def client(self, project=None, key=None):
        """With the admin key, if the server has one; `key=""` sends none."""
        self._clients.append(Client(self.url, project, self.settings.get("api_key") if key is None else key))
        return self._clients[-1]

    def memory_mb(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def cap_memory(self, room):
        """From now on, it cannot allocate more than so many bytes beyond what it has."""
        cap = psutil.Process(self.process.pid).memory_info().data + room
        resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (cap, cap))

    def cpu_seconds(self):
        """Unlike the time on the clock, it hardly depends on what else the machine does."""
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def log(self):
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()
        self._log.close()


def eventually(condition, seconds=30, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(every)
    return result
