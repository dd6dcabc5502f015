"""Tells an error that happened from one whose words a template, a program or an aside only holds."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from envtriage_parsers.page import Page

_NEAR = 400
# Comments in code do count: people paste results there.
_CODE = re.compile(
    r"""assertRaises|pytest\.raises|filterwarnings|\bmatch=|^(?:assert|if|elif) (?:not )?r?["']"""
    r"""|^case $|\w = \w*Error\(f?["']|"(?:content|prompt)": ?\""""
)
_LIST_ITEM = re.compile(r"""r?(["'])[^"']*\1,""")
_CHECKLIST = re.compile(r"[-*] \[[ xX]\] ")
_DISOWNED = re.compile(
    r"(?:\b(?:if you|who) (?:see|get|hit|encounter)s?|\bnot the same as|\bunlike|\bno longer (?:get|see)"
    r"|^# ?(?:fixes|avoids|prevents)|^#.* to avoid|\bhad to\b.* to avoid)\b(?:(?![.;] |\bbut\b|\bi\b).){0,80}$"
    r"""|\b(?:is not|no) [`"][^`"]{0,80}$"""
)
_PAST = re.compile(r"\b(?:at first|first (?:had|got)|initially|originally|earlier|previously)\b|之前")
_OVER = re.compile(
    r"(?<!not )(?<!n't )\b(?:fixed|solved|resolved|took care of) (?:it|that|this)\b|\bwas my mistake|已经?解决"
)


@dataclass(frozen=True)
class Mentions:
    page: Page

    def holds(self, index: int, offset: int) -> bool:
        """Whether the error that starts at `offset`, on line `index`, is only mentioned."""
        line, column = self.page.lines[index], offset - self.page.offset_of(index)
        before, after = line[max(column - _NEAR, 0) : column], line[column : column + _NEAR]
        if _CODE.search(before) or _LIST_ITEM.fullmatch(before + after) or _expected_by_a_test(before, after):
            return True
        if _CHECKLIST.match(line) or bisect_right(self._comment_edges, offset) % 2:
            return True
        before, after = before.lower(), after.lower()
        return bool(_DISOWNED.search(before) or (_PAST.search(before) and _OVER.search(after)))

    @cached_property
    def _comment_edges(self) -> list[int]:
        """Where HTML comments start and end. They are a template's instructions, and GitHub hides them."""
        text, edges = f"\n{self.page.text}", [-1]
        while (start := text.find("\n<!--", max(edges[-1], 0))) >= 0 and (end := text.find("-->", start)) >= 0:
            edges += (start, end)
        return edges[1:]


def _expected_by_a_test(before: str, after: str) -> bool:
    return before.endswith('AssertionError: "') and '" does not match "' in after
