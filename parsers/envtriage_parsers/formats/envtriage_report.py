"""The report of envtriage's own collector."""

from collections.abc import Iterator

from envtriage_parsers.model import Report
from envtriage_parsers.page import Page


def find(page: Page) -> Iterator[Report]:
    yield from ()
