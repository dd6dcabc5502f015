"""No file can make the reader fail, or take long."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet

from envtriage.project_files.limits import LARGEST_FILE, LONGEST_ENTRY, MOST_ENTRIES, MOST_FILES
from tests.support.projects import lines_of, project_of


def test_side_files_do_not_use_up_the_limit_on_files():
    files = {f"requirements-{number:02}.txt": f"side{number}" for number in range(2 * MOST_FILES)}
    project = project_of({**files, "requirements.txt": "-r z/base.txt", "z/base.txt": "torch"})
    assert (lines_of(project), len(project.declared)) == (["torch"], MOST_FILES - 1)


def test_a_file_over_the_limit_is_passed_over():
    text = "torch\n".ljust(LARGEST_FILE, "#")
    assert [lines_of(project_of({"requirements.txt": one})) for one in (text, f"{text}#")] == [["torch"], []]


def test_entries_are_limited_in_number_and_length():
    lines = ["a" * (LONGEST_ENTRY + 1), *(f"lib{number}" for number in range(MOST_ENTRIES))]
    assert lines_of(project_of({"requirements.txt": "\n".join(lines)})) == lines[1:-1]


def filled(start, piece, end=""):
    return start + piece * ((LARGEST_FILE - len(start) - len(end)) // len(piece)) + end


DOUBLING = "a0 = ['jax']\n" + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60))
COSTLY = {
    "spaces": ("requirements.txt", filled("a", " ", "b")),
    "continuations": ("requirements.txt", filled("", "a\\\n")),
    "open quotes": ("requirements.txt", filled("", " -r '\"")),
    "nested markers": ("requirements.txt", filled("", "a;" + "(" * 990 + "\n")),
    "an endless dotted key": ("pyproject.toml", filled("", "a.", "a = 1")),
    "the same in quotes": ("pyproject.toml", filled("", '"\\"".', "a = 1")),
    "nested arrays": ("pyproject.toml", filled("a = ", "[")),
    "a long name with many entries": ("pyproject.toml", filled(f"tool.poetry.dependencies.{'a-' * 50_000}a = [", "{optional=true},", "]")),
    "spaces in an option": ("setup.cfg", filled("[options]\na", " ", "b")),
    "bad options": ("setup.cfg", filled("[options]\n", "a\n")),
    "a list that doubles": ("setup.py", f"{DOUBLING}setup(install_requires=a60)"),
    "a long text used often": ("setup.py", filled(f"a = '{'x' * 100_000}'\nsetup(install_requires=[", "a,", "])")),
    "a long sum": ("setup.py", filled("setup(install_requires=", "[]+", "[])")),
    "nested signs": ("setup.py", filled("", "-", "1")),
    "nested brackets": ("environment.yml", filled("dependencies: [", "[" * 300 + "]" * 300 + ",", "]")),
    "nested lists": ("environment.yml", filled("", "- ")),
    "an alias used often": ("environment.yml", filled(f"a: &a [{'x, ' * 20_000}]\ndependencies:\n", "- pip: *a\n")),
}  # fmt: skip


@pytest.mark.parametrize(("name", "text"), COSTLY.values(), ids=COSTLY)
def test_a_costly_file_is_read_in_a_moment(name, text):
    started = time.process_time()
    project_of({name: text.encode()})
    assert time.process_time() - started < 3


PIECES = st.sampled_from(
    [
        *" \n\\#;,=<>~^*|@[]()'\"/:.-\0",
        "torch",
        "1.2",
        "python",
        "-r ",
        "-e ",
        "-i ",
        "egg=",
        ".whl",
        "://",
        "os_name=='nt'",
    ]
)
FRAMES = {
    "requirements.txt": "torch{}",
    "pyproject.toml": "[tool.poetry.dependencies]\npython = '''{0}'''\na = '''{0}'''\nb.python = '''{0}'''",
    "setup.cfg": "[options]\ninstall_requires =\n torch{}",
    "setup.py": "setup(extras_require={{'''{0}''': '''torch{0}'''}})",
    "environment.yml": "dependencies:\n- torch{0}\n- python{0}",
}


@pytest.mark.parametrize("name", FRAMES)
@given(text=st.lists(PIECES, max_size=8).map("".join))
def test_whatever_is_read_has_a_valid_specifier_and_marker(name, text):
    project = project_of({name: FRAMES[name].format(text).encode()})
    assert str(SpecifierSet(project.pythons)) == project.pythons
    for one in project.declared:
        assert str(SpecifierSet(one.specifier)) == one.specifier
        assert not one.marker or Marker(one.marker)
