"""Settings from TOML and from --set, and back to TOML."""

import difflib
import json
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from vsum_core.errors import UsageError
from vsum_core.settings import DEFAULTS, OPERATIONAL, Settings, Table, flatten, nest

Choices = dict[str, Any]  # the values that someone set, by dotted name

SAVED = "vsum.toml"


def from_toml(content: bytes, origin: str) -> Choices:
    try:
        return checked(flatten(tomllib.loads(content.decode("utf-8-sig"))))
    except UnicodeDecodeError:
        raise UsageError(f"{origin} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{origin}: {error}") from None


def from_file(path: str | Path) -> Choices:
    try:
        return from_toml(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def parse_assignment(text: str) -> tuple[str, Any]:
    """`NAME=VALUE`, where VALUE is TOML, or else a bare word."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UsageError(f"{text!r} is not of the form STAGE.NAME=VALUE")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value


def checked(choices: Mapping[str, Any]) -> Choices:
    """The same choices in their canonical types, or an error that names the first mistake."""
    values = settings_from(choices).flat()
    return {name: values[name] for name in choices}


def settings_from(choices: Mapping[str, Any]) -> Settings:
    for name in choices:
        if name not in DEFAULTS:
            namesakes = [known for known in DEFAULTS if known.rpartition(".")[2] == name.rpartition(".")[2]]
            nearest = difflib.get_close_matches(name, namesakes or DEFAULTS, n=1, cutoff=0)[0]
            raise UsageError(f"there is no parameter {name}; the nearest is {nearest}")
    try:
        return Settings.model_validate(nest(dict(choices)))
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(part for part in first["loc"] if isinstance(part, str))
        raise UsageError(f"{name} cannot be {first['input']!r}: {first['msg'].removeprefix('Input ')}") from None


def unused(choices: Choices, used: Mapping[str, Any]) -> list[str]:
    """The parameters that were moved from their default to no effect."""
    return [name for name, value in choices.items() if name not in {*used, *OPERATIONAL} and value != DEFAULTS[name]]


def to_toml(choices: Choices) -> bytes:
    return tomli_w.dumps(nest({name: value for name, value in choices.items() if value is not None})).encode()


def parameters() -> Iterator[tuple[str, FieldInfo, str]]:
    """Each parameter's dotted name, its declaration, and the values that it takes, in words."""
    for name, field in Settings.model_fields.items():
        table = type(field.default) if isinstance(field.default, Table) else None
        model, fields = (table, table.model_fields) if table else (Settings, {name: field})
        for own_name, own in fields.items():
            schema = model.model_json_schema()["properties"][own_name]
            yield f"{name}.{own_name}" if table else name, own, _allowed(schema.get("anyOf", [schema])[0])


def _allowed(schema: dict[str, Any]) -> str:
    if "items" in schema:
        return "a list of " + _allowed(schema["items"])
    if "enum" in schema:
        return ", ".join(schema["enum"])
    words = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "and below"}
    kind = {"boolean": "true or false", "string": "words", "integer": "a whole number", "number": "a number"}
    return " ".join(
        [kind[schema["type"]], *(f"{word} {schema[key]:g}" for key, word in words.items() if key in schema)]
    )


def commented_toml(settings: Settings) -> str:
    values, lines, table = settings.flat(), [], ""
    for dotted, field, allowed in parameters():
        own_table, _, name = dotted.rpartition(".")
        if own_table != table:
            lines += [f"[{(table := own_table)}]"]
        lines += textwrap.wrap(
            f"{field.description} Takes {allowed}.", 100, initial_indent="# ", subsequent_indent="# "
        )
        lines += [f"{name} = {json.dumps('auto' if values[dotted] is None else values[dotted])}", ""]
    return "\n".join(lines)
