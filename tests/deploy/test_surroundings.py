"""What a deployment puts around the server: a pooler, a missing GPU, a full disk, no network."""

import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.databases import POSTGRES_URL, fresh_database
from tests.support.server import INTENTLY, Server, environment, eventually, free_port, run_cli
from tests.support.tiny import tiny_task


@pytest.fixture
def pooled_url(tmp_path):
    """Behind PgBouncer in transaction mode, with fewer connections than the server wants."""
    pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (pgbouncer and POSTGRES_URL):
        (pytest.fail if os.environ.get("CI") and POSTGRES_URL else pytest.skip)(
            "It needs pgbouncer and PostgreSQL."
        )
    with fresh_database("postgresql", tmp_path) as direct, tempfile.TemporaryDirectory() as folder:
        url, port, settings = sa.make_url(direct), free_port(), Path(folder, "pgbouncer.ini")
        password = f"password={url.password}" if url.password else ""
        settings.write_text(
            f"[databases]\n{url.database} = host={url.host} port={url.port} user={url.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\n"
        )
        Path(folder).chmod(0o755)
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with subprocess.Popen([pgbouncer, "-q", settings], user=user) as process:
            try:
                eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
                yield url.set(port=port).render_as_string(hide_password=False)
            finally:
                process.kill()


def test_behind_pgbouncer(pooled_url, tiny_settings):
    def use(client):
        client.teach(tiny_task())
        for number in range(20):  # psycopg would prepare a statement the fifth time
            client.ok("POST", "/examples", {"label": "card", "texts": [f"text {number}"]})
            assert client.classify(f"text {number}")["label"] == "card"

    with Server(pooled_url, **tiny_settings) as server, ThreadPoolExecutor(3) as pool:
        list(pool.map(use, [server.client() for _ in range(3)]))


@pytest.mark.parametrize("device", ["cuda", "abacus"])
def test_a_device_that_is_not_there_is_an_error_at_start(tmp_path, device):
    if device == "cuda" and shutil.which("nvidia-smi"):
        pytest.skip("This machine may have a GPU.")
    result = run_cli(f"sqlite:///{tmp_path}/db", "serve", "--port", free_port(), "--device", device)
    assert (result.returncode, f"device '{device}'" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr


def test_onnx_runtimes_telemetry_is_off():
    code = "import os, intently_models.runtime; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    variables = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables, text=True) == "1\n"


def start(tmp_path, variables, largest_file=resource.RLIM_INFINITY):
    result = subprocess.run(
        [*INTENTLY, "serve", "--port", str(free_port())],
        env=environment(f"sqlite:///{tmp_path}/db") | variables,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_start_with_no_room_for_the_database_names_the_disk(tmp_path):
    assert "disk" in start(tmp_path, {}, largest_file=8192)


def test_a_start_with_no_room_for_the_model_names_the_disk(tmp_path):
    variables = {"INTENTLY_CACHE_DIR": str(tmp_path / "cache")}
    assert "Make room" in start(tmp_path, variables, largest_file=2**20)


def test_a_start_with_the_hub_out_of_reach_says_how_to_do_without(tmp_path):
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HUB_CACHE": str(tmp_path / "hub")}
    variables |= {
        "INTENTLY_CACHE_DIR": str(tmp_path / "cache"),
        "INTENTLY_ENCODER_DIR": "",
        "HF_HUB_ETAG_TIMEOUT": "1",
    }
    message = start(tmp_path, variables)
    assert "model hub" in message and "INTENTLY_ENCODER_DIR" in message
