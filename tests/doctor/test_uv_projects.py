"""Fixes in a uv project, with the real uv: they change what they show, and nothing that the project declares."""

import subprocess

import pytest

from tests.support.advice import fix_for
from tests.support.reports import pip_list

FIX = ("--fix", "--yes", "--run", "uv", "run", "app.py")
ISSUE = (
    "```\n$ uv run app.py\nImportError: A module that was compiled using NumPy 1.x cannot be run in NumPy 2.2.6\n```\n"
    + pip_list(numpy="2.2.6", onnxruntime="1.17.3")
)
NEEDS_THE_GPU_BUILD = """
import onnxruntime
if not hasattr(onnxruntime, "InferenceSession"):
    raise ValueError("Specified provider 'CUDAExecutionProvider' is not in available provider names.")
"""


@pytest.fixture
def owner():
    return "uv-project"


def project_with(patient, *requirements):
    patient.shell(f"uv add {' '.join(map(repr, requirements))} && uv pip install handbuilt")
    (patient.folder / "app.py").write_text("import onnxruntime")
    return {name: (patient.folder / name).read_text() for name in ("pyproject.toml", "uv.lock")}


def is_as(patient, files):
    return all((patient.folder / name).read_text() == text for name, text in files.items())


def test_a_locked_package_moves_as_shown_and_stays_moved_and_the_undo_restores_the_lock(patient):
    files = project_with(patient, "onnxruntime==1.17.3")
    others = [name for name in patient.installed("") if not name.startswith("numpy")]
    result = patient.doctor(*FIX)
    assert result.exit_code == 0, result.stdout
    assert all(line in result.stdout for line in ("Update numpy v2.2.6 -> v1.26.4", "+ numpy==1.26.4"))
    patient.shell("uv run app.py")
    assert patient.installed("") == sorted([*others, "numpy-1.26.4"])
    assert is_as(patient, {"pyproject.toml": files["pyproject.toml"]})
    patient.undo(result.stdout)
    assert (is_as(patient, files), patient.installed("numpy")) == (True, ["numpy-2.2.6"])


def test_doctor_neither_rewrites_nor_breaks_a_declared_requirement(patient):
    files = project_with(patient, "onnxruntime==1.17.3", "numpy>=2")
    result = patient.doctor(*FIX)
    assert (result.exit_code, is_as(patient, files), patient.installed("numpy")) == (1, True, ["numpy-2.2.6"])
    assert "numpy==1" not in result.stdout


@pytest.mark.parametrize(("declared", "numpy"), [("numpy>=2", "numpy-2.2.6"), ("numpy>=1.20", "numpy-1.26.4")])
@pytest.mark.parametrize("group", [(), ("--dev",), ("--optional", "gpu")], ids=["required", "in a group", "optional"])
def test_posted_commands_keep_to_a_requirement_that_the_bot_cannot_see(patient, declared, numpy, group):
    patient.shell("uv add onnxruntime==1.17.3")
    files = project_with(patient, *group, declared)
    commands = fix_for(ISSUE).commands
    assert any("numpy" in line for line in commands)
    # As they are pasted: a line that fails does not stop the next.
    subprocess.run(["sh", "-c", "\n".join(commands)], cwd=patient.folder, env=patient.variables, capture_output=True)
    assert (patient.installed("numpy"), patient.installed("handbuilt")) == ([numpy], ["handbuilt-1.0"])
    assert is_as(patient, {"pyproject.toml": files["pyproject.toml"]})


@pytest.mark.parametrize("is_declared", [False, True], ids=["installed by hand", "declared"])
def test_a_rival_goes_alone_and_only_if_the_project_does_not_ask_for_it(patient, is_declared):
    patient.shell("uv add onnxruntime-gpu numpy==1.26.4" + " onnxruntime==1.17.3" * is_declared)
    patient.install("handbuilt", "--reinstall", "onnxruntime==1.17.3")
    project = (patient.folder / "pyproject.toml").read_text()
    (patient.folder / "app.py").write_text(NEEDS_THE_GPU_BUILD)
    result = patient.doctor(*FIX)
    assert ("Suspected cause: duplicate-install" in result.stdout, result.exit_code) == (True, is_declared)
    assert (bool(patient.installed("onnxruntime-")), patient.installed("handbuilt")) == (is_declared, ["handbuilt-1.0"])
    assert is_as(patient, {"pyproject.toml": project})


def test_a_package_with_a_source_of_its_own_is_not_fetched_from_the_default_index(patient):
    patient.shell("uv add onnxruntime-gpu numpy==1.26.4")
    patient.install("handbuilt", "--reinstall", "onnxruntime==1.17.3")
    with (patient.folder / "pyproject.toml").open("a") as project:
        project.write('[tool.uv.sources]\nonnxruntime-gpu = { index = "vendor" }\n')
    (patient.folder / "app.py").write_text(NEEDS_THE_GPU_BUILD)
    before = patient.installed("")
    result = patient.doctor("--fix", "--yes", "--run", "python", "app.py")
    assert (result.exit_code, patient.installed("")) == (1, before)
    assert "--reinstall-package" in result.stdout
