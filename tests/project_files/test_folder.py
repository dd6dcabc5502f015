import os

import pytest

from envtriage.diagnosis.case.project import Project
from envtriage.project_files import read_folder
from tests.support.projects import lines_of, project_of

LOCK = 'version = 1\n\n[[package]]\nname = "numpy"\nversion = "2.2.6"\n\n[[package]]\nname = "ml-dtypes"\n'


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def test_a_folder_reads_as_its_listing_does(tmp_path):
    files = {
        "requirements.txt": "-r third-party/a/b/c/needs.txt",
        "third-party/a/b/c/needs.txt": "torch",
        "requirements/docs.txt": "sphinx",
        ".python-version": "3.10",
        "ldm/models/unet.py": "",
        "src/acme/ops/fused.py": "",
    }
    project = read_folder(write(tmp_path, files))
    assert project == project_of(files)
    assert (len(project.declared), project.modules) == (2, {"ldm", "acme"})


@pytest.mark.parametrize(
    ("text", "locked"), [(LOCK, {"numpy", "ml-dtypes"}), ("<<<<<<<", None)], ids=["whole", "broken"]
)
def test_the_lock_file(tmp_path, text, locked):
    assert read_folder(write(tmp_path, {"uv.lock": text})).locked == locked


def test_links_are_followed_only_within_the_project(tmp_path):
    write(tmp_path, {"outside/base.txt": "jax", "project/deps/real.txt": "torch\n-r shared/base.txt\n-r loop.txt"})
    (tmp_path / "project/requirements.txt").symlink_to("deps/real.txt")
    (tmp_path / "project/shared").symlink_to("../outside")
    (tmp_path / "project/loop.txt").symlink_to("loop.txt")
    (tmp_path / "shortcut").symlink_to("project")
    assert lines_of(read_folder(tmp_path / "shortcut")) == ["torch"]


def test_what_is_no_ordinary_file_is_passed_over(tmp_path):
    os.mkfifo(tmp_path / "requirements.txt")
    (tmp_path / "pyproject.toml").mkdir()
    assert read_folder(tmp_path) == read_folder(tmp_path / "absent") == Project()
