"""The App reads wheels beside its jobs, and keeps the answers in its database."""

from tests.app.replica import BROKEN, BROKEN_LABELS, QUICK, Replica
from tests.support.drift import REMOVED_KEYWORD, publish_gradio
from tests.support.fake_app import payload
from tests.support.waiting import eventually

SOON = QUICK | {
    "envtriage.app.retries._FIRST_LOOK": 0.3,
    "envtriage.app.retries._FIRST_WAIT_FOR_THE_INDEX": 0.5,
    "envtriage.app.lookups._REMEMBERED_SECONDS": 0.3,
}


def causes_on_the_page(replica):
    return [finding["cause"] for finding in replica.post("/api/check", REMOVED_KEYWORD).json()["findings"]]


def test_the_page_reads_only_what_a_job_has_cached(app, tmp_path, database_url, package_index):
    publish_gradio(package_index)
    issue = app.github.repo().open(REMOVED_KEYWORD)
    with Replica(tmp_path, app.github.api_url, constants=SOON, database_url=database_url) as replica:
        assert (causes_on_the_page(replica), package_index.requests) == ([], [])
        app.deliver(replica.port, payload(issue))
        eventually(lambda: issue.comments)
        package_index.requests.clear()
        assert (causes_on_the_page(replica), package_index.requests) == (["package-too-new"], [])
    assert "gradio==3.50.2" in issue.comments[0].body


def test_a_slow_index_holds_up_no_other_issue_not_even_in_its_lane(app, tmp_path, package_index):
    publish_gradio(package_index)
    package_index.is_open.clear()
    repo = app.github.repo()
    waiting, *_, same_lane = [repo.open(REMOVED_KEYWORD), *(repo.open(BROKEN) for _ in range(4))]
    with Replica(tmp_path, app.github.api_url, constants=SOON) as replica:
        app.deliver(replica.port, payload(waiting))
        eventually(lambda: replica.logged("job waits for wheels"))
        app.deliver(replica.port, payload(same_lane))
        eventually(lambda: same_lane.labels == BROKEN_LABELS)
        assert not waiting.comments
        package_index.is_open.set()
        eventually(lambda: waiting.comments)


def test_an_index_that_was_away_is_tried_again_later(app, tmp_path, package_index):
    publish_gradio(package_index)
    package_index.status = 503
    issue = app.github.repo().open(REMOVED_KEYWORD)
    with Replica(tmp_path, app.github.api_url, constants=SOON) as replica:
        app.deliver(replica.port, payload(issue))
        eventually(lambda: replica.logged("job done"))
        assert "did not answer" in replica.logged("job done")[0]["result"]
        package_index.status = None
        eventually(lambda: issue.comments)
