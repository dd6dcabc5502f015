"""Reads saved issues: any run of JSON values, each an issue, a list of them, or a search's answer."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import ValidationError

from envtriage.backtest.records import Record
from envtriage.collector.masking import mask_secrets

MAX_EXPORT_BYTES = 512 * 1024 * 1024
HOW_TO_EXPORT = "gh issue list --state all --limit 10000 --json number,title,body,author,createdAt,labels,comments,url"

_DECODER = json.JSONDecoder(strict=False)
# Files that were joined with `cat` keep their byte order marks.
_GAP = re.compile(r"[\s\ufeff]*")
_JSON_LINES = re.compile(r"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")
_MOST_NESTING = 3


class _BadJson(Exception):
    pass


@dataclass
class Export:
    records: list[Record] = field(default_factory=list)
    """The issues that were read, each once."""
    problems: list[str] = field(default_factory=list)
    """What is wrong in the file, each with its place. What is sound in the same file is read all the same."""


def read_export(text: str) -> Export:
    export, seen, count = Export(), set(), 0
    # In JSON lines, a broken line spoils no other.
    for first_line, part in enumerate(text.split("\n") if _JSON_LINES.match(text) else [text], 1):
        try:
            for line, value in _values(part, first_line):
                for row in _rows(value):
                    count += 1
                    record = _record(row, f"line {line}" if row is value else f"row {count}")
                    if isinstance(record, str):
                        export.problems.append(record)
                    elif (record.address, record.number) not in seen:
                        seen.add((record.address, record.number))
                        export.records.append(record)
        except _BadJson as error:
            export.problems.append(str(error))
    # The REST API may leave out an empty body, so only the whole file can tell.
    if export.records and not any("body" in record.model_fields_set for record in export.records):
        return Export(problems=["no issue has a `body`: add it to gh's --json"])
    if not text.strip():
        return Export(problems=["the file is empty"])
    return export


def _values(text: str, line: int) -> Iterator[tuple[int, object]]:
    """Each JSON value in the text, as a pair of the line on which it starts and the value."""
    first_line, start, end = line, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
            fault = "the JSON is cut short" if is_cut else f"this is not JSON ({error.msg})"
            raise _BadJson(f"line {first_line + error.lineno - 1}, column {error.colno}: {fault}") from None
        except (RecursionError, ValueError):
            raise _BadJson(f"line {line}: the JSON is nested too deeply, or holds too long a number") from None
        yield line, value


def _rows(value: object, depth: int = 0) -> Iterator[object]:
    if isinstance(value, dict) and "number" not in value and "items" in value:
        value = value["items"]
    if isinstance(value, list) and depth < _MOST_NESTING:
        for item in value:
            yield from _rows(item, depth + 1)
    else:
        yield value


def _record(row: object, place: str) -> Record | str:
    """The issue, or what is wrong with the row."""
    if not isinstance(row, dict):
        return f"{place}: this is not an issue, which is an object with a number, a title and a body"
    if "number" not in row and "message" in row:
        return f"{place}: GitHub's error stands in place of an issue: {mask_secrets(str(row['message'])[:2000])[:120]}"
    try:
        return Record.model_validate(row)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        key = ".".join(map(str, fault["loc"]))
        issue = f" (#{row['number']})" if "number" in row and key != "number" else ""
        what = "is missing" if fault["type"] == "missing" else re.sub(r"^(Input|Value error,) ", "", fault["msg"])
        return f"{place}{issue}: `{key}` {what}"
