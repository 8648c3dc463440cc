"""Real Rasa 3.6 reads an export, and asks a server that has a key.

Rasa needs Python 3.10 and 2 GB of packages, so this is a command and not a test:

    python3.10 -m venv /tmp/rasa && /tmp/rasa/bin/pip install rasa==3.6.21
    .venv/bin/python -m tests.transfer.check_rasa /tmp/rasa/bin/python
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import Server

KEY = "a-key-that-is-long-enough"
CLASSES = {
    "089": ["[name]{first}", "[urgent][billing]"],
    "1e3": ["${amount}", "C:\\Users\\bob"],
    "Yes/No": ["see [this](link)", "- a dash: and a colon"],
    "a/b/c": ["two\nlines", "# no comment"],
    "null": ['she said "no"'],
    "faq/hours": ["when do you open"],
    "faq/place": ["where is the shop"],
    "card_lost": ["I lost my card", "my card is gone"],
}
RENAMED = {"Yes/No": "Yes_No", "a/b/c": "a_b_c"}
IN_RASA = """
import asyncio, json, sys
from rasa.core.channels import UserMessage
from rasa.core.http_interpreter import RasaNLUHttpInterpreter
from rasa.shared.nlu.training_data.loading import load_data
from rasa.utils.endpoints import EndpointConfig

path, url, key, *texts = sys.argv[1:]
rows = [(one.get_full_intent(), one.get("text")) for one in load_data(path).training_examples]

async def ask():
    interpreter = RasaNLUHttpInterpreter(EndpointConfig(url, token=key))
    return [await interpreter.parse(UserMessage(text)) for text in texts]

print(json.dumps([rows, asyncio.run(ask())]))
"""


def check(python, folder):
    with Server(f"sqlite:///{folder}/intently.db", api_key=KEY) as server, server.client("bot", KEY) as bot:
        bot.teach(CLASSES)
        (folder / "nlu.yml").write_bytes(bot.get("/export", params={"format": "rasa"}).content)
        url = f"http://127.0.0.1:{server.port}/rasa/bot"
        texts = ["I can't find my card", "when do you open", "/restart"]
        output = subprocess.check_output(
            [python, "-c", IN_RASA, folder / "nlu.yml", url, KEY, *texts],
            env=os.environ | {"RASA_TELEMETRY_ENABLED": "false"},
            cwd=folder,
        )
    rows, answers = json.loads(output.splitlines()[-1])
    assert rows == [[RENAMED.get(name, name), text] for name, own in CLASSES.items() for text in own], rows
    assert [one["intent"]["name"] for one in answers] == ["card_lost", "faq", "restart"], answers
    assert answers[1]["response_selector"]["faq"]["response"]["intent_response_key"] == "faq/hours"
    print(f"Rasa read {len(rows)} examples back, and got {len(answers)} answers.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], Path(scratch))
