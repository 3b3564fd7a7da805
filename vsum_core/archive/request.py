"""What was asked for, on the command line, from Python or through a deployment."""

from dataclasses import dataclass, field

from vsum_core.settings.config import EVERYTHING, Config, Scope
from vsum_core.steps.step import Stage
from vsum_core.storage.options import NO_OPTIONS, StorageOptions


@dataclass(frozen=True)
class Request:
    sources: tuple[str, ...]
    out: str
    config: Config = field(default_factory=Config)
    save: bool = False
    refresh: bool = False
    retry_failed: bool = False
    moved: bool = False
    from_stage: Stage | None = None
    scope: Scope = EVERYTHING
    shard: str | None = None  # I/N
    time_budget_s: float | None = None
    from_list: str | None = None
    source_options: StorageOptions = NO_OPTIONS
    dest_options: StorageOptions = NO_OPTIONS
