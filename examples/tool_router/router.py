"""Choose an agent's tool in milliseconds, and ask a language model only in doubt."""

from collections.abc import Callable
from pathlib import Path

from intently_client import Client, Ranked

Arbiter = Callable[[str, list[Ranked]], str | None]

SURE = 0.6  # a wrong tool costs more than a call to a language model does


def choose_tool(intently: Client, request: str, arbiter: Arbiter) -> str | None:
    answer = intently.classify(request, top_k=3)
    if answer.reason == "out_of_scope" or answer.confidence >= SURE:
        return answer.label
    return arbiter(request, answer.ranking)


def take_the_first(request: str, ranking: list[Ranked]) -> str | None:
    """Put your call to a language model here. It has three tools to choose from, not twenty."""
    print(f"  the arbiter chooses among {', '.join(one.label for one in ranking)}")
    return ranking[0].label


def main() -> None:
    with Client(project="tools") as intently:
        report = intently.import_file(Path(__file__).parent / "tools.json", mode="replace")
        print(f"Imported {report.classes} tools, with their descriptions and no examples.")
        for request in (
            "will it rain in Lisbon tomorrow",
            "set a timer for ten minutes",
            "how much is 40 euros in yen",
            "the text in that file",
            "that e-mail",
            "what is the capital of Peru",
        ):
            print(f"{request} -> {choose_tool(intently, request, take_the_first)}")


if __name__ == "__main__":
    main()
