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


def route(intently: Client, mail: str) -> list[Route]:
    """A mail that asks for two things becomes two tickets."""
    answer = intently.classify(mail, top_k=2, multi=True)
    if answer.intents:
        return [Route(excerpt=mail[slice(*one.span)], **one.metadata) for one in answer.intents]
    suggestions = [one.label for one in answer.ranking] if answer.reason == "ambiguous" else []
    return [Route("triage", mail[slice(*answer.span)], suggestions=suggestions)]


def main() -> None:
    with Client(project="tickets") as intently:
        intently.import_file(HERE / "classes.json")
        for name in ("outage", "invoice", "two_requests", "erasure"):
            routes = route(intently, (HERE / "mail" / f"{name}.txt").read_text(encoding="utf-8"))
            for one in routes:
                print(f"{name}: {one.excerpt} -> {one.queue}")

        print("A person in triage gives that kind of ticket a queue. Nothing is retrained.")
        intently.put_class(
            "delete_personal_data",
            [routes[0].excerpt, "Please delete all the data you hold about me"],
            metadata={"queue": "privacy"},
        )
        [one] = route(
            intently, "Hello again, and sorry to bother you. I want you to delete my personal data."
        )
        print(f"{one.excerpt} -> {one.queue}")


if __name__ == "__main__":
    main()
