"""The settings as a form for Prefect's UI, in which a blank field leaves the archive's saved value alone."""

from collections import defaultdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from vsum_core.engine.registry import registry
from vsum_core.settings.config import Config


def _model(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    return create_model(name, __config__=ConfigDict(extra="forbid"), __module__=__name__, **fields)


def _fields() -> dict[str, Any]:
    """Each parameter's own constraints are shown here. All its checks are made when the run is planned."""
    declared = registry().parameters
    tables: dict[str, dict[str, Any]] = defaultdict(dict)
    for dotted, default in declared.defaults.items():
        table, _, name = dotted.rpartition(".")
        field = declared.field(dotted)
        kind: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
        kind = kind | Literal["auto"] if default is None else kind
        hint = f"{field.description} Default: {'auto' if default is None else default}."
        tables[table][name] = kind | None, Field(None, description=hint)
    top = tables.pop("")
    return top | {name: (_model(name.title(), fields) | None, None) for name, fields in tables.items()}


class Fields(_model("AllFields", _fields())):  # type: ignore[misc]
    pass


class ForVideos(Fields):
    """Settings for the videos that match."""

    include: list[str] | str | None = None
    exclude: list[str] | str | None = None


class Overrides(Fields):
    """Settings for this run, over those in DEST/vsum.toml."""

    videos: list[ForVideos] | None = None

    def to_config(self) -> Config:
        return Config.from_tables(self.model_dump(mode="json", exclude_none=True)).checked(registry().checked)
