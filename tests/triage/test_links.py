import json

import pytest
from click.testing import CliRunner

from envtriage.cli import main
from envtriage.project import installed_from
from envtriage.triage.links import Links
from envtriage.triage.verdict import judge
from tests.support.runner import ROOT

RAW = "https://raw.githubusercontent.com/fork/envtriage"
SOURCE = "bot/envtriage/assets/collect_env.py"


@pytest.mark.parametrize(
    ("ref", "url"),
    [
        ("v1.2.3", f"{RAW}/v1.2.3/{SOURCE}"),
        ("v1", f"{RAW}/v1/{SOURCE}"),
        ("0a" * 20, f"{RAW}/{'0a' * 20}/{SOURCE}"),
        ("fix/$(odd)", f"{RAW}/fix/%24%28odd%29/{SOURCE}"),
    ],
)
def test_the_collector_comes_from_where_the_action_did(ref, url):
    assert Links("fork/envtriage", ref).collector_url == url
    assert (ROOT / SOURCE).exists()


@pytest.mark.parametrize(
    ("platform", "curl", "python"),
    [
        ("linux", "curl", "python3"),
        (None, "curl", "python3"),
        ("macos", "curl", "python3"),
        ("windows", "curl.exe", "python"),
    ],
)
def test_commands_suit_the_platform(platform, curl, python):
    url = "https://app.example/collect_env.py"
    assert Links(collector=url).collector_commands(platform) == (
        f"{curl} -fsSL -o envtriage_collect_env.py {url}",
        f"{python} envtriage_collect_env.py",
    )


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts first on the path what an installer records of a copy from that URL."""

    def install(url, **more):
        (folder := tmp_path / "envtriage-1.0.0.dist-info").mkdir()
        record = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "0a" * 20}, **more}
        (folder / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.syspath_prepend(tmp_path)
        installed_from.cache_clear()

    yield install
    installed_from.cache_clear()


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/fork/envtriage",
        "https://me:pw@github.com/fork/envtriage.git",
        "ssh://git@github.com:22/fork/envtriage.git",
    ],
)
def test_the_git_url_of_the_install_is_an_address(install, url):
    install(url)
    assert Links().collector_url == f"{RAW}/{'0a' * 20}/{SOURCE}"


@pytest.mark.parametrize(
    ("url", "more"),
    [
        ("file:///fork/envtriage", {}),
        ("http://git.example/fork/envtriage", {}),
        ("https://github.com/fork/tools", {"subdirectory": "envtriage"}),
        ("https://files.example/wheels/envtriage.whl", {"vcs_info": {}}),
    ],
)
def test_any_other_install_is_none(install, url, more):
    install(url, **more)
    assert Links().collector_url is Links().manual("action.md") is None


def raised_in(package, function, error):
    frames = (("app.py", "<module>"), (f"/v/lib/python3.11/site-packages/{package}/__init__.py", function))
    lines = "".join(f'  File "{path}", line 1, in {name}\n    x()\n' for path, name in frames)
    return f"Traceback (most recent call last):\n{lines}{error}"


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        (raised_in("torch", "init", "RuntimeError: No CUDA GPUs are available"), "-m torch.utils.collect_env"),
        (
            raised_in("torch", "<module>", "ImportError: libcudnn.so.9: cannot open shared object file"),
            "-m pip list\nnvidia-smi",
        ),
        (
            raised_in("tensorflow", "run", "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"),
            "-m pip list\nnvidia-smi",
        ),
    ],
    ids=["torch works", "torch does not import", "another framework"],
)
def test_with_no_address_the_collector_is_one_that_the_reporter_can_run(text, commands):
    assert f"```sh\npython3 {commands}\n```" in judge(text).comment


def test_init_names_the_copy_that_it_was_installed_from(install, tmp_path):
    install("https://github.com/fork/envtriage", vcs_info={"vcs": "git", "requested_revision": "v1", "commit_id": "0a"})
    assert "placeholder" not in CliRunner().invoke(main, ["init", str(tmp_path)]).output
    assert "uses: fork/envtriage@v1 " in (tmp_path / ".github/workflows/envtriage.yml").read_text()


def test_with_no_address_init_writes_a_placeholder_and_no_link(tmp_path):
    assert "a placeholder that cannot resolve" in CliRunner().invoke(main, ["init", str(tmp_path)]).output
    written = "".join(path.read_text() for path in tmp_path.rglob("*.yml"))
    assert ("uses: your-account.invalid/" in written, "github.com" in written) == (True, False)
