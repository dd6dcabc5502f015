"""What earlier releases offered and stored still works. Each folder here was written by record.py with that release."""

import json

import pytest

from envtriage.triage.thread.marker import read_marker
from tests.released import record

RELEASES = sorted(path.parent for path in record.HERE.glob("*/surface.json"))
SETTINGS = [
    pytest.param(name, meaning, id=f"{folder.name}-{name}")
    for folder in RELEASES
    for name, meaning in json.loads((folder / "settings.json").read_bytes()).items()
]
VERDICTS = [
    pytest.param(verdict, id=f"{folder.name}-{verdict['input']}")
    for folder in RELEASES
    for verdict in map(json.loads, (folder / "verdicts.jsonl").read_bytes().splitlines())
]


def lost(released, today, place=""):
    """The parts of a released value that today's lacks or has changed. Additions are free."""
    if isinstance(released, dict) and isinstance(today, dict):
        gone = [f"{place}.{key}" for key in released if key not in today]
        kept = [key for key in released if key in today]
        return gone + [one for key in kept for one in lost(released[key], today[key], f"{place}.{key}")]
    if isinstance(released, list) and isinstance(today, list):
        return [f"{place}: {item}" for item in released if all(lost(item, other) for other in today)]
    return [] if released == today else [f"{place}: {released!r} is now {today!r}"]


def types_of(value):
    if isinstance(value, dict):
        return {key: types_of(item) for key, item in value.items()}
    return type(value).__name__


def test_a_loss_is_noticed_and_an_addition_is_not():
    released = {"flags": ["--json"], "default": 1, "name": None}
    assert lost(released, {**released, "flags": ["--fix", "--json"], "new": 2}) == []
    assert lost(released, {"flags": [], "default": 2}) == [".name", ".flags: --json", ".default: 1 is now 2"]


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_names_flags_routes_and_causes_remain(folder):
    assert lost(json.loads((folder / "surface.json").read_bytes()), record.surface()) == []


@pytest.mark.parametrize(("name", "meaning"), SETTINGS)
def test_settings_keep_their_meaning(name, meaning):
    today = record.settings(record.HERE / "settings" / name)
    assert today["labels"] == meaning["labels"]
    assert lost(meaning["values"], today["values"]) == []


@pytest.mark.parametrize("released", VERDICTS)
def test_a_verdict_keeps_its_keys_facts_and_lead(released):
    today = record.verdict(released["input"])
    assert lost(types_of(released), types_of(today)) == []
    assert lost(released["reports"], today["reports"]) == []
    assert (today["schema"], today["labels"]) == (released["schema"], released["labels"])
    for then, now in zip(released["findings"][:1], today["findings"][:1], strict=True):
        assert lost(types_of(then), types_of(now)) == []
        assert (now["cause"], now["confidence"]) == (then["cause"], then["confidence"])
        assert lost(types_of(then["evidence"][0]), types_of(now["evidence"][0])) == []


@pytest.mark.parametrize("kind", ["diagnosis", "request", "resolved", "clean"])
@pytest.mark.parametrize(("rest", "recheck"), [("", 0), (" recheck=3141592653", 3141592653)])
def test_first_markers_are_read(kind, rest, recheck):
    marker = read_marker(f"<!-- envtriage:v1 {kind}{rest} -->\nAny text.")
    assert (marker.kind.value, marker.recheck) == (kind, recheck)
