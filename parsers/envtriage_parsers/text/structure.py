"""What each line of a text is: the reporter's words, a form's, or a program's.

A line that is not plainly a form's or a program's is taken for words, since words make the bot more careful.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from envtriage_parsers.model import Report
from envtriage_parsers.text.page import Page

EXCEPTION_NAME = r"(?:[A-Za-z_][\w.]{0,120}\.)?(?P<type>(?:[A-Z]\w{0,60})?(?:Error|Exception|ExceptionGroup))"
CHECKLIST = re.compile(r"[-*] \[[ xX]\] ")


class Part(Enum):
    BLANK = auto()
    TITLE = auto()
    PROSE = auto()
    QUOTE = auto()
    """Outside code, a line that holds a known error and may hold words too."""
    UNCLEAR = auto()
    """It follows a program's line directly, and may be the rest of that."""
    FORM = auto()
    """A template's heading, checklist or placeholder."""
    ANSWER = auto()
    """A short value for one of a form's questions, or a typed version."""
    REPORT = auto()
    LOG = auto()
    CODE = auto()
    """A program, or any other line of a code block."""


WORDS = (Part.TITLE, Part.PROSE, Part.QUOTE, Part.UNCLEAR)

_HEADING = re.compile(r"#{1,6} ?(?P<marked>[^#].*)|\*\*(?P<bold>[^*]{1,80})\*\*:?$")
# A heading without any of these nouns is the reporter's own.
_FORM_NOUN = re.compile(
    r"environment|version|system|describ|descript|\bbug\b|issue|\blogs?\b|output|reproduc|steps|expected|actual|current"
    r"|context|checklist|submitting|information|\binfo\b|details|summary|traceback|^\W*errors?\W*$|source|\bcode\b"
    r"|platform|model|device|hardware|accelerator|provider|^\W*(?:os|gpu|cuda)\W*$|motivation|环境|版本|描述|复现|日志"
    r"|what happened|^\W*(?:are you )?using\b.*\?",
    re.IGNORECASE,
)
# It asks for one fact, so that its answer is no story.
_ONE_FACT = re.compile(
    r"\bversion\b|\b(?:gpu|cuda|cudnn|os|device|driver|hardware|accelerator|provider|platform|python|architecture)\b"
    r"|^\W*(?:issue type|type|source|custom code)\b|have (?:i|you) |installed from",
    re.IGNORECASE,
)
_KEY_AND_VALUE = re.compile(r"(?P<key>[^:]{1,140}):\**\s?(?P<value>.{0,100})")
_LONGEST_ANSWER, _LONGEST_KEY = 100, 7
_PLACEHOLDER = re.compile(
    r"_?No response_?$|Click to expand|Collecting environment information|Copy-and-paste the text below"
    r"|The output of .{0,40}(?:collect|check)[_-]env|Your output of .{0,60} here|Environment$"
)
# A version takes its whole word. If the next name could start inside it, a line would have countless readings.
_VERSIONS_ALONE = re.compile(
    r"(?:[-*] )?(?:[A-Za-z][\w.+-]{0,60}(?: ?==? ?|:? )v?\d[\w.+-]{0,60}(?![\w.+-])[,;]? ?){1,12}"
)
_LOG = re.compile(
    rf"""{EXCEPTION_NAME}(?::|$) | \S{{0,400}}\ ?\w{{0,30}}Warning\b | \W{{0,3}}(?:INFO|DEBUG|WARN(?:ING)?|ERROR)\b
    | [|+] | [/~]\S | [A-Za-z]:\\ | File\ " | \S{{1,400}}\.(?:py|cc|cu|cpp|h):\d | [IWEF](?:\d{{4}})?\ \S{{1,200}}:\d+\]
    | (?:self\.)?(?:warnings\.)?warn\( | return\ \w | (?:export\ )?[A-Z][A-Z0-9_]{{2,60}}=
    | .{{0,100}}\d%\| | Epoch\ \d | Step\ \d | Collecting\ \S+(?:$|\ \() | Downloading\ \S+\.(?:whl|gz)
    | Requirement\ already\ satisfied | Successfully\ (?:installed|built|uninstalled) | Installing\ collected
    | \S+\ \S+\ requires\ \S+,\ which\ is\ not\ installed | The\ package\ `\S+`\ requires
    | Using\ Python\ \S+\ environment | (?:Checked|Resolved|Found)\ \d+\ (?:package|incompatibilit)
    """,
    re.VERBOSE,
)
_STATEMENT = re.compile(r"import [\w.]+(?: as \w+)?$|from [\w.]+ import |def \w+\(|[\w.]+ = [\w.]+\(|print\(|\$ \w")
_PROMPT = re.compile(r"(?:\(\S+\) )?(?:\S*[$>#]|PS [^>]*>) ?\w")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True)
class Field:
    """A form's question, from a heading or from a `key: value` line."""

    question: str
    answer: str
    """Its first line. Empty where the answer is a story."""
    line: int


@dataclass(frozen=True, slots=True)
class Structure:
    parts: Sequence[Part] = ()
    """One for each line."""
    fields: tuple[Field, ...] = ()
    has_title: bool = False
    body_is_output: bool = False
    """Below the title there are only reports, logs and what a form needs: no words, and no program."""

    def part_at(self, line: int) -> Part:
        return self.parts[line - 1]


def read_structure(
    page: Page,
    reports: Sequence[Report],
    traceback_spans: Iterable[tuple[int, int]],
    error_lines: Collection[int],
    prefix_of: Callable[[int], str],
) -> Structure:
    """`error_lines` are the indexes of those that hold a known error."""
    parts = [Part.BLANK] * len(page.lines)
    for block in page.markup.blocks:
        parts[block.start : block.stop] = [Part.CODE] * len(block)
    spans = [(Part.LOG, first, last) for first, last in traceback_spans]
    spans += [(Part.REPORT, report.line, report.last_line) for report in reports if report.whole]
    for part, first, last in spans:
        parts[first - 1 : last] = [part] * (last - first + 1)

    sorter = _Sorter(page, error_lines, prefix_of)
    for index, line in enumerate(page.lines):
        if line and parts[index] is Part.BLANK:
            parts[index] = sorter.part_of(index, parts[index - 1] if index else Part.BLANK)
        elif line:
            sorter.question = ""
    has_title = _is_title(page, parts[0], prefix_of)
    if has_title:
        parts[0] = Part.TITLE
    has_words = Part.PROSE in parts or Part.UNCLEAR in parts
    is_output = not has_words and not any(_unknown_code(page, parts, error_lines, prefix_of))
    return Structure(parts, tuple(sorter.fields), has_title, is_output)


def _is_title(page: Page, part: Part, prefix_of: Callable[[int], str]) -> bool:
    """A first line of words, or any line that stands apart as an issue's title does."""
    stands_apart = page.lines[1:2] in ([], [""]) and not prefix_of(0)
    return part in (Part.PROSE, Part.QUOTE) or (part in (Part.LOG, Part.ANSWER) and stands_apart)


class _Sorter:
    """Sorts the lines outside code blocks, from the first to the last."""

    def __init__(self, page: Page, error_lines: Collection[int], prefix_of: Callable[[int], str]) -> None:
        self._page, self._error_lines, self._prefix_of = page, error_lines, prefix_of
        self.fields: list[Field] = []
        self.question = ""
        """The heading that still waits for its answer."""

    def part_of(self, index: int, above: Part) -> Part:
        line = self._page.lines[index][:600]
        question, self.question = self.question, ""
        if (heading := _HEADING.match(line)) and _FORM_NOUN.search(text := heading["marked"] or heading["bold"]):
            self.fields.append(Field(text, "", index + 1))
            self.question = text
            return Part.FORM
        if CHECKLIST.match(line) or _PLACEHOLDER.match(line) or not _LETTER.search(line):
            return Part.FORM
        is_error = index in self._error_lines
        if not is_error and self._answers(question, line, index):
            return Part.ANSWER
        if _LOG.match(line) or (self._prefix_of(index).strip("> \t`*") and not _is_markup(self._prefix_of(index))):
            return Part.LOG
        if is_error:
            return Part.QUOTE
        return self._words_or_code(index, line, above)

    def _words_or_code(self, index: int, line: str, above: Part) -> Part:
        if self._page.is_claimed(index):
            return Part.REPORT
        if _STATEMENT.match(line):
            return Part.CODE
        return Part.UNCLEAR if above in (Part.LOG, Part.QUOTE, Part.UNCLEAR) else Part.PROSE

    def _answers(self, question: str, line: str, index: int) -> bool:
        if _VERSIONS_ALONE.fullmatch(line) and not question:
            return True
        pair = None if question and _ONE_FACT.search(question) else _KEY_AND_VALUE.fullmatch(line)
        if pair and index:
            question, line = re.sub(r"\(.*\)", "", pair["key"]), pair["value"]
            if question.count(" ") > _LONGEST_KEY:
                return False
        if len(line) > _LONGEST_ANSWER or not _ONE_FACT.search(question):
            return bool(_VERSIONS_ALONE.fullmatch(line))
        self.fields.append(Field(question, line, index + 1))
        return True


def _is_markup(prefix: str) -> bool:
    """Cleaning also takes off HTML's tags and comments, and those are no logger's."""
    return prefix.lstrip("> ").startswith("<")


def _unknown_code(
    page: Page, parts: Sequence[Part], error_lines: Collection[int], prefix_of: Callable[[int], str]
) -> Iterator[bool]:
    """For each piece of code, whether it is anything but a report or a log."""
    yield any(part is Part.CODE and not page.markup.code[index] for index, part in enumerate(parts))
    for block in page.markup.blocks:
        if any(parts[index] is Part.REPORT or page.is_claimed(index) or index in error_lines for index in block):
            continue
        for index in block:
            line = page.lines[index][:600]
            if line and index not in page.fences and not prefix_of(index).strip():
                is_known = _LOG.match(line) or _PLACEHOLDER.match(line) or _PROMPT.match(line)
                yield not (is_known or _VERSIONS_ALONE.fullmatch(line) or "Warning: " in page.lines[index - 1])
