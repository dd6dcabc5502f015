import pytest

from envtriage.diagnosis.case.project import CONSTRAINTS
from tests.support.projects import lines_of, project_of


def read(text):
    return project_of({"pyproject.toml": text})


def test_the_standard_tables_and_uvs():
    project = read("""
        [project]
        name = "Voice_Lab"
        requires-python = ">= 3.10, < 3.13"
        dependencies = ["torch>=2.4", "not a requirement", "triton; sys_platform == 'linux'"]

        [project.optional-dependencies]
        ui = ["gradio>=4,<5"]
        all = ["voice-lab[ui]"]

        [dependency-groups]
        test = ["pytest"]
        dev = [{ include-group = "test" }, "ruff"]

        [tool.uv]
        constraint-dependencies = ["numpy<2"]
        dev-dependencies = ["mypy"]

        [tool.uv.sources]
        Torch = [{ index = "pytorch", marker = "sys_platform == 'linux'" }]

        [[tool.uv.index]]
        name = "pytorch"
        url = "https://download.pytorch.org/whl/cu124"
        explicit = true
    """)
    assert (project.name, project.pythons, project.sourced) == ("voice-lab", "<3.13,>=3.10", {"torch"})
    assert {group: lines_of(project, group) for group in {one.group for one in project.declared}} == {
        "": ["torch>=2.4", 'triton; sys_platform == "linux"'],
        "ui": ["gradio<5,>=4"],
        "test": ["pytest"],
        "dev": ["ruff", "mypy"],
        CONSTRAINTS: ["numpy<2"],
    }
    assert not project.has_own_index


@pytest.mark.parametrize(
    "table",
    ["[[tool.uv.index]]\nurl = {}", "[tool.uv]\nextra-index-url = [{}]", "[tool.uv.pip]\nindex-url = {}", "[[tool.poetry.source]]\nurl = {}", "[[tool.pdm.source]]\nurl = {}"],
    ids=["uv's index", "uv's older key", "uv pip", "Poetry", "PDM"],
)  # fmt: skip
def test_a_private_index(table):
    assert read(table.format('"https://packages.acme.example/simple"')).has_own_index


def test_setuptools_can_take_the_lists_from_files():
    project = project_of(
        {
            "pyproject.toml": """
                [tool.setuptools.dynamic]
                dependencies = { file = ["deps/core.in"] }
                optional-dependencies.ui = { file = "deps/ui.in" }
            """,
            "deps/core.in": "torch",
            "deps/ui.in": "gradio",
        }
    )
    assert (lines_of(project), lines_of(project, "deps/ui.in")) == (["torch"], ["gradio"])


@pytest.mark.parametrize(
    "text",
    [
        "[project\nname = 1",
        "project = 3\ntool = []",
        "[project]\nname = 3\nrequires-python = 'new'\ndependencies = [3, {}]",
    ],
    ids=["no TOML", "no tables", "wrong values"],
)
def test_a_broken_file_costs_no_other(text):
    project = project_of({"pyproject.toml": text, "requirements.txt": "torch"})
    assert (lines_of(project), project.name, project.pythons) == (["torch"], None, "")


POETRY = {
    '"^1.2.3"': ["lib<2,>=1.2.3"],
    '"^0.2.3"': ["lib<0.3,>=0.2.3"],
    '"^0.0.3"': ["lib<0.0.4,>=0.0.3"],
    '"^0.0"': ["lib<0.1,>=0.0"],
    '"^2.1.0+cu118"': ["lib<3,>=2.1.0"],
    '"~1.2.3"': ["lib<1.3,>=1.2.3"],
    '"~1"': ["lib<2,>=1"],
    '"~=1.2"': ["lib~=1.2"],
    '"2.1.0+cu118"': ["lib==2.1.0+cu118"],
    '"1.2.*"': ["lib==1.2.*"],
    '"*"': ["lib"],
    '">= 1.2 < 1.5"': ["lib<1.5,>=1.2"],
    '"^1.2, !=1.4.0"': ["lib!=1.4.0,<2,>=1.2"],
    '"^1.2 || ^2"': ["lib"],
    '"^latest"': [],
    '{ version = "^1", extras = ["torch"], platform = "linux" }': ['lib[torch]<2,>=1; sys_platform == "linux"'],
    '{ version = "1", python = "new" }': [],
    '{ python = "3.8 || >=3.11.2", markers = "os_name == \'nt\'" }': ['lib; os_name == "nt" and (python_version == "3.8" or python_full_version >= "3.11.2")'],
    '[{ version = "<2", python = "<3.9" }, { version = ">=2", python = "^3.9" }]': ['lib<2; python_version < "3.9"', 'lib>=2; python_version < "4" and python_version >= "3.9"'],
}  # fmt: skip


@pytest.mark.parametrize(("constraint", "meaning"), POETRY.items(), ids=POETRY)
def test_a_constraint_of_poetrys(constraint, meaning):
    assert lines_of(read(f"[tool.poetry.dependencies]\nlib = {constraint}")) == meaning


def test_poetrys_groups_extras_and_sources():
    project = read("""
        [tool.poetry]
        name = "upscaler"
        extras = { ui = ["Gradio"] }

        [tool.poetry.dependencies]
        python = "~3.10"
        torch = { version = "2.1.0", source = "pytorch" }
        numpy = { version = "<2", source = "PyPI" }
        basicsr = { git = "https://git.example/xpixel/basicsr.git" }
        gradio = { version = "^3.50", optional = true }
        onnx = { version = "*", optional = true }

        [tool.poetry.dev-dependencies]
        black = "*"

        [tool.poetry.group.docs.dependencies]
        mkdocs = "*"
    """)
    assert (project.name, project.pythons, project.sourced) == ("upscaler", "<3.11,>=3.10", {"torch", "basicsr"})
    assert lines_of(project) == ["torch==2.1.0", "numpy<2", "basicsr"]
    groups = {one.package: one.group for one in project.declared if one.group}
    assert groups == {"gradio": "ui", "onnx": "optional", "black": "dev", "mkdocs": "docs"}


def test_beside_the_standard_list_poetrys_only_gives_sources():
    project = read("""
        [project]
        dependencies = ["numpy"]
        optional-dependencies = { gpu = ["torch"] }

        [tool.poetry.dependencies]
        torch = { source = "pytorch" }
    """)
    assert (lines_of(project), project.sourced) == (["numpy"], {"torch"})
