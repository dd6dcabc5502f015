"""Tells which of many phrases a text may hold, in one pass over the text and not one for each phrase."""

from collections import Counter
from collections.abc import Iterable

# A text is cut into blocks of four bytes. Wherever a phrase starts, some of those blocks lie wholly inside it.
_BLOCK = 4


def _blocks(data: bytes) -> Iterable[int]:
    return memoryview(data[: len(data) - len(data) % _BLOCK]).cast("I")


class CueIndex:
    def __init__(self, phrases: Iterable[str]) -> None:
        cuts = [
            (frozenset(_blocks(phrase.encode()[start:])), number)
            for number, phrase in enumerate(phrases)
            for start in range(_BLOCK)
        ]
        counts = Counter(block for blocks, _ in cuts for block in blocks)
        self._known = frozenset(counts)
        self._too_short = frozenset(number for blocks, number in cuts if not blocks)
        self._by_rarest_block: dict[int, list[tuple[frozenset[int], int]]] = {}
        for blocks, number in cuts:
            if blocks:
                self._by_rarest_block.setdefault(min(blocks, key=counts.__getitem__), []).append((blocks, number))

    def candidates(self, text: str) -> list[int]:
        """The numbers, in order, of every phrase that the text holds, and of a few that it does not."""
        present = self._known.intersection(_blocks(text.encode(errors="replace")))
        found = set(self._too_short)
        for block in self._by_rarest_block.keys() & present:
            for blocks, number in self._by_rarest_block[block]:
                if blocks <= present:
                    found.add(number)
        return sorted(found)
