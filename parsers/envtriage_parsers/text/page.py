"""A text as the formats see it."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, compress, islice

from envtriage_parsers.text.markup import read_markup, without_fence

Redact = Callable[[list[str]], list[str]]

_FENCE_MARKS = ("```", "~~~")
_UNCLAIMED = re.compile(rb"\0+")


class Page:
    """Clean lines with single spaces between words. A line's number is its index plus one.

    A format claims the lines that it has read, and later formats do not see them.
    """

    def __init__(self, cleaned_lines: list[str], redact: Redact | None = None) -> None:
        self.markup = read_markup(cleaned_lines)
        if redact:
            self.markup.lines[:] = redact(self.markup.lines)
        self.lines = [line and " ".join(line.split()) for line in self.markup.lines]
        self.fences = self.markup.fences
        """The lines that open or close a code block. One that also holds text keeps only the text."""
        for index, line in compress(enumerate(self.lines), self.lines):
            if line[0] in "`~" or line[-1] == "`":
                self.lines[index] = without_fence(line)
        self.text = "\n".join(self.lines)
        self._starts = array("q", accumulate(chain([0], (len(line) + 1 for line in self.lines))))
        self._claimed = bytearray(len(self.lines))
        self._block_edges = [edge for block in self.markup.blocks for edge in (block.start, block.stop)]
        self._spans: list[tuple[int, int]] | None = None

    def index_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def offset_of(self, index: int) -> int:
        return self._starts[index]

    def hits(self, pattern: re.Pattern[str], *cues: str) -> Iterator[tuple[int, re.Match[str]]]:
        """Matches in the unclaimed parts of `text`, each with the index of the line that it starts on.

        Every match holds one of the `cues`, which are far quicker to look for than a pattern.
        """
        if cues and not any(map(self.text.__contains__, cues)):
            return
        for start, end in self._unclaimed_spans():
            for found in pattern.finditer(self.text, start, end):
                index = bisect_right(self._starts, found.start()) - 1
                if not self._claimed[index]:
                    yield index, found

    def following(self, index: int, step: int = 1) -> Iterator[tuple[int, str]]:
        """The lines after (or before) `index` that are not blank, up to a fence or a claimed line."""
        lines, claimed, fences = self.lines, self._claimed, self.fences
        for other in range(index + step, len(lines) if step > 0 else -1, step):
            line = lines[other]
            if claimed[other] or (other in fences and line.startswith(_FENCE_MARKS)):
                return
            if line:
                yield other, line

    def above(self, index: int, count: int) -> list[str]:
        """The nearest lines of text before `index`, nearest first, also past a fence or a claimed line."""
        lines = (self.lines[other] for other in range(index - 1, max(index - 8 * count, -1), -1))
        return [line[:400] for line in islice((it for it in lines if it and not it.startswith(_FENCE_MARKS)), count)]

    def is_claimed(self, index: int) -> bool:
        return bool(self._claimed[index])

    def block_of(self, index: int) -> int:
        """A number that the lines of one code block share, and so do those between two blocks."""
        return bisect_right(self._block_edges, index)

    def claim(self, first: int, last: int | None = None) -> None:
        """Claim one line, or those from `first` to `last` inclusive."""
        self._spans = None
        if last is None:
            self._claimed[first] = 1
        else:
            self._claimed[first : last + 1] = b"\1" * (last - first + 1)

    def _unclaimed_spans(self) -> list[tuple[int, int]]:
        if self._spans is None:
            runs = (run.span() for run in _UNCLAIMED.finditer(self._claimed))
            starts = self._starts
            # A run of blank lines has one character for each line.
            self._spans = [(starts[a], starts[b] - 1) for a, b in runs if starts[b] - starts[a] > b - a]
        return self._spans
