"""Send support tickets to queues. What is doubtful goes to a person, and what they decide is learnt."""

from dataclasses import dataclass, field
from pathlib import Path

from intently_client import Client


@dataclass(frozen=True)
class Route:
    queue: str
    priority: str = "normal"
    suggestions: list[str] = field(default_factory=list)


def route(intently: Client, ticket: str) -> Route:
    answer = intently.classify(ticket, top_k=2)
    if answer.label is not None:
        return Route(**answer.metadata)
    if answer.reason == "ambiguous":
        return Route("triage", suggestions=[one.label for one in answer.ranking])
    return Route("triage")


def main() -> None:
    with Client(project="tickets") as intently:
        intently.import_file(Path(__file__).parent / "classes.json")

        erasure = "Erase my personal data under the GDPR"
        for ticket in ("Your site has been down for ten minutes", "Could you resend our invoice?", erasure):
            print(f"{ticket} -> {route(intently, ticket).queue}")

        print("A person in triage gives that kind of ticket a queue. Nothing is retrained.")
        intently.put_class(
            "delete_personal_data",
            [erasure, "Please delete all the data you hold about me"],
            metadata={"queue": "privacy"},
        )
        ticket = "I want you to delete my personal data"
        print(f"{ticket} -> {route(intently, ticket).queue}")


if __name__ == "__main__":
    main()
