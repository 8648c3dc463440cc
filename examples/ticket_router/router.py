"""Send support mail to queues. What is doubtful goes to a person, and what they decide is learnt."""

from dataclasses import dataclass, field
from pathlib import Path

from intently_client import Client

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Route:
    queue: str
    excerpt: str  # the words that decided, for whoever picks the ticket up
    priority: str = "normal"
    suggestions: list[str] = field(default_factory=list)


def route(intently: Client, mail: bytes) -> list[Route]:
    """A raw mail that asks for two things becomes two tickets, and an automatic one becomes none."""
    answer = intently.classify(mail, multi=True)

    def excerpt(span: tuple[int, int] | None) -> str:
        return (answer.text or "")[slice(*span)] if span else "(see the subject)"

    if answer.automatic:
        return []
    if answer.intents:
        return [Route(excerpt=excerpt(intent.span), **intent.metadata) for intent in answer.intents]
    return [Route("triage", excerpt(answer.span), suggestions=answer.options)]


def main() -> None:
    with Client(project="tickets") as intently:
        intently.import_file(HERE / "classes.json")
        for name in ("outage", "invoice", "two_requests", "holiday", "erasure"):
            routes = route(intently, (HERE / "mail" / f"{name}.eml").read_bytes())
            for ticket in routes:
                print(f"{name}: {ticket.excerpt} -> {ticket.queue}")
            if not routes:
                print(f"{name}: automatic, so no ticket")

        print("A person in triage gives that kind of ticket a queue. Nothing is retrained.")
        intently.put_class(
            "delete_personal_data",
            [routes[0].excerpt, "Please delete all the data you hold about me"],
            metadata={"queue": "privacy"},
        )
        mail = b"Subject: Hello again\n\nSorry to bother you. I want you to delete my personal data."
        for ticket in route(intently, mail):
            print(f"{ticket.excerpt} -> {ticket.queue}")


if __name__ == "__main__":
    main()
