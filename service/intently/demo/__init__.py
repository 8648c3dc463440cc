"""The project `demo`: a small bank's support desk, with model-written examples."""

import json
from contextlib import suppress
from importlib.resources import files

from intently.errors import RevisionMoved
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.service import Service
from intently.store.plan import Draft


def seed_demo(service: Service) -> None:
    """Only a project that does not exist is at revision 0, so edits survive, and replicas seed it once."""
    demo = json.loads((files(__name__) / "bank.json").read_text(encoding="utf-8"))
    drafts = [NewClass.model_validate(entry) for entry in demo["classes"]]
    draft = Draft(drafts, demo["out_of_scope"], "create")
    with suppress(RevisionMoved):
        service.writer.store(Target("demo", if_revision=0), draft, lambda *_: None)
