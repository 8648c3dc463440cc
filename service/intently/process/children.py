"""Child processes that cannot outlive their parent.

A child reads its standard input, a pipe that stays empty. However the parent ends, the pipe closes.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from intently_models.errors import ModelError

LOW_PRIORITY = 10
KILLED = -9  # the status after SIGKILL, a name that Windows lacks
# PyTorch's threads spin while they wait for one another. With the server on one of their cores, the default
# wait makes training four times slower.
BRIEF_SPINNING = {"GOMP_SPINCOUNT": "5000"}


@contextmanager
def running(
    module: str, *arguments: object, stdout: IO[bytes] | None = None, grace_seconds: float = 0
) -> Iterator[subprocess.Popen[bytes]]:
    """When the block ends, so does the child, and its temporary files go."""
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    with TemporaryDirectory(prefix="intently-", ignore_cleanup_errors=True) as scratch:
        environment = BRIEF_SPINNING | os.environ | {"TMPDIR": scratch}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, env=environment) as process:
            try:
                yield process
            finally:
                process.terminate()
                if not has_ended(process, grace_seconds):
                    process.kill()


def has_ended(process: subprocess.Popen[bytes], within_seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(within_seconds)
    return process.returncode is not None


def cause_of_death(status: int) -> str:
    if status == KILLED:
        return "Its process was killed, as happens when memory runs out. Give it more memory."
    ending = f"the signal {signal.strsignal(-status)!r}" if status < 0 else f"exit status {status}"
    return f"Its process ended with {ending}. The log may say why."


def run_check(module: str, *arguments: object, seconds: float) -> str | None:
    """Run a module whose main is `check`. None means that it found nothing wrong."""
    with TemporaryFile() as printed, running(module, *arguments, stdout=printed) as process:
        if not has_ended(process, seconds):
            raise TimeoutError
        if process.returncode == 0:
            return None
        printed.seek(0)
        complaint = printed.read(2000).decode(errors="replace").strip()
        return complaint or f"The check did not finish. {cause_of_death(process.returncode)}"


def check(work: Callable[..., object]) -> None:
    detach_as_child()
    try:
        work(*sys.argv[1:])
    except ModelError as error:
        print(error)
        sys.exit(1)


def detach_as_child() -> None:
    """End with the parent, leave Ctrl-C to it, and be the first to go when the machine's memory runs out."""
    when_parent_ends(lambda: os._exit(1))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def when_parent_ends(action: Callable[[], object]) -> None:
    # On Windows, a read that waits on standard input blocks every library that looks at it while it loads.
    pipe = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=watch, name="parent", daemon=True).start()
