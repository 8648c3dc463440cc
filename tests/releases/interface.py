"""What programs depend on, in one shape: by name, what each thing `takes` and `gives`, as JSON Schema."""

import dataclasses
import inspect
import typing
from collections.abc import Iterator

import typer.main
from pydantic import BaseModel, ConfigDict, TypeAdapter

import intently.formats
import intently_client
from intently.cli import app
from intently.serving.access import Scope
from intently.settings import Settings

_PROSE = ("title", "description")
_FORMATS = ["Dataset", "FileError", "ReadLimits", "ReadOptions", "pack_path", "read_dataset", "write_dataset"]


def routes(openapi):
    return {
        f"{method.upper()} {path}": _route(_plain(operation, openapi))
        for path, operations in openapi["paths"].items()
        for method, operation in operations.items()
    }


def everything_else():
    from intently_models.training.recipe import Recipe

    settings = _schema(Settings)["properties"]
    return {
        **{name: {"takes": _flags(command)} for name, command in commands().items()},
        "settings": {"takes": _object({f"INTENTLY_{name.upper()}": one for name, one in settings.items()})},
        "recipe": {"takes": _schema(Recipe)},
        **dict(_python(intently_client, intently_client.__all__)),
        **dict(_python(intently.formats, _FORMATS)),
        **dict(_matchers()),
    }


def commands(command=None, name="intently"):
    """By what a user types, such as `intently keys create`."""
    command = command or typer.main.get_command(app)
    found = {name: command}
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found


def _object(properties, required=()):
    return {"type": "object", "properties": properties, "required": list(required)}


def _schema(annotation, mode="validation"):
    if typing.get_origin(annotation) is Iterator:  # which pydantic does not describe
        annotation = list[typing.get_args(annotation)[0]]
    # A class such as a parsed mail's has no schema, and is left out of its union.
    config = ConfigDict(arbitrary_types_allowed=True) if "email.message" in str(annotation) else None
    schema = TypeAdapter(annotation, config=config).json_schema(mode=mode)
    return _plain(schema, schema)


def _plain(node, document, is_schema=True):
    """With references written out, and no prose. A field may be called `description` too."""
    if isinstance(node, list):
        return [_plain(item, document) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = document
        for key in node["$ref"].split("/")[1:]:
            target = target[key]
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    return {
        key: _plain(value, document, not is_schema or key != "properties")
        for key, value in node.items()
        if not is_schema or key not in (*_PROSE, "$defs")
    }


def _route(operation):
    takes, required = {}, []
    for parameter in operation.get("parameters", []):
        takes[parameter["name"]] = parameter["schema"]
        required += [parameter["name"]] * parameter["required"]
    if body := operation.get("requestBody"):
        takes["body"] = _object({media: one["schema"] for media, one in body["content"].items()})
        required += ["body"] * body.get("required", False)
    scopes = [None, *map(str, Scope)]
    takes["scope"] = {"enum": scopes[scopes.index(operation.get("x-scope")) :]}
    gives = {}
    for status, response in operation["responses"].items():
        parts = response.get("content", {}) | response.get("headers", {})
        gives[status] = _object({name: one.get("schema", {}) for name, one in parts.items()})
    return {"takes": _object(takes, required), "gives": _object(gives)}


def _flags(command):
    takes, required = {}, []
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for parameter in command.params:
        if parameter.hidden:
            continue
        limits = {"default": parameter.default, "minimum": parameter.min, "maximum": parameter.max}
        schema = _schema(parameter.type_descriptor.annotation)
        schema |= {key: value for key, value in limits.items() if value is not None}
        names = parameter.opts + parameter.secondary_opts
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
        takes |= dict.fromkeys(filter(None, [*names, parameter.envvar]), schema)
        required += names[:1] * parameter.required
    return _object(takes, required)


def _python(module, names):
    for name in names:
        thing, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isfunction(thing):
            yield path, _function(thing)
        elif issubclass(thing, BaseModel):
            yield path, {"gives": _schema(thing, "serialization")}
        else:
            yield path, _function(thing if dataclasses.is_dataclass(thing) else thing.__init__)
            for member, method in inspect.getmembers(thing, inspect.isfunction):
                kind = "async " * inspect.iscoroutinefunction(method)
                if member in ("__enter__", "__exit__", "__aenter__", "__aexit__"):
                    yield f"{kind}{path}.{member}", {}
                elif not member.startswith("_"):
                    yield f"{kind}{path}.{member}", _function(method)


def _function(function):
    hints, takes, required = typing.get_type_hints(function), {}, []
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, parameter in enumerate(parameters):
        hint = hints[parameter.name]
        if typing.get_origin(hint) is typing.Unpack:
            options = typing.get_type_hints(typing.get_args(hint)[0])
            takes |= {name: _schema(option) for name, option in options.items()}
        elif parameter.kind is parameter.VAR_KEYWORD:
            takes["**"] = _schema(hint)
        else:
            takes[parameter.name] = schema = _schema(hint)
            if parameter.kind is not parameter.KEYWORD_ONLY:
                schema["position"] = position
            if parameter.default is parameter.empty:
                required.append(parameter.name)
            elif isinstance(parameter.default, str | int | float):
                schema["default"] = parameter.default
    return {"takes": _object(takes, required), "gives": _schema(hints.get("return"), "serialization")}


def _matchers():
    """A model folder names its matcher's options, and holds its weights by name and shape."""
    from intently_models.matchers import MATCHERS

    for name, matcher in MATCHERS.items():
        weights = matcher(32).state_dict()
        shapes = {key: {"enum": [list(tensor.shape)]} for key, tensor in weights.items()}
        yield f"matcher {name}", {"takes": _function(matcher.__init__)["takes"]}
        yield f"weights of {name}", {"takes": _object(shapes, shapes)}
