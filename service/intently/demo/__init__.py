"""The project `demo`: a small bank's support desk, with model-written examples."""

import json
from contextlib import suppress
from importlib.resources import files

from intently.errors import RevisionMoved
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.service import Service


def seed_demo(service: Service) -> None:
    """Only a project that does not exist is at revision 0, so edits survive, and replicas seed it once."""
    demo = json.loads((files(__name__) / "bank.json").read_text(encoding="utf-8"))
    drafts = [NewClass.model_validate(entry) for entry in demo["classes"]]
    target = Target("demo", if_revision=0)
    with suppress(RevisionMoved), service.writer.storing(target, drafts, demo["out_of_scope"], "create"):
        pass
