"""A text as the formats see it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate


class Page:
    """Clean lines with single spaces between words. A line's number is its index plus one.

    A format claims the lines that it has read, and later formats do not see them.
    """

    def __init__(self, cleaned_lines: list[str]) -> None:
        self.lines = [" ".join(line.split()) for line in cleaned_lines]
        self.text = "\n".join(self.lines)
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._claimed = bytearray(len(self.lines))

    def index_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def offset_of(self, index: int) -> int:
        return self._starts[index]

    def hits(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Matches in `text` that start on an unclaimed line, with that line's index."""
        for found in pattern.finditer(self.text):
            index = self.index_at(found.start())
            if not self._claimed[index]:
                yield index, found

    def following(self, index: int, step: int = 1) -> Iterator[tuple[int, str]]:
        """The lines after (or before) `index` that are not blank, up to a fence or a claimed line."""
        for other in range(index + step, len(self.lines) if step > 0 else -1, step):
            line = self.lines[other]
            if self._claimed[other] or line.startswith(("```", "~~~")):
                return
            if line:
                yield other, line

    def claim(self, first: int, last: int | None = None) -> None:
        """Claim one line, or those from `first` to `last` inclusive."""
        count = (first if last is None else last) - first + 1
        self._claimed[first : first + count] = b"\1" * count
