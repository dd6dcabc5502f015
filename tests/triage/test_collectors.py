import pytest

from envtriage.triage.comment.collectors import collector_for
from envtriage.triage.links import Links
from envtriage.triage.verdict import judge
from tests.support.issue_texts import FAILURE_ALONE

EMBEDDED = r".\python_embeded\python.exe -s"
PORTABLE = f"{FAILURE_ALONE}\n\nIt starts from E:\\art\\python_embeded."
UV_PROJECT = f"{FAILURE_ALONE}\n\nI set it up with `uv sync`."
URL = "https://example.com/collect_env.py"


def request(text, links=None):
    verdict = judge(text)
    return collector_for(verdict.diagnosis, verdict.config, links or verdict.links).fix


@pytest.mark.parametrize(
    ("text", "python", "pip_list"),
    [(PORTABLE, EMBEDDED, f"{EMBEDDED} -m pip list"), (UV_PROJECT, "uv run python", "uv pip list")],
    ids=["portable", "uv"],
)
def test_the_report_is_made_with_the_python_that_a_fix_uses(text, python, pip_list):
    assert request(text).commands == (f"{python} -m torch.utils.collect_env",)
    assert request(text).text == f"Without PyTorch, post the output of `{pip_list}` and `nvidia-smi`."
    assert request(text, Links(collector=URL)).commands[1] == f"{python} envtriage_collect_env.py"
    assert request(f"{text} I use tensorflow 2.15.").commands == (pip_list, "nvidia-smi")


def test_a_portable_python_means_windows():
    fix = request(PORTABLE, Links(collector=URL))
    assert (fix.shell, fix.commands[0].split()[0], fix.text) == ("powershell", "curl.exe", "")
