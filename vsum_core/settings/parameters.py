"""Declaring parameters. The command line, TOML, deployments and the reference all derive from the declarations."""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, field_validator
from pydantic.fields import FieldInfo

from vsum_core.errors import UsageError

Choices = dict[str, Any]  # values by dotted name, as JSON has them
Check = Callable[[Mapping[str, Any]], Choices]  # gives them their canonical types, or names the first mistake

AUTO = "auto"  # TOML has no null, so a value that is unset needs a word


def _existing(path: Path) -> Path:
    if not path.expanduser().exists():
        raise ValueError("there is no such file or folder")
    return Path(os.path.abspath(path.expanduser()))


# A parameter that names a file or a folder. Its content, and not its path, goes into the step's key.
File = Annotated[Path, AfterValidator(_existing)]


class Parameters(BaseModel):
    """Some parameters of one table, each with a default and a docstring. Several classes may share a table."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    table: ClassVar[str]  # the empty string for the top level
    is_keyed: ClassVar[bool] = True  # false for those that say how to work, and not what to make

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type(cls, value: Any, info: Any) -> Any:
        """Let `sheet,html` stand for a list, and `auto` for no value."""
        default = cls.model_fields[info.field_name].default
        if isinstance(value, str) and isinstance(default, tuple):
            return re.findall(r"[^][\s,]+", value)
        return None if default is None and value == AUTO else value

    @classmethod
    def dotted(cls, name: str) -> str:
        return f"{cls.table}.{name}" if cls.table else name

    @classmethod
    def chosen(cls, choices: Mapping[str, Any]) -> Self:
        """These parameters, with the values that someone chose for any of them."""
        own = {name: choices[cls.dotted(name)] for name in cls.model_fields if cls.dotted(name) in choices}
        try:
            return cls.model_validate(own)
        except ValidationError as error:
            first = error.errors()[0]
            name = cls.dotted(str(first["loc"][0])) if first["loc"] else cls.table
            why = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
            raise UsageError(f"{name} cannot be {first['input']!r}: {why}") from None

    def flat(self) -> Choices:
        return {self.dotted(name): value for name, value in self.model_dump(mode="json").items()}


class Declarations:
    """Every parameter there is, table by table."""

    def __init__(self, models: Iterable[type[Parameters]], table_order: tuple[str, ...] = ()) -> None:
        models = list(dict.fromkeys(models))
        tables = list(dict.fromkeys(["", *table_order, *(model.table for model in models)]))
        self.owners: dict[str, type[Parameters]] = {}
        self.defaults: Choices = {}
        for model in sorted(models, key=lambda model: tables.index(model.table)):
            defaults = model().flat()
            if taken := sorted(defaults.keys() & self.owners.keys()):
                raise ValueError(f"the parameter {taken[0]} is declared twice")
            self.owners |= dict.fromkeys(defaults, model)
            self.defaults |= defaults

    def checked(self, choices: Mapping[str, Any]) -> Choices:
        values: Choices = {}
        for name in choices:
            if name not in self.owners:
                namesakes = [known for known in self.owners if known.rpartition(".")[2] == name.rpartition(".")[2]]
                nearest = difflib.get_close_matches(name, namesakes or self.owners, n=1, cutoff=0)[0]
                raise UsageError(f"there is no parameter {name}; the nearest is {nearest}")
            if name not in values:
                values |= self.owners[name].chosen(choices).flat()
        return {name: values[name] for name in choices}

    def field(self, name: str) -> FieldInfo:
        return self.owners[name].model_fields[name.rpartition(".")[2]]

    def allowed(self, name: str) -> str:
        """The values that a parameter takes, in words."""
        return _in_words(self.owners[name].model_json_schema()["properties"][name.rpartition(".")[2]])


def _in_words(schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if "items" in schema:
        return "a list of " + _in_words(schema["items"]).replace("text", "words")
    if "enum" in schema or "const" in schema:
        return ", ".join(map(str, schema.get("enum") or [schema["const"]]))
    kinds = {"boolean": "true or false", "string": "text", "integer": "a whole number", "number": "a number"}
    kind = "a path" if schema.get("format") == "path" else kinds.get(schema.get("type", ""), "a value")
    words = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "and below"}
    return " ".join([kind, *(f"{word} {schema[key]:g}" for key, word in words.items() if key in schema)])


def flatten(tables: Mapping[str, Any], prefix: str = "") -> Choices:
    flat: Choices = {}
    for name, value in tables.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for dotted, value in flat.items():
        table, _, name = dotted.rpartition(".")
        (tables.setdefault(table, {}) if table else tables)[name] = value
    return tables
