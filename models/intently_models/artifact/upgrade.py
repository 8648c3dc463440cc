"""Reading a manifest of formats 1 to 4. Nothing else knows of them."""

from collections.abc import Callable
from typing import Any

from intently_models.artifact.manifest import FORMAT_VERSION, HeadSpec
from intently_models.errors import ModelError

EARLIER_TAGS = 4


def upgraded(fields: dict[str, Any], default_head: Callable[[], HeadSpec | None]) -> dict[str, Any]:
    """The networks stay as they are. The default model's head takes the place of the calibration."""
    if borrowed := fields.get("shared_weights"):
        raise ModelError(
            f"The model borrows weights from the built-in models of 0.5.0 ({borrowed}), which this release "
            "does not hold. Make it whole with `intently complete --from WHEEL_OR_CHECKOUT FOLDER`."
        )
    new = _without(fields, "prior", "calibration", "discount", "shared_weights")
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
