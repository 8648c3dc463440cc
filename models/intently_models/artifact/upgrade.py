"""What earlier releases left: manifests of formats 1 to 6, and the ids of their built-in models."""

from collections.abc import Callable
from typing import Any

from intently_models.artifact.manifest import FORMAT_VERSION, Manifest
from intently_models.errors import ModelError

EARLIER_TAGS = 4
EARLIER_SHARE = 0.1  # of queries out of scope, where a recipe before format 6 named none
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
    "builtin-fast-5": "bb555a6ef330387df69585281cfa2f62",
    "builtin-accurate-5": "89627b23da83bfab33bf06d8cd31b465",
    "builtin-multilingual-4": "9d9124cd8ed6b6d622be05c8096dfc9e",
    "builtin-tiny-2": "cd62ef95c626b03e8d0f4425d1995a21",
    "builtin-fast-6": "c16384c46994a4973ba3ced678f5bcef",
    "builtin-accurate-6": "7ae6fcb49dadf0dee3d90b0973a83b3b",
    "builtin-multilingual-5": "8dbfcd023b3af7a3c84a561e45314b3e",
    "builtin-tiny-3": "6c2400d64ae307232eccb1a567f5cb1b",
    "builtin-fast-7": "0154bb22b733be9ca10b6a867778fd78",
    "builtin-fast-8": "9e2fa82b454c63a93ceccb7b68bcfa24",
}


def earlier_built_in(fingerprint: str) -> str | None:
    return next((name for name, start in EARLIER_BUILT_INS.items() if fingerprint.startswith(start)), None)


def short_name(built_in_id: str) -> str:
    return built_in_id.split("-")[1]


def upgraded(fields: dict[str, Any], default_model: Callable[[], Manifest]) -> dict[str, Any]:
    """The networks stay as they are. The default model's head takes the place of the head or calibration.

    That head reads no encoder's states, so it serves any model. The threshold stays: it is a probability,
    and means the same under any head.
    """
    if fields.get(BORROWED):
        raise ModelError(
            "The model borrows weights from the built-in models of 0.5.0, which this release does not hold. "
            "Make it whole with `intently complete --from WHEEL_OR_CHECKOUT MODEL`, given 0.5.0's wheel or "
            "checkout and the model's folder or ZIP."
        )
    new = fields | {"format_version": FORMAT_VERSION}
    calibration, prior = _section(fields, "calibration"), _section(fields, "prior")
    if fields["format_version"] < 5:
        new = _without(new, "prior", "calibration", "discount", BORROWED)
        new["ridge"] = {"sharpness": prior.get("sharpness", 2.0), "ridge": prior.get("ridge", 0.1)}
        new["matcher"] = _without(_section(fields, "matcher"), "subject_margin")
        if calibration:
            new["matcher"]["weight"] = calibration.get("matcher_weight")
        if fields.get("tagger") is not None:
            new["tagger"] = _section(fields, "tagger") | {"tags": EARLIER_TAGS}
        if second := _section(fields, "matcher_encoder"):
            new["matcher_encoder"] = _without(second, "negation_weight")
    if calibration or _section(fields, "head"):
        default = default_model()
        new["head"] = default.head
        # Any other share is what the model's owner knows of the traffic, which no head changes.
        if fields["format_version"] < 6 and fields.get("out_of_scope_share", EARLIER_SHARE) == EARLIER_SHARE:
            new["out_of_scope_share"] = default.out_of_scope_share
    return new


def _section(fields: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(section := fields.get(name) or {}, dict):
        raise ModelError(f"The model's manifest is wrong at {name!r}: it should be an object.")
    return section


def _without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
