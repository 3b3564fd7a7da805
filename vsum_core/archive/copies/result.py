"""What `vsum copies` finds, and keeps for the pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from vsum_core.archive.report import Remark
from vsum_core.archive.state import State
from vsum_core.errors import printable
from vsum_core.render.summary import clock
from vsum_core.storage import layout
from vsum_core.storage.store import Store


class Pair(BaseModel):
    video: str  # the better of the two
    other: str
    kind: Literal["identical", "copy", "excerpt"]
    start_s: float  # where the other lies in the video
    end_s: float
    other_bytes: int

    def in_words(self, *, is_of_other: bool = True) -> str:
        """What the other is to the video, or the video to the other."""
        if self.kind == "excerpt":
            where = f"{clock(max(self.start_s, 0))} to {clock(self.end_s)}"
            return f"an excerpt, from {where}" if is_of_other else f"the longer video, which has this from {where}"
        return "identical" if self.kind == "identical" else "a lesser copy" if is_of_other else "a better copy"


class Group(BaseModel):
    best: str
    others: list[str]
    spare_bytes: int


class Copies(BaseModel):
    pairs: list[Pair] = []
    groups: list[Group] = []
    spare_bytes: int = 0
    failures: list[Remark] = []


class Saved(BaseModel):
    pairs: list[Pair] = Field(default_factory=list)
    fingerprints: dict[str, str] = Field(default_factory=dict)  # of the files that they were found in

    @classmethod
    def load(cls, store: Store, state: State) -> Self | None:
        """Without the pairs of a video that has since been changed or pruned. None if copies were never looked for."""
        try:
            saved = cls.model_validate_json(store.read(layout.COPIES) or b"")
        except ValidationError:
            return None
        same = {
            name
            for each in state.published
            if saved.fingerprints.get(name := printable(each.video)) == each.fingerprint
        }
        return cls(pairs=[pair for pair in saved.pairs if {pair.video, pair.other} <= same])

    def each_way(self) -> Iterator[tuple[str, str, str]]:
        """A video, one of its copies, and what that is to it."""
        for pair in self.pairs:
            yield pair.video, pair.other, pair.in_words()
            yield pair.other, pair.video, pair.in_words(is_of_other=False)


def against_the_best(pairs: list[Pair]) -> list[Pair]:
    """Each lesser video once, with a video that is itself to be kept."""
    beaten, kept, chosen = Counter(pair.other for pair in pairs), set[str](), dict[str, Pair]()
    for pair in sorted(pairs, key=lambda pair: beaten[pair.video]):
        if pair.video not in chosen and pair.other not in chosen and pair.other not in kept:
            chosen[pair.other] = pair
            kept.add(pair.video)
    return list(chosen.values())


def as_groups(pairs: list[Pair]) -> list[Group]:
    under = defaultdict(list)
    for pair in against_the_best(pairs):
        under[pair.video].append(pair)
    groups = (
        Group(best=best, others=[pair.other for pair in own], spare_bytes=sum(pair.other_bytes for pair in own))
        for best, own in under.items()
    )
    return sorted(groups, key=lambda group: -group.spare_bytes)
