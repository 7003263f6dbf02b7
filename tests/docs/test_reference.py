"""The reference lists all that the code has, and nothing else."""

import re
from typing import get_args

from fastapi import FastAPI
from pydantic import BaseModel
from typer.main import get_command

from tests.docs.pages import first_column, reference
from tuyere.cli import app
from tuyere.core.settings import Settings
from tuyere.demo.controls import Controls, routes
from tuyere_models.plant.file import Plant
from tuyere_models.plant.kinds import kinds


def commands(command, name="tuyere"):
    """Each command's full name, with its parameters."""
    if hasattr(command, "commands"):
        for word, subcommand in command.commands.items():
            yield from commands(subcommand, f"{name} {word}")
    else:
        yield name, command.params


def usage_in_code(parameters):
    """Whether each argument is required; and each option, with its default if it has one."""
    arguments = [each.required for each in parameters if each.param_type_name == "argument"]
    options = {
        each.opts[0]: (
            each.required,
            None if each.required or each.is_flag or each.default is None else str(each.default),
        )
        for each in parameters
        if each.param_type_name == "option"
    }
    return arguments, options


def usage_in_docs(usage):
    """The same, from a usage line. Brackets mark what is optional, and capitals a placeholder."""
    arguments = [word[0] != "[" for word in re.findall(r"\[?[A-Z]+", usage.split("--")[0])]
    options = {
        option: (not bracket, default or None)
        for bracket, option, default in re.findall(r"(\[?)(--[\w-]+)(?: ([a-z\d.]+))?", usage)
    }
    return arguments, options


def test_commands_match_the_command_line():
    documented = {
        re.match(r"tuyere( [a-z][a-z-]*)+", usage)[0]: usage_in_docs(usage)
        for usage in first_column(reference("commands.md", "Commands"))
    }
    actual = {name: usage_in_code(parameters) for name, parameters in commands(get_command(app))}
    assert documented == actual


def test_routes_match_the_openapi_document(api):
    demo = FastAPI()
    demo.include_router(routes(Controls()))
    paths = api.get("http://test/openapi.json").json()["paths"] | demo.openapi()["paths"]
    actual = {
        (method.upper(), path): {
            each["name"] for each in operation.get("parameters", []) if each["in"] == "query"
        }
        for path, operations in paths.items()
        for method, operation in operations.items()
    }

    documented = {}
    for prefix, section in (
        ("/v1/units/{unit}", reference("http-api.md", "Routes of a unit")),
        ("", reference("http-api.md", "Other routes")),
        ("", reference("inference-protocol.md", "Routes")),
    ):
        for route in first_column(section):
            method, path, *query = re.split(r"[ ?&]", route)
            documented[method, prefix + path] = set(query)
    assert documented == actual


def models_in(annotation):
    """The pydantic models in a type, also inside a union or a container."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def keys(models):
    """Each key that any of the models takes, with the models of its own keys."""
    found = {}
    for model in models:
        for name, field in model.model_fields.items():
            found.setdefault(field.alias or name, []).extend(models_in(field.annotation))
    return found


def test_the_plant_file_has_only_the_documented_top_level_tables():
    assert set(keys([Plant])) == {"units", "sources", "channels", "alarms"}


def test_unit_keys_match_the_plant_file():
    actual = set()
    for key, models in keys(kinds().values()).items():
        is_table = models and key not in ("signals", "bounds")  # the plant names their entries
        actual |= {f"{key}.{inner}" for inner in keys(models)} if is_table else {key}
    assert set(first_column(reference("plant-file.md", "Keys of a unit"))) == actual


def test_signal_keys_match_the_plant_file():
    actual = keys(keys(kinds().values())["signals"])
    assert set(first_column(reference("plant-file.md", "Keys of a signal"))) == set(actual)


def test_settings_match_the_environment_variables():
    prefix = Settings.model_config["env_prefix"]
    actual = {prefix + name.upper() for name in Settings.model_fields}
    assert set(first_column(reference("commands.md", "Settings"))) == actual
