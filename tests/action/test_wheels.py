"""The Action with wheels from an index on loopback."""

from tests.support.drift import REMOVED_KEYWORD, publish_gradio
from tests.support.reports import pip_list


def test_the_job_summary_names_the_missing_bound(repo, runner, package_index):
    publish_gradio(package_index)
    issue = repo.open(REMOVED_KEYWORD)
    run = runner.run(repo.name, "workflow_dispatch", {}, issue="1")
    assert "pip install gradio==3.50.2" in issue.comments[0].body
    assert "`gradio<4.0` in the project" in run.summary


def test_an_index_that_is_away_retracts_nothing(repo, runner, package_index, monkeypatch, tmp_path):
    publish_gradio(package_index)
    issue = repo.open(REMOVED_KEYWORD)
    runner.run(repo.name, "workflow_dispatch", {}, issue="1")
    before = (issue.comments[0].body, list(issue.labels))
    package_index.status = 503
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another-runner"))
    issue.comment(REMOVED_KEYWORD + pip_list(gradio="4.19.0", numpy="2.1.0"))
    assert runner.run(repo.name, "workflow_dispatch", {}, issue="1").status == 0
    assert (issue.comments[0].body, list(issue.labels)) == before
