"""How a later interface would break a program that was written for an earlier one."""

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaks(earlier, later):
    found = []
    for name, old in earlier.items():
        if name not in later:
            found.append(f"{name} is gone")
            continue
        for way, schema in old.items():
            found += _compare(f"{name} {way}", schema, later[name].get(way, {}), way == "takes")
    return found


def _compare(where, old, new, is_input):
    """An input must allow all that it did. An output must hold all that it did, in no other type."""
    found = list(_changed_meaning(where, old, new))
    for case in _cases(old if is_input else new):
        pairs = [(case, other) if is_input else (other, case) for other in _cases(new if is_input else old)]
        attempts = [
            list(_compare_case(where, *pair, is_input))
            for pair in pairs
            if _fits(*(pair if is_input else reversed(pair)))
        ]
        found += min(attempts, key=len, default=[f"{where} has another type"])
    return found


def _changed_meaning(where, old, new):
    if "position" in old and old["position"] != new.get("position"):
        yield f"{where} has moved"
    # A default that is an object is made of its fields' defaults, which are compared.
    if (before := old.get("default")) is not None and not isinstance(before, dict):
        after = new.get("default")
        is_limit = ".INTENTLY_MAX_" in where or where.endswith("text_characters")
        is_raised_limit = is_limit and after is not None and after > before
        if after != before and not is_raised_limit:
            yield f"{where} has the default {after!r}, not {before!r}"


def _cases(schema):
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [case for choice in choices for case in _cases(choice)] if choices else [schema]


def _fits(inner, outer):
    kinds = inner.get("type"), outer.get("type")
    return kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")


def _compare_case(where, old, new, is_input):
    if (choices := _choices(new)) is not None:
        if _choices(old) is None and is_input:
            yield f"{where} is limited to {choices}"
        yield from (f"{where} has lost {value!r}" for value in _choices(old) or [] if value not in choices)
    if is_input:
        yield from _tightened(where, old, new)

    before, after = set(old.get("required", [])), set(new.get("required", []))
    for name in sorted(after - before if is_input else before - after):
        yield f"{where}.{name} is now {'required' if is_input else 'optional'}"
    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from _compare(f"{where}.{name}", field, new["properties"][name], is_input)
        else:
            yield f"{where}.{name} is gone"
    for before, after in zip(_contents(old), _contents(new), strict=False):
        yield from _compare(f"{where}[]", before, after, is_input)


def _choices(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _contents(schema):
    """The schemas of a mapping's values, a list's items and a tuple's."""
    values = schema.get("additionalProperties")
    if schema.get("type") == "array":
        return [schema.get("items", {}), *schema.get("prefixItems", [])]
    return [values if isinstance(values, dict) else {}] if values else []


def _tightened(where, old, new):
    for key in (*_LOWER_BOUNDS, *_UPPER_BOUNDS, "pattern", "format"):
        if key not in new or new[key] == old.get(key):
            continue
        is_wider = key in old and (
            (key in _LOWER_BOUNDS and new[key] < old[key]) or (key in _UPPER_BOUNDS and new[key] > old[key])
        )
        if not is_wider:
            yield f"{where} has the {key} {new[key]!r}"
