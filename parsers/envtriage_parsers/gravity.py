"""Tells the error that ended a run from one that the run survived."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from envtriage_parsers.model import Report
from envtriage_parsers.page import Page

_WARNING = re.compile(
    r"(?<![a-z])(?:[A-Z][A-Za-z]{0,30})?Warning\b|(?<![A-Z_])WARN(?:ING)?\b|\bwarning(?::|s\.warn)|\bW\d{4} \d"
    r"|(?:^| )[WI] \S{1,200}:\d+\]|\bINFO\b|\bDEBUG\b"
    r"|Failed to import from|Ignore import error|failed call to cuInit|Could not load (?:dynamic|the custom kernel)"
)
# TensorFlow logs why it has no GPU at this level, and goes on with the CPU.
_LOGGED_ERROR = re.compile(r"(?:^| )E \S{1,200}:\d+\]|\bE\d{4} \d")
_AT_WORK = re.compile(
    r"""Application startup complete|The server is fired up|HTTP/1\.1" 200|To see the GUI go to|Running on local URL"""
    r"|Epoch \d[^\n]{0,200}loss|\{'loss': \d"
)
# These run nvidia-smi and import packages themselves, and print what those say.
_RELAYING_FORMATS = ("torch-collect-env", "vllm-collect-env", "sglang-check-env")


@dataclass(frozen=True)
class Gravity:
    page: Page
    original_lines: list[str]
    reports: Sequence[Report]

    def survived(self, index: int, offset: int, area: str) -> bool:
        """The level stands before the message: in a prefix that cleaning took off, or at the end of the line above."""
        start = self.original_lines[index][:200]
        prefix = start[: max(start.find(self.page.lines[index][:8]), 0)]
        before = f"{prefix} {self._before(index, offset)}"
        if _WARNING.search(before) or (index and self.page.lines[index - 1].endswith(("Warning:", "WARNING:"))):
            return True
        if area == "gpu" and (_LOGGED_ERROR.search(before) or self._is_relayed(index)):
            return True
        return area in ("gpu", "import") and self._works_afterwards(index)

    def _before(self, index: int, offset: int) -> str:
        return self.page.text[max(self.page.offset_of(index), offset - 400) : offset]

    def _is_relayed(self, index: int) -> bool:
        position = bisect_right(self._relaying, (index + 1, 0))
        return position > 0 and index + 1 < self._relaying[position - 1][1]

    def _works_afterwards(self, index: int) -> bool:
        """Only within one code block: another may be the log of a run that works."""
        later = bisect_right(self._at_work, index)
        block = bisect_right(self._fences, index)
        return (
            later < len(self._at_work) and block % 2 == 1 and block == bisect_right(self._fences, self._at_work[later])
        )

    @cached_property
    def _relaying(self) -> list[tuple[int, int]]:
        return [(report.line, report.last_line) for report in self.reports if report.format in _RELAYING_FORMATS]

    @cached_property
    def _at_work(self) -> list[int]:
        return [self.page.index_at(found.start()) for found in _AT_WORK.finditer(self.page.text)]

    @cached_property
    def _fences(self) -> list[int]:
        return sorted(self.page.fences)
