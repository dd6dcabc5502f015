"""Projects for the tests, and an issue whose advice shows whether the project was read."""

from textwrap import dedent

from envtriage.project_files import read_project
from tests.support.reports import pip_list

NUMPY_IN_UV = (
    "```\n$ uv run app.py\nImportError: A module that was compiled using NumPy 1.x cannot be run in NumPy 2.2.6\n```\n"
    + pip_list(numpy="2.2.6", onnxruntime="1.17.3", acme="1.4.0")
)
OWN_NUMPY = """
[project]
name = "acme"
dependencies = ["numpy", "onnxruntime"]

[tool.uv.sources]
numpy = { git = "https://git.example/acme/numpy" }
onnxruntime = { git = "https://git.example/acme/onnxruntime" }
"""
KNOWS_THE_PROJECT = "pyproject.toml names a source for"
"""In the advice on NUMPY_IN_UV, where pyproject.toml is OWN_NUMPY."""


def project_of(files):
    """The project whose files, by path, hold these texts or bytes."""
    data = {path: text if isinstance(text, bytes) else dedent(text).encode() for path, text in files.items()}
    return read_project(data, data.get)


def lines_of(project, group=""):
    """The requirements of one group, as a requirements file would give them."""
    return [
        one.package
        + f"[{','.join(one.extras)}]" * bool(one.extras)
        + one.specifier
        + f"; {one.marker}" * bool(one.marker)
        for one in project.declared
        if one.group == group
    ]
