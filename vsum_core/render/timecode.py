"""Frames and SMPTE timecodes, as an editor counts them: at one nominal rate, from the source's first timecode."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from vsum_core.media.facts import NTSC, nominal_rate
from vsum_core.render.board import Board

_DAY_S = 24 * 3600


@dataclass(frozen=True)
class Counter:
    rate: Fraction
    first_frame_s: float = 0.0
    start: str = "00:00:00:00"

    @classmethod
    def of(cls, board: Board) -> Self:
        stream = board.summary.stream
        return cls(nominal_rate(stream.frame_rate), board.first_frame_s, stream.timecode or cls.start)

    def frame_at(self, time_s: float) -> int:
        """Counted from 0."""
        return round((time_s - self.first_frame_s) * self.rate)

    @property
    def drops(self) -> int:
        """How many numbers drop-frame skips as a minute starts, in nine minutes of ten."""
        return self._base // 15 if ";" in self.start and self.rate / NTSC in (30, 60) else 0

    @property
    def origin(self) -> int:
        """Frames from midnight to the first."""
        hours, minutes, seconds, frames = map(int, re.split("[:;]", self.start))
        minutes += 60 * hours
        return (60 * minutes + seconds) * self._base + frames - self.drops * (minutes - minutes // 10)

    def timecode(self, frame: int) -> str:
        number, minute = self.origin + frame, 60 * self._base - self.drops
        tens, rest = divmod(number, 10 * minute + self.drops)
        number += self.drops * (9 * tens + max(rest - self.drops, 0) // minute)
        seconds, frames = divmod(number % (_DAY_S * self._base), self._base)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if self.drops else ':'}{frames:02}"

    @property
    def _base(self) -> int:
        return math.ceil(self.rate)
