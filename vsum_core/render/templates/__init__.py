"""The pages' templates. Styles and scripts are inlined, so a page needs nothing but its pictures."""

from functools import cache
from typing import Any

import jinja2

from vsum_core.render.summary import clock, timecode
from vsum_core.settings.parameters import flatten
from vsum_core.settings.toml import assignment


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__name__, ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    environment.filters.update(clock=clock, timecode=timecode, flatten=flatten, assignment=assignment)
    environment.filters["sentence"] = lambda text, end=".": text[:1].upper() + text[1:] + end
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def fill(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()
