import os
import platform
import subprocess
import sys

import pytest

# In a process of its own, since the allocator's settings last.
KEPT_MEGABYTES = """
import sys, threading, psutil
from intently.process.resources import keep_little_free_memory

def work():
    for _ in range(2):  # the first block teaches glibc to keep the second
        len(b"a" * 30 * 2**20)

if sys.argv[1] == "True":
    keep_little_free_memory()
before = psutil.Process().memory_info().rss
thread = threading.Thread(target=work)
thread.start()
thread.join()
print((psutil.Process().memory_info().rss - before) >> 20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It is about glibc's allocator.")
@pytest.mark.parametrize("tuned", [False, True])
def test_a_large_block_that_a_thread_frees_is_kept_unless_we_say_otherwise(tuned):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    kept = int(subprocess.check_output([sys.executable, "-c", KEPT_MEGABYTES, str(tuned)], env=environment))
    assert (kept < 10) == tuned
