"""What only Windows or a GPU would show, with their differences put on this machine."""

import os
import signal
import subprocess
import sys

import onnxruntime
import pytest

from intently.process.children import cause_of_death
from intently_models.errors import ModelError
from intently_models.runtime import onnx_backend


def test_a_childs_death_is_explained_without_sigkill(monkeypatch):
    monkeypatch.delattr(signal, "SIGKILL")
    assert "exit status 1" in cause_of_death(1)


def test_the_embedded_trainer_runs_without_nice_and_ends_with_its_parent(tmp_path):
    program = "import os, runpy; del os.nice; runpy.run_module('intently', run_name='__main__')"
    environment = os.environ | {"INTENTLY_DATABASE_URL": f"sqlite:///{tmp_path}/intently.db"}
    command = [sys.executable, "-c", program, "worker", "--embedded"]
    result = subprocess.run(command, input="", env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and "waiting for jobs" in result.stderr, result.stderr


def test_cudas_libraries_are_loaded_before_the_first_session(tmp_path, monkeypatch):
    steps = []

    def session(*_):
        steps.append("session")
        raise ModelError("no GPU")

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: steps.append("libraries"))
    monkeypatch.setattr(onnx_backend, "_Session", session)
    with pytest.raises(ModelError):
        onnx_backend.OnnxBackend(tmp_path, device="cuda")
    assert steps == ["libraries", "session"]
