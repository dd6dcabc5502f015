"""`nvcc --version`: a toolkit on disk, which need not be the CUDA that anything loads."""

import re
from collections.abc import Iterator

from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, piece
from envtriage_parsers.model import Report
from envtriage_parsers.page import Page

_RELEASE = re.compile(r"Cuda compilation tools, release (\d{1,2}\.\d(?:, V[\d.]{1,12})?)")


def find(page: Page) -> Iterator[Report]:
    for index, found in page.hits(_RELEASE):
        yield piece(page, "nvcc-version", list(values.nvcc("PATH")(Entry("", found[1], index + 1))))
