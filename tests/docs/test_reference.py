import re

import pytest
from alembic.script import ScriptDirectory

from intently.api.app import create_app
from intently.formats.readers import full_json
from intently.settings import MEGABYTE, Settings
from intently_models.artifact import manifest
from tests.docs.pages import PAGES, ROOT, read, sessions, spans
from tests.releases.interface import commands

REFERENCE = read("docs/reference.md")
COMMANDS = commands()


def flags_of(command):
    shown = [one for one in command.params if one.param_type_name == "option" and not one.hidden]
    return {flag for one in shown for flag in one.opts + one.secondary_opts}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def section(title):
    return re.search(rf"(?ms)^#+ {re.escape(title)}\n(.*?)(?=^#|\Z)", REFERENCE)[1]


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"(?m)^\| `INTENTLY_(\w+)` \|(.*?)\|", REFERENCE))
    assert listed.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if isinstance(default := field.default, str | int | float):
            shown = f"`{str(default).lower()}`"
            if name.endswith("_bytes"):
                shown += f" ({default // MEGABYTE} MB)"
            assert listed[name.upper()].strip() == shown, name


def test_every_command_is_listed_with_its_flags():
    """A row may name shared sets of flags, such as *project*."""
    shared = dict(re.findall(r"(?m)^\| \*(\w+)\* \|(.*)", section("Commands")))
    listed = {
        name: flags_in(re.sub(r"\*(\w+)\*", lambda found: shared[found[1]], flags))
        for name, flags in re.findall(r"(?m)^\| `(intently [a-z ]+)` \|.*\|(.*)\|$", section("Commands"))
    }
    assert listed == {
        name: flags_of(command) for name, command in COMMANDS.items() if not hasattr(command, "commands")
    }


def test_the_stored_formats_are_this_releases():
    migrations = ScriptDirectory(str(ROOT / "migrations/intently_migrations"))
    assert dict(re.findall(r"(?m)^\| a (.*?) \| `?(\d+)`? \|", section("Compatibility"))) == {
        "database": migrations.get_current_head(),
        "JSON export": str(full_json.FORMAT_VERSION),
        "model folder": str(manifest.FORMAT_VERSION),
    }


def test_every_route_is_listed_with_its_scope():
    rows = re.findall(r"(?m)^\| ((?:`[A-Z]+`, )*)`([A-Z]+) (/\S*)` \| `?(\w+)`? \|", section("Routes"))
    listed = {
        (method.lower(), path): scope
        for others, last, path, scope in rows
        for method in [*re.findall("[A-Z]+", others), last]
    }
    assert listed == {
        (method, path): operation.get("x-scope", "none")
        for path, operations in create_app().openapi()["paths"].items()
        for method, operation in operations.items()
    }


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_only_commands_and_flags_that_exist(page):
    code = [script for script, _ in sessions(page)]
    code += [span.content for span in spans(page) if span.type == "code_inline"]
    for first, rest in re.findall(r"(?m)(?:^|\$\(|bin/)(intently [a-z]+)([^#|;&)\n]*)", "\n".join(code)):
        longer = " ".join([first, *rest.split()[:1]])
        assert first in COMMANDS
        assert flags_in(rest) - {"--help"} <= flags_of(COMMANDS.get(longer, COMMANDS[first])), first + rest
