"""The Action's cold start, beside installing and importing PyGithub, pydantic and packaging alone.

    python -m tests.benchmarks.cold_start [ROUNDS]

Both sides use the same pip options and pins, an empty pip cache and no bytecode, and take turns. The Action's side is
action.yml's whole step, which also reads a broken report from a loopback GitHub, comments and labels.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run_action import PIP, PIP_SETTINGS, REQUIREMENTS
from tests.support.fake_github import FakeGitHub
from tests.support.issue_texts import OLD_DRIVER
from tests.support.runner import ROOT, Runner

BEYOND_THE_FLOOR = ("click", "jinja2", "markupsafe", "pyyaml", "tomli")
IMPORTS = "import github, packaging.specifiers; from pydantic import BaseModel"


def floor(folder, env):
    pins = re.split(r"\n(?=\S)", REQUIREMENTS.read_text())
    (folder / "floor.txt").write_text("\n".join(pin for pin in pins if not pin.startswith(BEYOND_THE_FLOOR)))
    started = time.perf_counter()
    install = [sys.executable, *PIP.split(), "--target", "site", "-r", "floor.txt"]
    subprocess.run(install, cwd=folder, env=os.environ | env | PIP_SETTINGS, check=True, capture_output=True)
    script = f"import sys; sys.path.append('site'); {IMPORTS}"
    subprocess.run([sys.executable, "-I", "-S", "-B", "-c", script], cwd=folder, check=True)
    return time.perf_counter() - started


def action(folder, env):
    for name in ("bot", "parsers", "requirements"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    with FakeGitHub(validate=False) as github:
        issue = github.repo().open(OLD_DRIVER)
        runner = Runner(github.api_url, folder, shell=True, action_path=folder)
        runner.env |= env
        started = time.perf_counter()
        runner.look_at(issue)
        seconds = time.perf_counter() - started
    assert issue.comments
    return seconds


def main(rounds):
    env = {"PIP_NO_CACHE_DIR": "1", "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    times = {floor: [], action: []}
    for _ in range(rounds):
        for side, taken in times.items():
            with tempfile.TemporaryDirectory() as folder:
                taken.append(side(Path(folder), env))
    for side, taken in times.items():
        print(f"{side.__name__:6} median {statistics.median(taken):.2f} s, from {min(taken):.2f} to {max(taken):.2f}")
    print(f"ratio  {statistics.median(times[action]) / statistics.median(times[floor]):.2f} (target: 1.5 or less)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
