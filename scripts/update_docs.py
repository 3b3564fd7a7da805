"""Rewrite the parts of docs/ that come from the code. A test fails while they are out of date.

./dev python scripts/update_docs.py
"""

import json
from pathlib import Path

import click

from vsum import Summary
from vsum.cli.commands import vsum
from vsum_core.engine.recipe import recipe_for
from vsum_core.engine.registry import registry

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/update_docs.py. -->"


def parameter_page() -> str:
    declared = registry().parameters
    used = {method: recipe_for({"method": method}).used for method in registry().methods}
    lines = [NOTICE, "# Parameters", "", "[Settings and tuning](tuning.md) says how to set them.", ""]
    lines += ["| Name | Default | Takes | Used by | Effect |", "|---|---|---|---|---|"]
    for name, default in declared.defaults.items():
        users = [method for method in used if name in used[method]]
        users_text = ", ".join(users) if 0 < len(users) < len(used) else "all"
        users_text += "" if declared.owners[name].is_keyed else ", and in no cache key"
        shown, effect = json.dumps("auto" if default is None else default), declared.field(name).description
        lines.append(f"| `{name}` | `{shown}` | {declared.allowed(name)} | {users_text} | {effect} |")
    return "\n".join(lines) + "\n"


def command_page() -> str:
    parts = [
        f"{NOTICE}\n# Commands",
        "Exit status: 0, done; 1, a video failed in this run; 2, nothing could be done; 130, stopped.",
    ]
    for name, command in vsum.commands.items():
        usage = command.get_help(click.Context(command, info_name=f"vsum {name}", terminal_width=116))
        parts.append(f"## vsum {name}\n\n```text\n{usage}\n```")
    return "\n\n".join(parts) + "\n"


def generated() -> dict[str, str]:
    schema = json.dumps(Summary.model_json_schema(mode="serialization"), indent=1) + "\n"
    return {"parameters.md": parameter_page(), "commands.md": command_page(), "summary.schema.json": schema}


if __name__ == "__main__":
    for name, text in generated().items():
        (DOCS / name).write_text(text, encoding="utf-8")
