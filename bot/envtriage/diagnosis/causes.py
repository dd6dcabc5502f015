"""The manual entry of each cause."""

from collections.abc import Mapping
from dataclasses import dataclass

from envtriage.diagnosis import tables


@dataclass(frozen=True)
class Cause:
    meaning: str
    why: str
    raised: str
    silent: str
    remedy: str

    def manual(self, name: str) -> str:
        """As Markdown."""
        return (
            f"## {name}\n\n{self.meaning[0].upper()}{self.meaning[1:]}.\n\n{self.why}\n\n"
            f"- **Raised when** {self.raised}\n- **Not raised when** {self.silent}\n- **To fix it,** {self.remedy}\n"
        )


CAUSES: Mapping[str, Cause] = {name: Cause(**entry) for name, entry in tables.load("causes").items()}
