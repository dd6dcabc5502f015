"""Finds the error lines of symptoms.toml, also where a terminal wrapped them or a logger boxed them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from envtriage_parsers.gravity import Gravity
from envtriage_parsers.mentions import Mentions
from envtriage_parsers.model import Symptom
from envtriage_parsers.page import Page
from envtriage_parsers.tables import load_table
from envtriage_parsers.versions import PACKAGE_VERSION

_VALUE_TYPES = {
    "version": PACKAGE_VERSION,
    "number": r"\d{1,9}",
    "triple": r"\d{1,2}, ?\n?\d{1,3}, ?\n?\d{1,3}",
    "word": r"[\w+-][\w.+-]{0,119}(?<!\.)",
    "file": r"lib(?:cu|nv|nccl)[\w-]{0,40}\.so(?:\.\d{1,3}){1,3}|(?:cu|nv)\w{1,30}64_\w{1,8}\.dll",
    "library": r"cu(?:sparse|blas|dnn|fft|solver|pti|da)|nccl",
    "requirement": r"[a-z][\w.-]{0,60}(?:,? ?[<>=!~]=?\d[\w.*]{0,20}(?<!\.)){1,5}",
    "targets": r"(?:(?:sm_|compute_)?\d{2,3}[af]?\b\s?){1,40}",
}
_PART = re.compile(r"\{(\w+):(\w+)\}| \.\.\. ")
_CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")
_MOST_OF_A_KIND = 20
_RAISED = re.compile(r"Error:\s(?:The\s)?$")
_CRASH = (
    "Segmentation fault|SIG(?:SEGV|ABRT|ILL|FPE)|core dumped|Check failed: |INTERNAL ASSERT|Bus error|Killed$"
    "|KeyboardInterrupt|StopIteration"
)
_EXCEPTION = re.compile(
    r"(?<![\w.])(?:[a-z_][\w.]{0,80}\.)?(?P<type>\w{0,40}(?:Error|Exception))(?::|$)(?P<message>.{0,300})"
    r"|(?<![\w.])(?P<other>(?:[a-z_]\w{0,30}\.){1,6}[A-Z]\w{1,40}(?=: [A-Za-z]))"
    rf"|{_CRASH}"
)
# Far quicker to look for, and on every line that holds an exception.
_EXCEPTION_CUE = re.compile(rf"(?:Error|Exception|\.[A-Z]\w{{1,40}}: |{_CRASH}).*", re.MULTILINE)
_OTHER_WARNING = re.compile(r"Warning: (?<=[a-z]Warning: )")


@dataclass(frozen=True)
class Pattern:
    kind: str
    area: str
    warning: bool
    unless: str | None
    template: str

    @cached_property
    def cues(self) -> tuple[str, ...]:
        """Words without which the regular expression need not be compiled or run."""
        literals = re.split(r"[\0']", _PART.sub("\0", self.template).lower().replace(" ", ""))
        return tuple(sorted(filter(None, literals), key=len, reverse=True)[:3])

    @cached_property
    def regex(self) -> re.Pattern[str]:
        # A value that starts the line must start a word.
        pieces, position = [r"(?<![\w.+-])" if self.template.startswith("{") else ""], 0
        for part in _PART.finditer(self.template):
            pieces.append(_literal(self.template[position : part.start()]))
            position = part.end()
            if part[1]:
                pieces.append(f"(?P<{part[1]}>{_VALUE_TYPES[part[2]]})")
            else:
                pieces.append(r"[\s\S]{0,300}?")
        return re.compile("".join(pieces) + _literal(self.template[position:]).removesuffix(r"\n?"))


def _literal(text: str) -> str:
    special = {" ": r"\s{0,4}", "'": r"[\\'\"`]{0,2}"}
    return "".join(special.get(character) or re.escape(character) + r"\n?" for character in text.lower())


@cache
def _patterns() -> list[Pattern]:
    return [
        Pattern(kind, entry["area"], entry.get("warning", False), entry.get("unless"), "".join(wording))
        for kind, entry in load_table("symptoms").items()
        for line in entry["lines"]
        for wording in product(*(part.split("|") for part in _CHOICE.split(line)))
    ]


def find_symptoms(page: Page, gravity: Gravity) -> Iterator[Symptom]:
    """The catalogue's lines, then every other exception as `exception`, and the first other warning."""
    # This one letter would become two, and shift every offset.
    lowered = page.text.replace("İ", "I").lower()
    squeezed = lowered.replace(" ", "").replace("\n", "")
    explained: set[int] = set()
    mentions = Mentions(page)
    found: list[Symptom] = []
    for pattern in _patterns():
        if pattern.cues[0] in squeezed and all(cue in squeezed for cue in pattern.cues[1:]):
            # A kind's later lines are shorter forms, for a message that was cut.
            kinds = (pattern.kind, pattern.unless)
            fuller = {line for s in found if s.kind in kinds for line in range(s.line, s.last_line + 1)}
            matches = _distinct(_matches(pattern, lowered, mentions, gravity, explained))
            found += (s for s in matches if s.line not in fuller)
    yield from found
    yield from _distinct(_exceptions(page, gravity, explained))
    warnings = (page.index_at(found.start()) for found in _OTHER_WARNING.finditer(page.text))
    if (index := next((index for index in warnings if index not in explained), None)) is not None:
        yield Symptom("other-warning", "context", index + 1, index + 1, "", {}, survived=True)


def _matches(
    pattern: Pattern, lowered: str, mentions: Mentions, gravity: Gravity, explained: set[int]
) -> Iterator[Symptom]:
    page = gravity.page
    for found in pattern.regex.finditer(lowered):
        first, last = page.index_at(found.start()), page.index_at(found.end() - 1)
        explained.update(range(first, last + 1))
        if mentions.holds(first, found.start()):
            continue
        # "RuntimeError:" may stand alone above its message.
        if page.lines[first - 1].endswith("Error:"):
            explained.add(first - 1)
        values = {name: " ".join(page.text[slice(*found.span(name))].split()) for name in pattern.regex.groupindex}
        text = page.text[found.start() : found.end()].strip()
        raised = "Error:" in text or _RAISED.search(page.text[max(found.start() - 40, 0) : found.start()])
        survived = gravity.survived(first, found.start(), pattern.area) or (pattern.warning and not raised)
        yield Symptom(pattern.kind, pattern.area, first + 1, last + 1, text, values, survived)


def _exceptions(page: Page, gravity: Gravity, explained: set[int]) -> Iterator[Symptom]:
    for cue in _EXCEPTION_CUE.finditer(page.text):
        index = page.index_at(cue.start())
        if index in explained or page.lines[index].startswith(
            ("except ", "class ", "raise ", "def ", "import ", "from ")
        ):
            continue
        for found in _EXCEPTION.finditer(page.text, page.offset_of(index), cue.end()):
            if not gravity.survived(index, found.start(), "other"):
                name, message = found["type"] or found["other"] or "crash", (found["message"] or "").strip()
                values = {"type": name, "message": message}
                yield Symptom("exception", "other", index + 1, index + 1, found[0], values, survived=False)


def _distinct(symptoms: Iterator[Symptom]) -> Iterator[Symptom]:
    """A log may repeat one error for every rank and every step."""
    seen: set[tuple[object, ...]] = set()
    for symptom in symptoms:
        key = (symptom.survived, *symptom.values.values())
        if key not in seen and len(seen) < _MOST_OF_A_KIND:
            seen.add(key)
            yield symptom
