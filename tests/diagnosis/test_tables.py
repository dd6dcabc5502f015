import json
from pathlib import Path

import pytest

from envtriage.diagnosis.knowledge import hardware, releases, tables
from envtriage_parsers.versions import numbers
from scripts import write_causes
from tests.support.reports import SAMPLES, diagnosed, sample

TABLES = [path.stem for path in Path(tables.__file__).parent.glob("*.toml") if path.stem != "causes"]


@pytest.mark.parametrize("name", TABLES)
def test_every_table_has_a_source_and_ascending_versions(name):
    for title, table in tables.load(name).items():
        assert table["source"]
        versions = [numbers(key) for key, _ in tables.by_version(name, title)]
        assert versions == sorted(versions)


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("Quadro RTX 5000", (7, 5)),
        ("NVIDIA RTX A5000", (8, 6)),
        ("NVIDIA RTX 5000 Ada Generation", (8, 9)),
        ("NVIDIA RTX PRO 5000 Blackwell", (12, 0)),
        ("RTX 5000", None),
        ("NVIDIA A10", (8, 6)),
        ("NVIDIA A100-SXM4-80GB", (8, 0)),
        ("NVIDIA RTX A1000", (8, 6)),
        ("NVIDIA GeForce RTX 2050", (8, 6)),
        ("NVIDIA GeForce RTX 3050 A Laptop GPU", (8, 9)),
        ("GeForce GTX TITAN X", (5, 2)),
        ("TITAN X (Pascal)", (6, 1)),
        ("Tesla T4", (7, 5)),
        ("T4000", None),
        ("NVIDIA GeForce RTX 4060 ...", (8, 9)),
        ("NVIDIA A10...", None),
        ("rtx3090ti", (8, 6)),
    ],
)
def test_gpu_names(name, capability):
    assert hardware.capability_of(name) == capability


@pytest.mark.parametrize(
    ("targets", "gpu", "runs"),
    [
        ("sm_86", (8, 9), True),
        ("sm_86", (8, 0), False),
        ("sm_100", (12, 0), False),
        ("sm_120", (12, 1), True),
        ("compute_90", (12, 0), True),
        ("compute_90a", (10, 0), False),
        ("sm_100a", (10, 3), False),
        ("compute_100f", (10, 3), True),
        ("compute_100f", (12, 0), False),
    ],
)
def test_which_code_runs_where(targets, gpu, runs):
    assert hardware.runs_on(targets, gpu) is runs


@pytest.mark.parametrize(
    ("driver", "cuda"), [("537.42", "12.2"), ("565.57.01", "12.7"), ("621.10", "13.5"), ("640.10", None)]
)
def test_a_driver_beyond_the_table_is_unknown(driver, cuda):
    assert hardware.highest_cuda(driver) == cuda


@pytest.mark.parametrize(
    ("package", "release", "python", "wanted", "specifier"),
    [
        ("torchvision", "0.8.2", None, "torch", "==1.7.1"),
        ("torchvision", "0.20.1", None, "torch", "==2.5.1"),
        ("sglang", "0.4.5.post3", None, "sgl-kernel", "==0.0.9.post2"),
        ("tensorflow", "2.16.1", "3.12", "numpy", "<2.0.0,>=1.26.0"),
        ("tensorflow", "2.16.1", None, "numpy", None),
        ("torchvision", "99.0.0", None, "torch", None),
    ],
)
def test_pins_come_from_the_atlas_and_from_before_it(package, release, python, wanted, specifier):
    assert releases.pins(package, release, python).get(wanted) == specifier


def test_the_manual_is_what_explain_prints():
    assert write_causes.PAGE.read_text(encoding="utf-8") == write_causes.page(), "run `make docs`"


@pytest.mark.parametrize("row", json.loads((SAMPLES / "index.json").read_text()), ids=lambda row: row["file"])
def test_samples_lead_with_the_expected_cause(row):
    lead = [finding.cause for finding in diagnosed(sample(row["file"])).suspected[:1]]
    assert set(lead) <= set(row["expect"])
    assert bool(lead) == bool(row["expect"])
