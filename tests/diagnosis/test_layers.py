"""Only the parsers read text, and only the case's views know what `Fact.detail` means."""

import ast
from pathlib import Path

import pytest

import envtriage
from envtriage.diagnosis.case.focus.focus import FOR_THE_JUDGE

DIAGNOSIS = Path(envtriage.__file__).parent / "diagnosis"
SOURCES = {path.relative_to(DIAGNOSIS).as_posix(): path for path in sorted(DIAGNOSIS.rglob("*.py"))}
# These check and quote what is written, and read nothing.
WRITERS = ("findings.py", "advice/commands/")


def nodes_of(name):
    return list(ast.walk(ast.parse(SOURCES[name].read_text(encoding="utf-8"))))


def attributes_in(name):
    return {ast.unparse(node) for node in nodes_of(name) if isinstance(node, ast.Attribute)}


@pytest.mark.parametrize("name", [name for name in SOURCES if not name.startswith(WRITERS)])
def test_the_diagnosis_has_no_regular_expression(name):
    imports = [node for node in nodes_of(name) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", None) or alias.name for node in imports for alias in node.names}
    assert not modules & {"re", "regex", "fnmatch"}


@pytest.mark.parametrize("name", [name for name in SOURCES if not name.startswith(("case/", "findings.py"))])
def test_only_the_case_touches_lines_and_details(name):
    assert not [
        one for one in attributes_in(name) if one.endswith((".lines", ".line_text", ".symptom.text", ".detail"))
    ]


@pytest.mark.parametrize("name", [name for name in SOURCES if name.startswith(("rules/", "queries/", "advice/"))])
def test_a_rule_sees_neither_the_focus_nor_the_title_nor_a_complaint(name):
    assert not [one for one in attributes_in(name) if one.endswith((".focus", ".in_title"))]
    assert FOR_THE_JUDGE.isdisjoint(node.value for node in nodes_of(name) if isinstance(node, ast.Constant))
