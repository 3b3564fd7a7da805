"""The settings as a form for Prefect's UI, in which a blank field leaves the archive's saved value alone."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from vsum_core.config import Choices
from vsum_core.settings import Settings, Table, flatten


def _optional(table: type[Table], name: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for own, field in table.model_fields.items():
        kind: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
        hint = f"{field.description} Default: {field.default}."
        if isinstance(field.default, Table):
            kind, hint = _optional(type(field.default), own.title()), f"The {own} stage."
        fields[own] = kind | None, Field(None, description=hint)
    return create_model(name, __config__=ConfigDict(extra="forbid"), __module__=__name__, **fields)


class Overrides(_optional(Settings, "Fields")):  # type: ignore[misc]
    """Settings for this run, over those in DEST/vsum.toml."""

    def choices(self) -> Choices:
        return flatten(self.model_dump(mode="json", exclude_none=True))
