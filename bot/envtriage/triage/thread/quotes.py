"""Blanks what an author merely quotes, so that it is no evidence. Line numbers stay as they were."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

# The templates' fixed words. They find a quote of a comment that has since been edited, or that is on another issue.
_OPENING = re.compile(
    r"<!-- envtriage:v|Suspected cause:|Please add an environment report|No version conflict|No longer suspected:"
    r"|Dismissed by a maintainer|A maintainer is needed:|No report is needed:"
)
_CLOSING = "Automated check by"
_OWN_WORDS = re.compile(rf"{_OPENING.pattern}|Also suspected:|What else was checked|{_CLOSING}")
_NOT_A_WORD = re.compile(r"[\W_]+")


def without_own_words(text: str) -> str:
    """Blank every quote of one of the bot's comments, and every whole copy of one."""
    if not _OWN_WORDS.search(text):
        return text
    lines = _without_quotes(text, lambda quote: any(map(_OWN_WORDS.search, quote))).split("\n")
    start, opened = None, 0
    for index, line in enumerate(lines):
        if _OPENING.search(line):
            # The marker, a fold and the headline follow each other closely.
            start, opened = index if start is None or index > opened + 2 else start, index
        elif start is not None and _CLOSING in line:
            lines[start : index + 1] = [""] * (index + 1 - start)
            start = None
    return "\n".join(lines)


def without_quotes(text: str) -> str:
    return _without_quotes(text, lambda quote: True)


class EarlierTexts:
    """The lines of a thread so far, whatever markup a quote of them gains or loses."""

    def __init__(self) -> None:
        self._lines: set[str] = set()

    def add(self, text: str) -> None:
        self._lines.update(_essence(text.split("\n")))

    def without_repeats(self, text: str) -> str:
        """Blank each quote that says nothing new. A new report in quote marks stays whole."""
        return _without_quotes(text, lambda quote: self._lines.issuperset(_essence(quote)))

    def are_quoted_in(self, text: str) -> bool:
        return not self._lines.isdisjoint(_essence(filter(_is_quoted, text.split("\n"))))


def _essence(lines: Iterable[str]) -> Iterable[str]:
    bare = (_NOT_A_WORD.sub("", line) for line in lines if not line.lstrip("> ").startswith("```"))
    return filter(None, bare)


def _without_quotes(text: str, unwanted: Callable[[list[str]], bool]) -> str:
    kept: list[str] = []
    for quoted, run in groupby(text.split("\n"), key=_is_quoted):
        lines = list(run)
        kept += [""] * len(lines) if quoted and unwanted(lines) else lines
    return "\n".join(kept)


def _is_quoted(line: str) -> bool:
    start = line.lstrip(" ")
    return start.startswith(">") and not start.startswith(">>> ")
