"""Finds the complaints of complaints.toml in the reporter's own words."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from envtriage_parsers.model import Report, Symptom
from envtriage_parsers.page import Page
from envtriage_parsers.tables import load_table

_FRAGMENTS = {
    "gpu": r"(?:gpus?|cuda(?: devices?)?|(?:graphics|video) cards?|(?:my|the) card|rtx ?\d{4})",
    "framework": r"(?:tensorflow|tf|(?:py)?torch|jax|paddle)",
    "not": r"(?:(?:can)?not|[a-z]{2,6}n't|(?:ca|do|does|wo|is)nt|never|no longer|unable to|fail(?:s|ed|ing)? to)",
    # "I don't use a GPU" is a choice, and "I can't" is not.
    "forgo": r"\b(?:i|we)(?: am|'m| are|'re| do)? (?:not|don'?t) us(?:e|ing)\b",
    "word": r"(?:[\w.+-]{1,30} )",
    # "Does not use the GPU" is a complaint; "does not use the GPU memory" is not.
    "whole": r"\b(?![ -](?:mem|graph|stream|kernel|ops?\b|\d|index|ids?\b|util|tensor|cache|delegate|direct|home"
    r"|efficient|fully))",
}
# Headings and checklists come from the project's template, and the rest from a program.
_NOT_PROSE = re.compile(
    r"#|[-*] \[[ xX]\]|_No response_|<!--|[|+\[/]|File \"|\S+\.(?:py|cc):\d|\S+ \d\S* requires "
    r"|\S*(?:Error|Warning|ERROR|WARNING)\b"
)
# The headings of GitHub's, PyTorch's and vLLM's forms for what is no bug.
_PROPOSAL_FORM = re.compile(
    r"The feature, motivation and pitch$|The doc issue$|Describe the solution you'd like", re.MULTILINE
)
_SUPPOSING = re.compile(r"\b(?:if|when|where|unless|whether|in case)\b[^,.;:\n]*\Z")
# "It works on the CPU" is a comparison, not a wish.
_COMPARING = re.compile(r"\b(?:works?|worked|fine|ok|no (?:error|problem|issue)s?|instead|correct(?:ly)?)\b")
_BY_CHOICE = re.compile(_FRAGMENTS["forgo"])
_CALL_OR_OPTION = re.compile(r"[()=]|--|num gpus")
_SENTENCE = re.compile(r"(?:\b[A-Za-z][a-z']{0,20},? ){4}")
# These scripts put no spaces between words, which have about two letters.
_UNSPACED_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}")
_STATEMENT = re.compile(r"(?:import \w|from [\w.]+ import |def \w+\(|[\w.]+ = [\w.]+\(|print\()")
_WORDS_OF_A_STORY = 40
_STATEMENTS_OF_A_PROGRAM = 3
_MOST_TRIES = 20
# GitHub's limit for a comment. Past it, a text is a log.
_MOST_PROSE = 262_144


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    def compiled(choices: list[str]) -> re.Pattern[str]:
        pattern = re.sub(r"%(\w+)%", lambda name: _FRAGMENTS[name[1]], "|".join(choices))
        return re.compile(rf"(?=\S)(?:(?<![a-z])|(?![a-z]))(?:{pattern})", re.MULTILINE)

    return [(kind, entry["area"], compiled(entry["says"])) for kind, entry in load_table("complaints").items()]


def find_complaints(page: Page, reports: Sequence[Report]) -> Iterator[Symptom]:
    """Also gives `story` where the reporter wrote at length, and `program` for code: then it is no bare report."""
    prose, in_code = _reporters_words(page, reports)
    text = "\n".join(prose).lower()
    for kind, area, pattern in _patterns():
        for found in islice(pattern.finditer(text), _MOST_TRIES):
            index = text.count("\n", 0, found.start())
            if _is_meant(kind, found) and (index not in in_code or _CALL_OR_OPTION.search(found[0])):
                yield Symptom(kind, area, index + 1, index + 1 + found[0].count("\n"), found[0], {}, survived=False)
                break
    if heading := _PROPOSAL_FORM.search(page.text, 0, _MOST_PROSE):
        yield _context("proposal", page.index_at(heading.end() - 1))
    sentences = [index for index, line in enumerate(prose) if index not in in_code and _SENTENCE.search(line)]
    words = sum(prose[index].count(" ") + 1 for index in sentences)
    if words + (0 if text.isascii() else len(_UNSPACED_WORD.findall(text))) >= _WORDS_OF_A_STORY:
        yield _context("story", sentences[0] if sentences else 0)
    statements = [index for index, line in enumerate(prose) if _STATEMENT.match(line)]
    if len(statements) >= _STATEMENTS_OF_A_PROGRAM:
        yield _context("program", statements[0])


def _is_meant(kind: str, found: re.Match[str]) -> bool:
    before = found.string[max(found.start() - 60, 0) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + 60].partition("\n")[0]
    if kind == "cpu-meant":
        return not _COMPARING.search(f"{before.rpartition('. ')[2]} {after.partition('. ')[0]}")
    return kind != "gpu-unused" or not (_SUPPOSING.search(before[-30:]) or _BY_CHOICE.search(before[-10:] + found[0]))


def _context(kind: str, index: int) -> Symptom:
    return Symptom(kind, "context", index + 1, index + 1, "", {}, survived=False)


def _reporters_words(page: Page, reports: Sequence[Report]) -> tuple[list[str], set[int]]:
    """The lines, blank where a template or a report speaks; and the indexes of those in fences."""
    prose: list[str] = []
    in_code: set[int] = set()
    fenced = hidden = False
    room = _MOST_PROSE
    for index, line in enumerate(page.lines):
        if index in page.fences:
            fenced = not fenced
        hidden = (hidden or (line.startswith("<!--") and not fenced)) and "-->" not in line
        if fenced:
            in_code.add(index)
        is_title = index == 0 and line.startswith("[")
        skip = hidden or line.endswith("-->") or (not is_title and _NOT_PROSE.match(line[:300]))
        prose.append("" if skip else line[:room])
        room -= len(prose[-1]) + 1
        if room <= 0:
            break
    for report in reports:
        if report.whole and report.line < report.last_line:
            span = slice(report.line - 1, report.last_line)
            prose[span] = [""] * len(prose[span])
    return prose, in_code
