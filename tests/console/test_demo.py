import json
from importlib.resources import files
from random import Random

from intently_models.training import gate
from intently_models.training.domains import Domain, Intent


def test_the_demo_is_large_enough_to_judge_a_retrain():
    classes = json.loads((files("intently.demo") / "bank.json").read_text(encoding="utf-8"))["classes"]
    demo = Domain("demo", [Intent(entry["name"], entry["examples"]) for entry in classes])
    _, held_out = gate._hold_out(demo, 1, [], Random(0))
    assert len(held_out) >= gate.FEWEST_HELD_OUT
