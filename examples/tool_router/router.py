"""Choose an agent's tool in milliseconds, and ask a language model only in doubt."""

from collections.abc import Callable
from pathlib import Path

from intently_client import Client

Messages = list[dict[str, str]]
Arbiter = Callable[[Messages, list[str]], str | None]

SURE = 0.6  # a wrong tool costs more than a call to a language model does


def choose_tool(intently: Client, messages: Messages, arbiter: Arbiter) -> str | None:
    """For the user's last message. Earlier ones count where it only follows them up."""
    answer = intently.classify(messages, threshold=SURE)
    return arbiter(messages, answer.options) if answer.reason == "ambiguous" else answer.label


def take_the_first(messages: Messages, options: list[str]) -> str | None:
    """Put your call to a language model here. It has a few tools to choose from, not twenty."""
    print(f"  the arbiter chooses among {', '.join(options)}")
    return options[0]


def main() -> None:
    with Client(project="tools") as intently:
        report = intently.import_file(Path(__file__).parent / "tools.json", mode="replace")
        print(f"Imported {report.classes} tools, with their descriptions and no examples.")
        messages = [{"role": "system", "content": "You are an assistant that can send mail and read files."}]
        for request in (
            "will it rain in Lisbon tomorrow",
            "and on Friday?",
            "set a timer for ten minutes",
            "how much is 40 euros in yen",
            "the text in that file",
            "that e-mail",
            "what is the capital of Peru",
        ):
            messages.append({"role": "user", "content": request})
            print(f"{request} -> {choose_tool(intently, messages, take_the_first)}")
            messages.append({"role": "assistant", "content": "Done."})


if __name__ == "__main__":
    main()
