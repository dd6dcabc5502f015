"""The package lists of pip, uv and conda, whole or filtered with grep; and a listing of `.dist-info` folders."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import piece
from envtriage_parsers.model import Fact, Report, Role, State
from envtriage_parsers.page import Page

# A list without a heading is recognised by one of these names.
GPU_PACKAGE = (
    r"(?:py)?torch(?:vision|audio|codec)?|triton|xformers|vllm|sglang|sgl[-_]kernel|flash[-_]attn|flashinfer[\w-]{0,20}"
    r"|tensorflow(?:[-_](?:gpu|cpu))?|jax(?:lib|[-_]cuda[\w-]{2,12})?|paddlepaddle(?:[-_]gpu)?|cupy[\w-]{0,12}"
    r"|onnxruntime(?:[-_][a-z]{3,10})?|nvidia[-_][\w-]{3,40}|cuda[-_][a-z][\w-]{2,30}|cudatoolkit|numpy|numba"
    r"|bitsandbytes|deepspeed|mmcv(?:-full)?|transformers|protobuf"
)
_NAME = r"[A-Za-z_][\w.-]{0,80}"
_PIP_ROW = re.compile(rf"({_NAME})(?:==| \(?)({versions.PACKAGE_VERSION})\)?(?: \d{{1,3}})?(?: (?:/|~|[A-Za-z]:\\).*)?")
_CONDA_ROW = re.compile(rf"({_NAME})[ =](\d[\w.+!]{{0,60}})[ =](<pip>|[\w.]*[\d_][\w.]*|mkl|main|gnu)(?: [\w./:-]+)?")
_OTHER_ROW = re.compile(rf"{_NAME}(?: @ \S+|(?:==| )\d\S*)|-e \S+|[-─ ]+|#.*")
_WISH = re.compile(rf"{_NAME}(?:\[[\w,-]+\])? ?(?:>=|<=?|~=|!=)\d.*|.*\brequirements\b.*|(?:pip|uv) .*install.*")
_START = re.compile(
    rf"^(?:Package Version\b|(?:# )?Name Version Build|(?:{GPU_PACKAGE})(?:==?| )\d+\.\d+\.\d)", re.MULTILINE
)
_DIST_INFO = re.compile(r"(?:^|(?<=\d )|(?<=-info ))([A-Za-z]\w{0,80})-(\d[\w.+]{0,60}?)\.dist-info/?(?= |$)", re.M)


def pip_row(text: str, line: int) -> Iterator[Fact]:
    if row := _PIP_ROW.fullmatch(text):
        name = versions.package_name(row[1])
        yield Fact(name, Role.INSTALLED, row[2], line)
        yield from values.build_in_tag(name, row[2], line)


def conda_row(text: str, line: int) -> Iterator[Fact]:
    if row := _CONDA_ROW.fullmatch(text):
        yield Fact(versions.package_name(row[1]), Role.INSTALLED, row[2], line, via="conda", detail=row[3])


def find(page: Page) -> Iterator[Report]:
    for start, _ in page.hits(_START):
        before = list(takewhile(_is_row, page.following(start, -1)))
        rows = [*reversed(before), (start, page.lines[start]), *takewhile(_is_row, page.following(start))]
        facts = [fact for index, text in rows for fact in _row(text, index + 1)]
        if not facts:
            continue
        edges = [*islice(page.following(rows[0][0], -1), 1), *islice(page.following(rows[-1][0]), 1)]
        page.claim(rows[0][0], rows[-1][0])
        if any("==" in text for _, text in rows) and any(_WISH.fullmatch(text) for _, text in edges):
            # A requirements file shows wishes, not facts.
            facts = [replace(fact, role=Role.STATED) for fact in facts if fact.role is Role.INSTALLED]
        yield piece(page, "conda-list" if any(fact.via == "conda" for fact in facts) else "pip-list", facts)
    folders = [
        Fact(versions.package_name(found[1]), Role.INSTALLED, found[2], index + 1, via="dist-info")
        for index, found in page.hits(_DIST_INFO)
    ]
    yield piece(page, "dist-info-listing", folders)


def _is_row(row: tuple[int, str]) -> bool:
    return any(pattern.fullmatch(row[1][:600]) for pattern in (_PIP_ROW, _CONDA_ROW, _OTHER_ROW))


def _row(text: str, line: int) -> list[Fact]:
    # "CUDA 12.1" or "Ubuntu 22.04" beside a package is typed text.
    if re.match(r"(?i)(?:cuda|python|ubuntu|driver|windows) \S+$|cudnn [\d.]+$", text):
        return []
    facts = list(pip_row(text, line)) or list(conda_row(text, line))
    build = facts[0].detail if facts and facts[0].component == "torch" else None
    if build and (cuda := re.search(r"cuda(\d{1,2}\.\d)", build)):
        facts.append(Fact("cuda", Role.BUILT_WITH, cuda[1], line, owner="torch"))
    elif build and "cpu" in build:
        facts.append(Fact("cuda", Role.BUILT_WITH, None, line, State.ABSENT, owner="torch"))
    return facts
