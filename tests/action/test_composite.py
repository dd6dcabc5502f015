"""action.yml's own script in bash, with the real install."""

import os
import re
import shutil
import sys
from importlib.metadata import distributions

import pytest

from tests.support.issue_texts import DRIVER_LABELS, FAILURE_ALONE, HEALTHY, OLD_DRIVER
from tests.support.runner import ACTION, ROOT, STEP, Runner


def packages():
    return sorted((found.name, found.version) for found in distributions())


def test_a_request_and_then_a_diagnosis(github, repo, tmp_path):
    fetched = tmp_path / "fetched action"
    for folder in ("bot", "parsers", "requirements"):
        shutil.copytree(ROOT / folder, fetched / folder, ignore=shutil.ignore_patterns("__pycache__"))
    runner = Runner(github.api_url, tmp_path, shell=True, action_path=fetched)
    runner.context |= {"github.action_repository": "fork/envtriage", "github.action_ref": "v1.2.3"}
    for module in ("click", "json", "pip", "sitecustomize"):
        (runner.workspace / f"{module}.py").write_text("raise SystemExit('the workspace was imported')")
    runner.env |= {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PYTHONPATH": str(runner.workspace),
        "PIP_USER": "1",
    }
    before = packages()

    github.repo("fork/envtriage")
    issue = repo.open(FAILURE_ALONE)
    forged = issue.comment("<!-- envtriage:v1 request -->", by="stranger")
    runner.look_at(issue)
    (request,) = issue.comments_by()
    assert "/fork/envtriage/raw/v1.2.3/bot/envtriage/assets/collect_env.py" in request.body
    assert packages() == before
    assert len(list(runner.workspace.iterdir())) == 4

    issue.comment(OLD_DRIVER)
    runner.env["PIP_NO_INDEX"] = "1"  # A later step of the job finds the install.
    repo.rename("acme/renamed")
    run = runner.look_at(issue, repository="acme/lib")
    (diagnosis,) = issue.comments_by()
    assert diagnosis.id != request.id
    assert (issue.labels, run.outputs["causes"]) == (DRIVER_LABELS, '["driver-too-old"]')
    assert forged.edited_at is None


def test_a_failed_install_says_so(github, repo, tmp_path):
    runner = Runner(github.api_url, tmp_path, shell=True, action_path=tmp_path)
    for name in ("bot", "requirements"):
        (tmp_path / name).mkdir()
    shutil.copy(ROOT / "bot/run_action.py", tmp_path / "bot")
    (tmp_path / "requirements/action.txt").write_text("click==8.2.0\n")
    runner.env["PIP_NO_INDEX"] = "1"
    assert "::error title=envtriage::pip could not install" in runner.look_at(repo.open(HEALTHY), status=1).log
    assert not list(tmp_path.glob("envtriage-*"))


def test_the_script_holds_no_expression_and_uses_no_other_action():
    assert "${{" not in STEP["run"]
    assert "uses" not in STEP


@pytest.mark.parametrize("section", ["inputs", "outputs"])
def test_the_manual_lists_every_input_and_output(section):
    text = (ROOT / "docs/action.md").read_text(encoding="utf-8").partition(f"## {section.title()}\n")[2]
    assert re.findall(r"^\| `([\w-]+)` \|", text.partition("\n## ")[0], re.MULTILINE) == list(ACTION[section])
