"""Settings from TOML and from --set, and back to TOML."""

import textwrap
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from vsum_core.errors import UsageError
from vsum_core.settings.config import Config
from vsum_core.settings.parameters import AUTO, Check, Declarations


def parse(content: bytes, origin: str, check: Check) -> Config:
    try:
        return Config.from_tables(tomllib.loads(content.decode("utf-8-sig"))).checked(check)
    except UnicodeDecodeError:
        raise UsageError(f"{origin} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{origin}: {error}") from None


def parse_file(path: str | Path, check: Check) -> Config:
    try:
        return parse(Path(path).read_bytes(), str(path), check)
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


def assignment(name: str, value: Any) -> str:
    """What `parse_assignment` reads."""
    if isinstance(value, list | tuple):
        return f"{name}={','.join(map(str, value))}"
    return f"{name}={AUTO if value is None else str(value).lower() if isinstance(value, bool) else value}"


def dump(config: Config) -> bytes:
    """Never empty, so that an empty file is known to be damaged."""
    return tomli_w.dumps(config.to_tables()).encode() or b"# Every setting has its default.\n"


def commented(config: Config, declarations: Declarations) -> str:
    """Every parameter with its value and what it does, and then the tables for some videos."""
    lines, table = [], ""
    for dotted, value in (declarations.defaults | config.choices).items():
        own_table, _, name = dotted.rpartition(".")
        if own_table != table:
            lines += [f"[{(table := own_table)}]"]
        about = f"{declarations.field(dotted).description or ''} Takes {declarations.allowed(dotted)}."
        lines += textwrap.wrap(about.strip(), 100, initial_indent="# ", subsequent_indent="# ")
        assignment = tomli_w.dumps({name: AUTO if value is None else value}, indent=0)
        lines += [assignment.replace("[\n", "[").replace(",\n]", "]").replace(",\n", ", ")]
    return "\n".join(lines) + ("\n" + dump(Config(rules=config.rules)).decode() if config.rules else "")
