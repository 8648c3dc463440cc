"""`intently`, which on SIGUSR1 collects its garbage and then logs how many Python objects it holds."""

import gc
import os
import signal
import sys

from intently.cli import app
from intently.process.resources import return_free_memory


def report(*_):
    sys._clear_type_cache()  # it keeps thousands of names alive, at random
    gc.collect()
    return_free_memory()
    os.write(2, f"Allocated blocks: {sys.getallocatedblocks()}\n".encode())


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, report)
    app(prog_name="intently")
