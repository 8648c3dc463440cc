"""Running a page's Python examples, whose comments show what they print."""

import re
import subprocess

from tests.docs.pages import tokens

SHOWN = re.compile(r"^print\(.*\)  # (.*)$", re.MULTILINE)
LIGHT = """
import sys
heavy = {"torch", "transformers", "sqlalchemy", "sqlite3", "fastapi", "uvicorn"} & sys.modules.keys()
assert not heavy, heavy
"""


def run_examples(page, python, folder, environment=None):
    blocks = [token.content for token in tokens(page) if token.type == "fence" and token.info == "python"]
    program = "".join(block for block in blocks if "import Classifier" in block)
    result = subprocess.run(
        [python, "-c", program + LIGHT], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == SHOWN.findall(program) != []
