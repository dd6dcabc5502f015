import re
from pathlib import Path

import pytest

from tests.backtest.past import run


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for name in (".git", ".github", "src"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path / ".github/envtriage.yml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_valid_settings_are_found_from_anywhere_in_the_checkout(settings, encoding):
    settings.write_text("mode: labels\r\n", encoding=encoding)
    result = run("config", "check")
    assert (result.exit_code, result.stdout) == (0, "../.github/envtriage.yml is valid. The mode is labels.\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("labels: {mismach: x}", "labels.mismach: unknown key (did you mean mismatch?)"),
        ("known-bad: [{id: x, message: y, versions: {torch: new}}]", "known-bad[0].versions.torch: write a version"),
        ("mode: comment\n  x: [", "line 2"),
    ],
)
def test_the_key_at_fault_is_named(settings, text, message):
    Path("other.yml").write_text(text)
    result = run("config", "check", "other.yml")
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: other.yml: {message}")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("known-bad: [{id: a, message: b, versions: {tourch: '<2'}}]", "known-bad[0].versions: .*did you mean torch"),
        ("supported: [{id: a, message: b, versions: {cudn: '>9'}}]", "supported[0].versions: .*did you mean cudnn"),
        ("replies: [{id: a, title: b, message: c, absent: flash-atn}]", "replies[0].absent: .*did you mean flash-attn"),
        ("known-bad: [{id: a, message: b, versions: {qqq: '<2'}}]", "known-bad[0].versions: .* know `qqq`. Only"),
        ("supported: [{id: a, message: b, versions: {nvidia-driver: '>9'}}]", "supported.*did you mean driver"),
        ("known-bad: [{id: a, message: b, versions: {troch: '<2'}}]", "known-bad[0].versions: .*did you mean torch"),
        ("project: {package: vlllm}", "project.package: .*did you mean vllm"),
        ("bug-reports: {labels: defect}", "bug-reports: no report is asked for"),
    ],
)
def test_a_likely_slip_is_a_warning(settings, text, warning):
    settings.write_text(text)
    result = run("config", "check")
    assert result.exit_code == 0
    assert re.match("Warning: " + warning.replace("[", r"\["), result.stderr)


def test_other_spellings_and_the_projects_own_package_are_known(settings):
    names = ("PyTorch", "flashinfer", "cudnn-frontend", "flash_attn", "nvidia-nccl-cu14", "driver", "acme")
    versions = ", ".join(f"{name}: '<2'" for name in names)
    settings.write_text(f"project: {{package: acme}}\nknown-bad: [{{id: a, message: b, versions: {{{versions}}}}}]")
    assert run("config", "check").stderr == ""


def warnings_on(settings, name, *arguments):
    settings.write_text(f"known-bad: [{{id: a, message: b, versions: {{{name}: '<2'}}}}]")
    return run("config", "check", *arguments).stderr


def test_the_projects_packages_are_known_and_a_slip_in_one_is_noticed(settings):
    assert "does not know `nicegui`" in warnings_on(settings, "nicegui")
    (settings.parents[1] / "requirements-demo.txt").write_text("NiceGUI==2.0")
    assert warnings_on(settings, "nicegui") == ""
    assert "did you mean nicegui?" in warnings_on(settings, "nciegui")


def test_settings_outside_a_github_folder_go_by_the_working_folders_project(settings):
    Path("requirements.txt").write_text("nicegui")
    assert "does not know `nicegui`" in warnings_on(settings, "nicegui")
    draft = settings.parents[1] / "draft.yml"
    assert warnings_on(draft, "nicegui", draft) == ""


@pytest.mark.parametrize("name", ["nicegui", "python-dotenv", "transformer-lens", "tensorflow-io", "torchinfo", "pil"])
def test_another_package_is_not_taken_for_a_slip(settings, name):
    assert f"does not know `{name}`. Only" in warnings_on(settings, name)


@pytest.mark.parametrize("text", ["model-card: x", "disabled-causes: [driver-crashed]", "disabled-causes: [too-old]"])
def test_no_far_fetched_key_or_cause_is_offered(settings, text):
    settings.write_text(text)
    result = run("config", "check")
    assert (result.exit_code, "did you mean" in result.stderr) == (1, False)


def test_no_file_is_fine_unless_it_was_named(settings):
    result = run("config", "check")
    assert (result.exit_code, result.stdout) == (0, "There is no .github/envtriage.yml, so the defaults apply.\n")
    assert run("config", "check", settings).exit_code == 2


def test_the_other_ending_would_be_ignored_by_the_bot(settings):
    settings.with_suffix(".yaml").write_text("mode: dry-run")
    result = run("config", "check")
    assert result.exit_code == 1
    assert "Rename it to .github/envtriage.yml" in result.stderr


def test_a_package_whose_wheels_the_bot_reads_is_known_without_a_project(settings):
    assert warnings_on(settings, "gradio") == ""
