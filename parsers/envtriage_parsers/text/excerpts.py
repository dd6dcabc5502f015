"""Cuts a long line down to the part that a reader needs."""

import re

_LONGEST = 260


def excerpt(line: str, around: str) -> str:
    """The line itself or, of a long one, the part that holds these words."""
    if len(line) <= _LONGEST:
        return line
    found = re.search(r"\s+".join(map(re.escape, around[:40].split())), line)
    position = found.start() if found else 0
    start = (line.find(" ", position - 60, position) + 1 or position) if position > 100 else 0
    end = start + _LONGEST
    space = line.rfind(" ", end - 20, end + 1) if end < len(line) else -1
    text = line[start : space if space > 0 else end].rstrip()
    if line.startswith("|") and start:
        # The cells that follow mean nothing without the start of their row.
        cell_end = text.find(" |", position - start)
        return text[:cell_end].removesuffix("`") if cell_end > 0 else text
    return text
