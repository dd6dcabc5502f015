"""Finds the name that was probably meant."""

from collections.abc import Iterable
from difflib import SequenceMatcher

# One slip turns most shorter words into other words.
_SHORTEST = 4
_LONG = 12
_LONGEST = 60


def meant_by(word: str, known: Iterable[str]) -> str | None:
    """The known name that one slip of the finger turns into this word, or two slips if it is long."""
    typed = word[:_LONGEST].lower().replace("_", "-")
    distances = ((_slips(typed, name), -len(name), name) for name in known if max(len(typed), len(name)) >= _SHORTEST)
    # Of two that are as near, the longer shares more letters.
    slips, _, nearest = min(distances, default=(0, 0, None))
    return nearest if slips <= (2 if len(typed) >= _LONG else 1) else None


def suggestion(word: str, known: list[str]) -> str:
    """A hint to put after a message, if the word is a slip, or if it leaves out words of just one known name."""
    words = set(word.split("-"))
    longer = [name for name in known if words < set(name.split("-"))]
    return hint_at(meant_by(word, known) or (longer[0] if len(longer) == 1 else None))


def hint_at(name: str | None) -> str:
    return f" (did you mean {name}?)" if name else ""


def _slips(one: str, other: str) -> int:
    """About how many letters were changed, added, left out or swapped."""
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    return max(len(one), len(other)) - shared
