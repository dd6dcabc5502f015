"""The way in: bytes to text, and text to a reading."""

import json

from envtriage_parsers.cleaning import clean, split_lines
from envtriage_parsers.complaints import find_complaints
from envtriage_parsers.formats import FORMATS, LANDMARK
from envtriage_parsers.gravity import Gravity
from envtriage_parsers.model import Reading
from envtriage_parsers.page import Page
from envtriage_parsers.symptoms import find_symptoms

MAX_INPUT_BYTES = 32 * 1024 * 1024


def decode(data: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    return data.decode(json.detect_encoding(data), "replace")


def scan(text: str) -> Reading:
    """Find every report and symptom in the text of an issue."""
    original = split_lines(text)
    lines = clean(original, LANDMARK)
    page = Page(lines)
    reports = [report for find in FORMATS for report in find(page) if report.facts or report.problem]
    reports.sort(key=lambda report: report.line)
    symptoms = [*find_symptoms(page, Gravity(page, original, reports)), *find_complaints(page, reports)]
    symptoms.sort(key=lambda symptom: symptom.line)
    return Reading(lines, tuple(reports), tuple(symptoms))
