"""Reads TOML that may be broken, or of another shape than it should be."""

import re
import sys
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Table = dict[str, Any]

# tomllib's time and memory grow with the square of the parts of a dotted key.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){24}""")


def read_toml(text: str) -> Table:
    """Empty where the text cannot be read."""
    try:
        return {} if _ENDLESS_KEY.search(text) else tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def table_at(value: object, *keys: str) -> Table:
    """Empty where there is no table under these keys."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def each_of(value: object) -> list[Any]:
    """The values of a key that takes one or a list."""
    return value if isinstance(value, list) else [] if value is None else [value]
