import json
import re

import jsonschema
import pytest
import yaml

from envtriage.triage.config import Config, ConfigError, KnownBad, LabelNames, load_config
from tests.support.runner import ROOT

SCHEMA_FILE = ROOT / "docs/schemas/settings.schema.json"
MANUAL = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
RULE = "id: old, message: Upgrade., versions: {torch: '<2'}"


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "---\n", "\ufeffmode: comment\r\n", "labels:\n  # skip: x\nknown-bad:\n"]
)
def test_nothing_set_means_the_defaults(text):
    assert load_config(text) == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lables: {}", "lables: unknown key (did you mean labels?)"),
        ("min_confidence: likely", "min_confidence: unknown key (did you mean min-confidence?)"),
        ("skip:", "skip: unknown key"),
        ("1: 2", "[1]: "),
        ("min-confidence: note", "min-confidence: should be 'likely' or 'confirmed'"),
        ("ask-for-report: no", "ask-for-report: should be 'never', "),
        ("disabled-causes: driver-too-old", "disabled-causes: must be a list"),
        ("disabled-causes: [driver-old]", "disabled-causes: 'driver-old' is no cause (did you mean driver-too-old?)"),
        ("start-date: 2026-13-01", "start-date: "),
        ("start-date: 20260131", "start-date: write a day as 2026-01-31"),
        ("start-date: 01/02/2026", "start-date: write a day as 2026-01-31"),
        ("mode: labels\nmode: comment", "mode: set a second time on line 2"),
        ("labels:\n  mismatch: env: bad", "line 2 (mismatch: env: bad) is not valid YAML"),
        ("labels: {mismatch: ''}", "labels.mismatch: "),
        (f"labels: {{skip: {'x' * 51}}}", "labels.skip: "),
        (f"labels: {{cause: '{'x' * 30}{{cause}}'}}", "labels.cause: "),
        ("labels: {skip: 'ENV: Mismatch'}", "labels.skip: another label has that name"),
        ("labels: {needs-report: a, mismatch: a}", "labels.needs-report: another label has that name"),
        ("routing-labels: [cpu]", "routing-labels[0]: "),
        ("supported: [{id: a, message: b, versions: {torch: 2.4}}]", "supported[0].versions.torch: must be text"),
        (
            "supported: [{id: a, message: b, versions: {torch: '2.4'}}]",
            "supported[0].versions.torch: write a version range",
        ),
        (
            "supported: [{id: a, message: b, versions: {torch: ','}}]",
            "supported[0].versions.torch: write a version range",
        ),
        ("supported: [{id: a, versions: {torch: '>2'}}]", "supported[0].message: is required"),
        (f"known-bad: [{{{RULE}, gpu: H100}}]", "known-bad[0].gpu: write a generation"),
        (f"known-bad: [{{{RULE}, link: 'javascript:x'}}]", "known-bad[0].link: write an https:// address"),
        (f"known-bad: [{{{RULE}}}]\nsupported: [{{{RULE}}}]", "supported[0].id: 'old' is taken"),
        ("a: &a [1]\nb: [*a, *a]", "line 2: a value that starts with * needs quotes"),
        ("mode: !!bool x", "the file is not valid YAML"),
        ("- mode", "the file must hold `key: value` lines"),
        ("mode: !!python/name:os.getcwd", "line 1 "),
        ("mode: \0", "the file is not valid YAML"),
        ("[" * 600, "the file is not valid YAML"),
        ("#" * 100_001, "the file is over the limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_fault_is_named(text, message):
    with pytest.raises(ConfigError) as raised:
        load_config(text)
    assert str(raised.value).startswith(message)


def test_the_published_schema_is_the_models(request):
    """`pytest --snapshot-update` renews it."""
    text = json.dumps(Config.model_json_schema(), indent=2) + "\n"
    if request.config.getoption("--snapshot-update"):
        SCHEMA_FILE.write_text(text)
    assert SCHEMA_FILE.read_text() == text


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.partition(":")[0])
def test_the_manuals_examples_are_valid(example):
    load_config(example)
    jsonschema.validate(
        json.loads(json.dumps(yaml.safe_load(example), default=str)), json.loads(SCHEMA_FILE.read_text())
    )


def test_the_manual_has_every_key_and_its_default():
    def keys(model, prefix=""):
        return {prefix + field.alias: field for field in model.model_fields.values() if field.alias != "labels"}

    rows = dict(re.findall(r"^\| `([\w.-]+)` \| (.*?) \|", MANUAL, re.MULTILINE))
    settings = keys(Config) | keys(LabelNames, "labels.")
    assert rows.keys() >= settings.keys() | keys(KnownBad).keys()
    for key, field in settings.items():
        assert rows[key] == (f"`{field.default}`" if field.default else "none"), key
