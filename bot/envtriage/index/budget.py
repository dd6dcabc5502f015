"""The bytes and seconds that one issue may spend on the index."""

import time
from dataclasses import dataclass, field

from envtriage.wheels.questions import Unknown

MOST_BYTES = 96 << 20
MOST_SECONDS = 15


class NoAnswer(Exception):
    def __init__(self, reason: Unknown) -> None:
        super().__init__(reason.value)
        self.reason = reason


@dataclass
class Budget:
    seconds: float = MOST_SECONDS
    most_bytes: float = MOST_BYTES
    spent_bytes: int = 0
    requests: int = 0
    _start: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self._start + self.seconds - time.monotonic()

    def spend(self, size: int = 0) -> None:
        """Counts the bytes, and raises NoAnswer once they or the time are used up."""
        self.spent_bytes += size
        if self.spent_bytes > self.most_bytes or self.seconds_left <= 0:
            raise NoAnswer(Unknown.OVER_BUDGET)
