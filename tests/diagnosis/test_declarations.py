"""A mistyped kind, capture or cause id fails here, also on a branch that no other test takes."""

import ast
from pathlib import Path

import pytest

import envtriage
from envtriage.diagnosis.rules import CAUSES
from envtriage_parsers import details
from envtriage_parsers.details.marks import UndeclaredName, mark
from envtriage_parsers.details.occurrence import captures_by_kind
from envtriage_parsers.errors import catalogue
from envtriage_parsers.prose import words
from envtriage_parsers.tables import load_table
from tests.support.reports import diagnosed

DIAGNOSIS = Path(envtriage.__file__).parent / "diagnosis"
SOURCES = sorted(DIAGNOSIS.rglob("*.py"))
CAPTURES = set().union(*captures_by_kind().values())
MARKS = load_table("marks", "envtriage_parsers.details")


def texts_in(nodes):
    return [node.value for root in nodes for node in getattr(root, "elts", [root]) if isinstance(node, ast.Constant)]


def calls_in(tree, owner, *methods):
    """The constant arguments of these methods, on anything whose name ends in `owner`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in methods:
            yield from texts_in(node.args) if ast.unparse(node.func.value).endswith(owner) else ()


def compared_with(tree, attribute):
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and getattr(node.left, "attr", None) == attribute:
            yield from texts_in(node.comparators)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.relative_to(DIAGNOSIS).as_posix())
def test_kinds_areas_and_captures_are_declared(source):
    tree = ast.parse(source.read_text(encoding="utf-8"))
    assert {*calls_in(tree, "case", "shown", "first"), *compared_with(tree, "kind")} <= captures_by_kind().keys()
    assert {*calls_in(tree, "", "part", "parts", "has", "_first_part")} <= MARKS.keys()
    areas = {entry.area for entry in catalogue.entries().values()} | set(words.areas().values())
    assert {*calls_in(tree, "case", "failure"), *compared_with(tree, "area")} <= areas
    assert {*calls_in(tree, "", "value"), *calls_in(tree, "sign", "version")} <= CAPTURES


@pytest.mark.parametrize("name", MARKS)
def test_each_mark_is_found_in_its_example_and_is_used(name):
    assert mark(name).values_in(MARKS[name]["example"])
    readers = (*SOURCES, *Path(details.__file__).parent.glob("*.py"))
    assert any(f'"{name}"' in path.read_text(encoding="utf-8") for path in readers)


def test_an_undeclared_name_is_an_error():
    (sign,) = diagnosed("KeyError: 'x'").focus.signs
    assert sign.value("type") == "KeyError"
    with pytest.raises(UndeclaredName):
        sign.value("typo")
    with pytest.raises(UndeclaredName):
        sign.has("no-such-mark")


def test_each_cause_has_one_module_and_one_test_file_of_its_name():
    names = {cause.replace("-", "_") for cause in CAUSES}
    assert {path.stem for path in (DIAGNOSIS / "rules").glob("[!_]*.py")} == names
    assert {path.stem.removeprefix("test_") for path in (Path(__file__).parent / "rules").glob("test_*.py")} == names
    assert all(cause.find.__module__.endswith(cause.id.replace("-", "_")) for cause in CAUSES.values())


def test_a_cause_absorbs_only_later_ones():
    order = list(CAUSES)
    assert not [
        (c.id, other) for c in CAUSES.values() for other in c.absorbs if order.index(other) <= order.index(c.id)
    ]
