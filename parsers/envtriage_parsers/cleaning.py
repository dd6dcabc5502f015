"""Undoes what terminals, loggers and Markdown add to pasted text, and keeps every line at its number."""

import html
import re

_LINE_END = re.compile(r"\r{0,2}\n|\r")
# The escape character is often lost, or shown as a symbol, by the time that text reaches an issue.
_COLOUR = re.compile(
    r"(?:[\x1b␛\ufffd]|\\x1b|\\033|\\u001b|\^\[)\[[0-9;?]{0,24}[A-Za-z]|\[(?:\d{1,2}(?:;\d{1,3}){0,8})m"
)
_TAG = re.compile(r"</?(?:details|summary|pre|code|br|p|b|strong|blockquote|div|span|li|ul)(?: [^<>\n]{0,200}|/)?>")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|nbsp|#39|#x27|#x20);")
_MARKDOWN_ESCAPE = re.compile(r"(?<!\\)\\(?=[\[\]]|_[a-zA-Z]\w{0,40}(?![\w\\.]))")
_LOOK_ALIKES = {
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\u2028\u2029\x85│┃║", " "),
    **dict.fromkeys("\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\x00", ""),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2010\u2011\u2212", "-"),
    "\uff1a": ":",
    "\uff0c": ",",
}
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")

_TIME = r"\d\d:\d\d:\d\d(?:[.,-]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL)"
_PREFIXES = (
    r">",
    rf"(?:{_LEVEL} +)?\d{{4}}[-/]\d\d[-/]\d\d[T ]{_TIME}:?(?: [IWEF] [\w./-]+:\d+\]| +(?:- |\| )?{_LEVEL}\b(?: +[-|]|:)?)?",
    rf"{_LEVEL} \d\d-\d\d {_TIME}(?: \[?[\w./-]+:\d+\])?",
    rf"[IWEF]\d{{4}} {_TIME} +\d+ [\w./-]+:\d+\]",
    rf"[A-Z][a-z]{{2}} +\d\d? {_TIME} [\w.-]+ [\w.-]+(?:\[\d+\])?:",
    rf"{_TIME}(?: +{_LEVEL})?(?= |$)",
    rf"\[(?:[^\[\]\n]{{0,40}}{_TIME}[^\[\]\n]{{0,40}}|rank ?\d+|default\d+|{_LEVEL}|pod/[\w./-]+)\]:?",
    r"\[\d+,\d+\]<std(?:out|err)>:",
    r"\([\w.: -]{0,40}pid=\d+[^()\n]{0,40}\)",
    r"std(?:out|err) F(?= |$)",
    r"#\d+ \d+\.\d+(?= |$)",
    r"[a-z][\w.-]{0,60}[-_]\d+ +\|(?= |$)",
    r"E(?=   )",
)
_PREFIX = re.compile(rf"(?:[ \t]*(?:{'|'.join(_PREFIXES)})){{0,12}}")
_LONGEST_PREFIX = 160
_MOST_LEARNED = 8


def split_lines(text: str) -> list[str]:
    return _LINE_END.split(text)


def clean(lines: list[str], landmark: re.Pattern[str]) -> list[str]:
    """`landmark` finds words that only ever start a line, so that whatever stands before them is a prefix."""
    text = _COLOUR.sub("", "\n".join(lines))
    text = _ENTITY.sub(lambda found: html.unescape(found[0]), _TAG.sub(" ", text))
    text = _LOOK_ALIKE.sub(lambda found: _LOOK_ALIKES[found[0]], _MARKDOWN_ESCAPE.sub("", text))
    cleaned = [_without_prefix(line) for line in text.split("\n")]
    _drop_learned_prefixes(cleaned, landmark)
    return cleaned


def _without_prefix(line: str) -> str:
    found = _PREFIX.match(line)
    return line[found.end() if found else 0 :].strip()


def _drop_learned_prefixes(lines: list[str], landmark: re.Pattern[str]) -> None:
    learned = 0
    for index, line in enumerate(lines):
        found = landmark.search(line, 0, _LONGEST_PREFIX)
        prefix = line[: found.start()].strip() if found else ""
        if not prefix.strip("-*`\"'|#[( "):
            continue
        shape = re.compile(r"\s+".join(re.sub(r"\d+", r"\\d+", re.escape(word)) for word in prefix.split()))
        neighbours = [other for other in lines[max(index - 2, 0) : index + 3] if other]
        if sum(bool(shape.match(other)) for other in neighbours) < min(3, max(len(neighbours), 2)):
            continue
        lines[:] = [_without_prefix(other[hit.end() :]) if (hit := shape.match(other)) else other for other in lines]
        learned += 1
        if learned == _MOST_LEARNED:
            return
