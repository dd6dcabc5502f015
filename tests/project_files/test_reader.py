"""Which files are read, and how they are joined."""

import pytest

from envtriage.diagnosis.case.project import CONSTRAINTS
from envtriage.project_files import read_project
from tests.support.projects import lines_of, project_of

PYPROJECT = "[project]\ndependencies = ['torch']"


def test_includes_are_needed_and_constraints_and_side_files_are_not():
    project = project_of(
        {
            "requirements.txt": "-r requirements/base.txt\n-c pins.txt\ntorch",
            "requirements/base.txt": "--requirement=../deps/audio.in\n-r ../requirements.txt\n-r gone.txt\nnumpy",
            "deps/audio.in": "librosa",
            "pins.txt": "numpy<2\nprotobuf<4",
            "requirements-dev.txt": "-r requirements.txt\n-c dev-pins.txt\npytest",
            "dev-pins.txt": "pytest<8",
            "requirements_gpu.txt": "xformers",
            "examples/requirements.txt": "gradio",
        }
    )
    assert [(one.package, one.file, one.group) for one in project.declared] == [
        ("torch", "requirements.txt", ""),
        ("numpy", "requirements/base.txt", ""),
        ("librosa", "deps/audio.in", ""),
        ("numpy", "pins.txt", CONSTRAINTS),
        ("protobuf", "pins.txt", CONSTRAINTS),
        ("pytest", "requirements-dev.txt", "requirements-dev.txt"),
        ("xformers", "requirements_gpu.txt", "requirements_gpu.txt"),
        ("pytest", "dev-pins.txt", "dev-pins.txt"),
    ]


MAIN = {
    "the only file": ({"requirements_gpu.txt": "jax"}, ["jax"]),
    "the only file beside a linter's settings": ({"requirements/gpu.txt": "jax", "pyproject.toml": "[tool.ruff]"}, ["jax"]),
    "not a side file beside a list of needs": ({"requirements-dev.txt": "pytest", "pyproject.toml": PYPROJECT}, ["torch"]),
    "neither of two side files": ({"requirements_cpu.txt": "jax", "requirements_gpu.txt": "cupy"}, []),
    "the base of a folder": ({"requirements/common.txt": "jax", "requirements/cuda.txt": "-r common.txt\ncupy"}, ["jax"]),
    "not a lone file of constraints": ({"requirements/constraints.txt": "jax<1"}, []),
    "not what is included as constraints": ({"requirements.txt": "-c requirements-pins.txt", "requirements-pins.txt": "jax<1"}, []),
    "the plain file in any case": ({"Requirements.txt": "jax", "requirements-dev.txt": "pytest"}, ["jax"]),
    "each list of needs": ({"requirements.txt": "jax", "pyproject.toml": PYPROJECT}, ["torch", "jax"]),
}  # fmt: skip


@pytest.mark.parametrize(("files", "needs"), MAIN.values(), ids=MAIN)
def test_what_is_main(files, needs):
    assert lines_of(project_of(files)) == needs


@pytest.mark.parametrize("path", ["../other/base.txt", "a/../../base.txt", "..\\base.txt", "/etc/base.txt", "C:\\base.txt", "https://files.example/base.txt"])  # fmt: skip
def test_nothing_outside_the_project_is_asked_for(path):
    asked = []
    read_project(["requirements.txt"], lambda name: asked.append(name) or f"-r {path}".encode())
    assert asked == ["requirements.txt"]


PYTHONS = {
    "3.9.16\n": "==3.9.*",
    "# for the demo\r\ncpython-3.12.3-linux-x86_64-gnu\r\n": "==3.12.*",
    "3.12\n3.10.4\n": "<3.13,>=3.10",
    "system": "",
    "miniconda3-3.19.0": "",
}


@pytest.mark.parametrize(("text", "pythons"), PYTHONS.items(), ids=list(map(repr, PYTHONS)))
def test_a_python_version_file(text, pythons):
    assert project_of({".python-version": text}).pythons == pythons


def test_the_stated_range_of_pythons_beats_the_one_that_the_authors_use():
    files = {".python-version": "3.11", "environment.yml": "dependencies: [python=3.10]"}
    assert project_of(files).pythons == "==3.10.*"
    assert project_of({**files, "pyproject.toml": "project.requires-python = '>=3.9'"}).pythons == ">=3.9"


def test_the_projects_own_modules():
    own = ["train.py", "ldm/models/unet.py", "datasets/__init__.py", "src/acme/__init__.py", "python/fast.py"]
    others = ["setup.py", "__main__.py", "run-me.py", "docs/index.md", "gradio/app.py", "third_party/a/b/c.py"]
    project = project_of({**dict.fromkeys(own + others, ""), "requirements.txt": "gradio\ndatasets"})
    assert project.modules == {"train", "ldm", "datasets", "src", "acme", "python", "fast"}
