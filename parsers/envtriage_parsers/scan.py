"""The way in: bytes to text, and text to a reading."""

import json

from envtriage_parsers.model import Reading

MAX_INPUT_BYTES = 32 * 1024 * 1024


def decode(data: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    return data.decode(json.detect_encoding(data), "replace")


def scan(text: str) -> Reading:
    return Reading(text.splitlines(), (), ())
