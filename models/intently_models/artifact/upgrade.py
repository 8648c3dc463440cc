"""What earlier releases left: manifests of formats 1 to 4, and the ids of their built-in models."""

from collections.abc import Callable
from typing import Any

from intently_models.artifact.manifest import FORMAT_VERSION, HeadSpec
from intently_models.errors import ModelError

EARLIER_TAGS = 4
BORROWED = "shared_weights"  # for each part that a folder leaves out, the built-in model that held it
# Each with the start of its fingerprint.
EARLIER_BUILT_INS = {
    "builtin-fast-1": "31a6c5417efb331337de155e60583a4a",
    "builtin-accurate-1": "b1a4b35c81d482e2afa75f09274ff612",
    "builtin-multilingual-1": "d0a50b42758333cad50a2bad426cbda2",
    "builtin-fast-2": "d4dc5c44476149e5fcafb21b39600c8f",
    "builtin-accurate-2": "8ff50e4f7138dfb12a87193a346787b5",
    "builtin-fast-3": "2a71f460d470cbcd78c921388556897a",
    "builtin-accurate-3": "cb091a9c16921ce3462410db4548c3aa",
    "builtin-multilingual-2": "9f23b3d8bdb0ba1f26f282915c4bfe5c",
    "builtin-fast-4": "95ec43946bd2ec726810380c39104eb0",
    "builtin-accurate-4": "6ef2c3000414c7a664b5a39f465c6ebd",
    "builtin-multilingual-3": "ff519d84de6d84587d94f49022d5cfb6",
    "builtin-tiny-1": "4fcde35c48c52e0f33e33da6db41c278",
}


def earlier_built_in(fingerprint: str) -> str | None:
    return next((name for name, start in EARLIER_BUILT_INS.items() if fingerprint.startswith(start)), None)


def short_name(built_in_id: str) -> str:
    return built_in_id.split("-")[1]


def upgraded(fields: dict[str, Any], default_head: Callable[[], HeadSpec | None]) -> dict[str, Any]:
    """The networks stay as they are. The default model's head takes the place of the calibration."""
    if fields.get(BORROWED):
        raise ModelError(
            "The model borrows weights from the built-in models of 0.5.0, which this release does not hold. "
            "Make it whole with `intently complete --from WHEEL_OR_CHECKOUT MODEL`, given 0.5.0's wheel or "
            "checkout and the model's folder or ZIP."
        )
    new = _without(fields, "prior", "calibration", "discount", BORROWED)
    calibration, prior = _section(fields, "calibration"), _section(fields, "prior")
    new["format_version"] = FORMAT_VERSION
    new["ridge"] = {"sharpness": prior.get("sharpness", 2.0), "ridge": prior.get("ridge", 0.1)}
    new["matcher"] = _without(_section(fields, "matcher"), "subject_margin")
    if calibration:
        new["matcher"]["weight"] = calibration.get("matcher_weight")
        new["head"] = default_head()
    if fields.get("tagger") is not None:
        new["tagger"] = _section(fields, "tagger") | {"tags": EARLIER_TAGS}
    if second := _section(fields, "matcher_encoder"):
        new["matcher_encoder"] = _without(second, "negation_weight")
    return new


def _section(fields: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(section := fields.get(name) or {}, dict):
        raise ModelError(f"The model's manifest is wrong at {name!r}: it should be an object.")
    return section


def _without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
