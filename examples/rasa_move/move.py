"""Move a Rasa project to Intently: import it, score it, and point its client at the new address."""

import os
from pathlib import Path
from typing import Any

import httpx

from intently.formats import pack_path, read_dataset
from intently_client import Client

BOT = Path(__file__).parent / "bot"
URL = os.environ.get("INTENTLY_URL", "http://127.0.0.1:8000")
PROJECT = "restaurant"


def parse(text: str) -> Any:
    """The client that the bot already had. Only its address is new."""
    query = {"project": PROJECT, "token": os.environ.get("INTENTLY_API_KEY", "")}
    return httpx.post(f"{URL}/model/parse", params=query, json={"text": text}).raise_for_status().json()


def main() -> None:
    with Client(URL, project=PROJECT) as intently:
        report = intently.import_file(pack_path(BOT))
        print(f"Imported {report.classes} intents with {report.examples} examples.")
        for entry in report.skipped:
            print(f"  skipped {entry.where}: {entry.why}")

        result = intently.evaluate(read_dataset(pack_path(BOT / "tests")).rows())
        print(f"Accuracy on the bot's {result.examples} test examples: {result.accuracy:.0%}")

    for text in ("could I book a table for three?", "who won the world cup in 1998"):
        print(f"{text} -> {parse(text)['intent']['name']}")


if __name__ == "__main__":
    main()
