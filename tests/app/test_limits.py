"""No text and no installation can stall the service."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from envtriage.app.limited import LimitedProcess, OverLimit, Pool, WorkFailed
from envtriage.github.attachments import MOST_BYTES
from envtriage.triage.verdict import judge
from tests.app import costly
from tests.app.replica import BROKEN, BROKEN_LABELS, SHORT_WAITS, Replica
from tests.support.fake_app import payload
from tests.support.samples import every_sample, text_of
from tests.support.waiting import eventually

COSTLY = SHORT_WAITS | costly.IN_PLACE


@pytest.fixture(scope="module")
def process():
    return LimitedProcess(seconds=5)


def test_every_verdict_comes_back_whole(process):
    for text in map(text_of, every_sample()[::4]):
        assert process.run(partial(judge, text)).to_json("-") == judge(text).to_json("-")


def test_a_failure_does_not_quote_the_text_or_cost_the_process(process):
    before = process.run(os.getpid)
    with pytest.raises(WorkFailed, match=r"ValueError$") as raised:
        process.run(partial(int, "my-private-words"))
    assert "my-private-words" not in str(raised.value)
    assert process.run(os.getpid) == before


def test_a_process_that_is_killed_does_not_condemn_the_text(process):
    with pytest.raises(WorkFailed, match="status -9") as raised:
        process.run(partial(costly.judge, costly.FATAL))
    assert not isinstance(raised.value, OverLimit)


def test_a_long_line_of_cheap_texts_gets_no_second_process(monkeypatch):
    made, done = [], []

    class Cheap:
        def __init__(self, _seconds):
            made.append(self)

        def run(self, work):
            time.sleep(0.02)
            done.append(work)

    # On the pool's clock a text takes a tenth of its patience, however busy this machine is.
    monkeypatch.setattr("envtriage.app.limited.time", SimpleNamespace(monotonic=lambda: len(done) * 0.01))
    monkeypatch.setattr("envtriage.app.limited.LimitedProcess", Cheap)
    monkeypatch.setattr("envtriage.app.limited._START_ANOTHER_AFTER", 0.1)
    pool = Pool()
    with ThreadPoolExecutor(20) as jobs:
        list(jobs.map(pool.run, range(20), [os.getpid] * 20))
    assert len(made) == 1


def test_a_job_over_a_limit_is_given_up_with_the_reason(app, tmp_path):
    issues = [app.github.repo().open(f"{words}\n{BROKEN}") for words in (costly.ENDLESS, costly.HUGE)]
    constants = COSTLY | {"envtriage.app.limited.SECONDS_A_JOB": 0.5}
    with Replica(tmp_path, app.github.api_url, constants=constants) as replica:
        for issue in issues:
            app.deliver(replica.port, payload(issue))
        replica.wait_until_idle()
        assert replica.metric("jobs_total") == replica.metric("jobs_total", outcome="given_up") == 2
    assert {line["issue"]: line["reason"] for line in replica.logged("job given up")} == {
        1: "Reading the text takes over 0.5 seconds of processor time.",
        2: "Reading the text takes over 512 MiB of memory.",
    }
    assert not any("/repos/" in write for write in app.github.writes)


def test_a_quiet_installation_is_answered_beside_a_flood_of_costly_issues(app, tmp_path):
    """No costly job ends meanwhile, so the answer does not wait for one. tests/benchmarks/app_load.py times it."""
    flood = [app.github.repo("loud/lib").open(costly.ENDLESS) for _ in range(20)]
    quiet = app.github.repo("quiet/lib").open(BROKEN)
    constants = COSTLY | {
        "envtriage.app.limited._START_ANOTHER_AFTER": 0.1,
        "envtriage.app.limited.SECONDS_A_JOB": 120,
    }
    with Replica(tmp_path, app.github.api_url, constants=constants) as replica:
        for issue in flood:
            app.deliver(replica.port, payload(issue, installation=1))
        eventually(lambda: sum(request.path.endswith("/comments") for request in app.github.requests) == 4)
        app.deliver(replica.port, payload(quiet, installation=2))
        eventually(lambda: replica.logged("job done"))
        assert replica.metric("unfinished_jobs", state="waiting") == len(flood) - 4
        assert replica.get("/healthz").status_code == 200
    assert (quiet.labels, replica.logged("job given up")) == (BROKEN_LABELS, [])


def test_logs_of_short_lines_up_to_the_limit_are_judged(app, tmp_path):
    log = b"1\n" * (MOST_BYTES // 2)
    app.github.route("GET", "/user-attachments/files/7/<name>", lambda request, name: (200, log), True, False)
    links = [f"{app.github.url}/user-attachments/files/7/{name}.log" for name in "abcde"]
    issue = app.github.repo().open("\n".join([BROKEN, *links]))
    with Replica(tmp_path, app.github.api_url) as replica:
        app.deliver(replica.port, payload(issue))
        eventually(lambda: replica.logged("job done"))
    assert issue.labels == BROKEN_LABELS
    assert "could not be read" not in issue.comments[0].body
