import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from envtriage.project import REPOSITORY, __version__
from tests.support.runner import ROOT

TEMPLATE = ROOT / "bot/envtriage/templates/workflow.yml"
SCRIPTS = Path(sysconfig.get_path("scripts"))


def workflows_in(page):
    blocks = re.findall(r"^```ya?ml\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [block for block in blocks if re.search(r"^jobs:", block, re.MULTILINE)]


@pytest.fixture
def workflows(tmp_path):
    files = [TEMPLATE, *(ROOT / ".github/workflows").glob("*.yml")]
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for index, text in enumerate(workflows_in(page)):
            files.append(tmp_path / f"{page.stem}-{index}.yml")
            files[-1].write_text(text)
    return files


def passes(*command):
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint(workflows):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed; .ci/install-tools puts it in .tools/bin")
    passes("actionlint", *workflows)


def test_zizmor(workflows):
    passes(SCRIPTS / "zizmor", "--offline", "--strict-collection", "action.yml", *workflows)


def test_action_yml_fits_its_schema():
    passes(SCRIPTS / "check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml")


def test_the_workflow_to_copy_names_this_release():
    assert f"uses: {REPOSITORY}@v{__version__.partition('.')[0]} " in TEMPLATE.read_text()


def test_the_readme_shows_the_workflow_to_copy():
    assert workflows_in(ROOT / "README.md") == [TEMPLATE.read_text()]
