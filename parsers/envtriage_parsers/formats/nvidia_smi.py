"""nvidia-smi: the table, `-q`, `--version`, `-L` and CSV; and the kernel module's own version line."""

import re
from collections.abc import Iterator
from itertools import chain

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout, Reader, piece
from envtriage_parsers.model import Fact, Report, Role
from envtriage_parsers.page import Page

_NAME = "nvidia-smi"
_HEADER = re.compile(r"(?:NVIDIA-SMI [\d.]+ )?(?:Driver|KMD) Version: ([\d.]+) (?:CUDA (?:UMD )?Version: (\S+)|\|)")
_GPU_ROW = re.compile(r"\| ?\d{1,2} ([A-Za-z][^|]{1,60}?) (On|Off|WDDM|TCC|MCDM) ?\|")
_LISTED = re.compile(r"GPU \d+: ([^\n()]{1,80}) \(UUID: ")
_KERNEL_MODULE = re.compile(r"NVRM version: NVIDIA UNIX [^\n]{0,60}?(\d{3}\.[\d.]+)")
_CSV_COLUMN = r"(?:name|gpu_name|index|driver_version|compute_cap|[a-z_]+\.[a-z_.]+(?: \[\w+\])?)"
_CSV_HEADER = re.compile(rf"(?:^|--query-gpu=)({_CSV_COLUMN}(?:, ?{_CSV_COLUMN})*)(?:$| --format=csv,\S*noheader\S*)", re.M)
_CSV_READERS: dict[str, Reader] = {
    "name": values.gpu,
    "gpu_name": values.gpu,
    "driver_version": values.driver,
    "compute_cap": values.gpu_capability,
}


def _first_word(reader: Reader) -> Reader:
    """From driver 610 on, a remark about CUDA 14.0 follows the value."""
    return lambda entry: reader(entry._replace(value=entry.value.split(" ", 1)[0]))


_QUERY = Layout(
    _NAME,
    anchor=r"=NVSMI LOG=|^NVML version ?:|^Attached GPUs ?:",
    opening="=NVSMI LOG=",
    whole=False,
    keys={
        "Driver Version": _first_word(values.driver),
        "KMD Version": _first_word(values.driver),
        "CUDA Version": _first_word(values.driver_max),
        "CUDA UMD Version": _first_word(values.driver_max),
        "Attached GPUs": values.ignore,
    },
    rows={"Product Name ?: ": values.gpu},
)


def find(page: Page) -> Iterator[Report]:
    for index, header in page.hits(_HEADER):
        yield piece(page, _NAME, list(_table(page, index, header)))
    yield from _QUERY.find(page)
    for index, header in page.hits(_CSV_HEADER):
        yield piece(page, _NAME, list(_csv(page, index, re.split(", ?", header[1]))))
    listed = [fact for index, found in page.hits(_LISTED) for fact in values.gpu(Entry("", found[1], index + 1))]
    modules = [fact for at, found in page.hits(_KERNEL_MODULE) for fact in values.driver(Entry("", found[1], at + 1))]
    yield piece(page, _NAME, [*listed, *modules])


def _table(page: Page, first: int, header: re.Match[str]) -> Iterator[Fact]:
    yield from values.driver(Entry("", header[1], first + 1))
    if highest := versions.dotted(header[2] or ""):
        yield Fact("cuda", Role.DRIVER_MAX, highest, first + 1)
    for index, text in chain([(first, page.lines[first])], page.following(first)):
        if index > first and (not text.startswith(("|", "+")) or _HEADER.search(text)):
            return
        for row in _GPU_ROW.finditer(text):
            yield from values.gpu(Entry("", row[1], index + 1))
            if row[2] not in ("On", "Off"):
                yield Fact("os", Role.INSTALLED, None, index + 1, detail="Windows")


def _csv(page: Page, header: int, columns: list[str]) -> Iterator[Fact]:
    for index, text in page.following(header) if "driver_version" in columns or len(columns) > 1 else ():
        cells = text.split(", ")
        if len(cells) != len(columns) or not any(map(str.isdigit, text)):
            return
        for column, cell in zip(columns, cells, strict=True):
            yield from _CSV_READERS.get(column, values.ignore)(Entry("", cell, index + 1))
