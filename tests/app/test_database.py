"""What is stored, and that it outlives a release."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from envtriage.app import database, pacing
from envtriage.app.job import Job
from envtriage.app.lease import Lease
from envtriage.app.migrations import MIGRATIONS
from envtriage.app.settings import CannotStart
from envtriage.app.store import Store
from tests.app.replica import BROKEN, BROKEN_LABELS, Replica
from tests.support.waiting import eventually

DAY = 24 * 3600
RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def url(database_url):
    return database_url.replace("postgresql:", "postgresql+psycopg:")


@pytest.fixture(scope="module")
def reused_postgres(postgres):
    database.prepare(url := postgres.new_database().replace("postgresql:", "postgresql+psycopg:"))
    return url


@pytest.fixture
def prepared_postgres(reused_postgres):
    """Emptying a database is much quicker than making one."""
    yield reused_postgres
    engine = sa.create_engine(reused_postgres, poolclass=sa.NullPool)
    for table in ("dbos.workflow_status", "envtriage_replicas", "envtriage_installations"):
        execute(engine, f"DELETE FROM {table}")
    execute(engine, "DELETE FROM envtriage_layout WHERE version > :known", known=len(MIGRATIONS))


@pytest.fixture(params=["sqlite", "postgresql"])
def prepared_url(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("prepared_postgres")
    database.prepare(url := f"sqlite:///{tmp_path}/jobs.sqlite")
    return url


@pytest.fixture
def engine(prepared_url):
    engine = database.connect(prepared_url, durable=False)
    yield engine
    engine.dispose()


def execute(engine, statement, **values):
    schema = "" if engine.dialect.name == "sqlite" else "dbos."
    with engine.begin() as db:
        result = db.execute(sa.text(statement.replace("dbos.", schema)), values)
        return result.scalars().all() if result.returns_rows else None


def restore_released(url):
    """Issue 1 is done, 2 waits for a retry, 3 was running with more jobs behind it, and 4 has not been started."""
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with closing(engine.raw_connection()) as connection:
        driver = connection.driver_connection
        run_script = driver.executescript if engine.dialect.name == "sqlite" else driver.execute
        run_script((RELEASED / f"{engine.dialect.name}.sql").read_text())
        driver.commit()
    # The dump's times may be ahead of this machine's clock, or long past.
    execute(engine, "UPDATE envtriage_replicas SET seen_at = 0")
    execute(engine, "UPDATE dbos.workflow_status SET delay_until_epoch_ms = 0 WHERE status = 'DELAYED'")
    for name, days in [("%", 6), ("done/0", 8)]:
        at = int((time.time() - days * DAY) * 1000)
        execute(
            engine, "UPDATE dbos.workflow_status SET created_at = :at WHERE workflow_uuid LIKE :name", at=at, name=name
        )
    return engine


def test_jobs_that_the_first_release_left_are_finished_and_old_records_pruned(app, tmp_path, url):
    engine = restore_released(url)
    issues = [app.github.repo().open(BROKEN) for _ in range(4)]
    with Replica(tmp_path, app.github.api_url, database_url=url) as replica:
        replica.wait_until_idle()
        for table in ("workflow_status", "workflow_input"):
            query = f"SELECT workflow_uuid FROM dbos.{table} WHERE workflow_uuid IN ('done/0', 'delayed/0')"
            eventually(lambda query=query: execute(engine, query) == ["delayed/0"])
    assert [(issue.labels, len(issue.comments)) for issue in issues] == [([], 0)] + [(BROKEN_LABELS, 1)] * 3
    assert set(execute(engine, "SELECT status FROM dbos.workflow_status")) == {"SUCCESS"}


def test_jobs_that_were_queued_by_issue_move_into_the_lanes_of_their_issues(url):
    engine = restore_released(url)
    database.prepare(url)
    query = "SELECT queue_partition_key FROM dbos.workflow_status WHERE status != 'SUCCESS' ORDER BY workflow_uuid"
    issues, repository = [3, 3, 3, 2, 3, 4], 1000 if engine.dialect.name == "sqlite" else 1009
    assert execute(engine, query) == [job("new", repository_id=repository, issue=number).lane for number in issues]


def test_a_job_that_release_1_1_stored_is_read():
    stored = {**job("stored").model_dump(), "in_lane": True}
    assert Job.model_validate(stored) == job("stored")


def job(delivery, **changes):
    fields = {"installation": 1, "repository": "a/b", "repository_id": 5, "issue": 1, "received_at": 0}
    return Job(delivery=delivery, **fields | changes)


def test_two_jobs_stand_in_for_any_number_of_events_and_retries(engine):
    store = Store(engine)
    with ThreadPoolExecutor(8) as senders:
        list(senders.map(store.add, [job(f"event-{number}") for number in range(40)]))
    for number in range(5):
        store.add_for_later(job(f"retry-{number}", failures=1), at=time.time() + DAY)
    assert store.unfinished() == {"waiting": 2, "delayed": 2, "running": 0}


def test_what_cannot_stand_in_for_a_job(engine):
    store = Store(engine)
    for delivery in "ab":
        store.add_for_later(job(delivery, failures=9), at=time.time() + DAY)
        store.add(job(f"other issue {delivery}", issue=2))
        store.add(job(f"other repository {delivery}", repository_id=6))
        store.add(job(f"former installation {delivery}", installation=2))
    store.add(job("new"))
    store.add_for_later(job("second look", failures=9), at=time.time() + DAY, merge=False)
    assert store.unfinished() == {"waiting": 7, "delayed": 3, "running": 0}


def test_a_disk_with_room_for_a_small_write_but_not_for_a_job(tmp_path):
    url = f"sqlite:///{tmp_path}/jobs.sqlite"
    database.prepare(url)
    engine = database.connect(url)
    sa.event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count = 1"))
    store = Store(engine)
    store.check()
    with pytest.raises(sa.exc.SQLAlchemyError, match="full"):
        store.add(job("x" * 10_000))
    with pytest.raises(sa.exc.SQLAlchemyError, match="full"):
        store.check()


def test_an_urgent_write_keeps_trying_for_sqlites_lock(tmp_path):
    engine = database.connect(f"sqlite:///{tmp_path}/locked.sqlite")
    refusals = []
    with closing(sqlite3.connect(tmp_path / "locked.sqlite")) as job:
        job.execute("BEGIN IMMEDIATE")

        @sa.event.listens_for(engine, "handle_error")
        def let_go_after_three(context):
            refusals.append(database.reason(context.original_exception))
            if len(refusals) == 3:
                job.rollback()

        with database.writing(engine, urgent=True) as db:
            # Other writers get this connection later.
            assert db.exec_driver_sql("PRAGMA busy_timeout").scalar() == 5000
    engine.dispose()
    assert refusals == ["database is locked"] * 3


def test_a_read_only_database_is_refused_in_one_line(engine, prepared_url, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0)
    if engine.dialect.name == "sqlite":
        url = f"sqlite:///file:{engine.url.database}?mode=ro&uri=true"
    else:
        url = f"{prepared_url}?options=-cdefault_transaction_read_only%3Don"
    with pytest.raises(CannotStart, match=r"^ENVTRIAGE_DATABASE_URL: cannot use the database: .*read-?only.*$"):
        database.prepare(url)


def test_replicas_may_start_together_on_an_empty_database(url):
    with ThreadPoolExecutor(4) as replicas:
        list(replicas.map(database.prepare, [url] * 4))
    assert execute(database.connect(url), "SELECT version FROM envtriage_layout ORDER BY version") == [1, 2, 3]


def test_a_database_of_a_newer_release_is_refused(engine, prepared_url):
    execute(engine, "INSERT INTO envtriage_layout VALUES (99)")
    with pytest.raises(CannotStart, match="layout 99, from a newer envtriage"):
        database.prepare(prepared_url)


def test_a_silent_replica_loses_its_lease_for_good(engine):
    silent, slow, watcher = Lease(engine), Lease(engine), Lease(engine)
    for lease, seconds in [(silent, 17), (slow, 8)]:
        execute(
            engine, "UPDATE envtriage_replicas SET seen_at = seen_at - :s WHERE id = :id", s=seconds, id=lease.replica
        )
    assert watcher.living_replicas() == {slow.replica, watcher.replica}
    assert (silent.renew(), slow.renew()) == (False, True)


def test_no_write_before_the_lease_is_renewed(engine):
    lease = Lease(engine)
    with ThreadPoolExecutor(1) as jobs:
        writing = jobs.submit(lease.wait_until_held)
        time.sleep(0.3)
        went_ahead = writing.done()
        lease.renew()
    assert not went_ahead


def test_a_replica_frozen_in_a_transaction_is_still_declared_dead(prepared_postgres, monkeypatch):
    engine = database.connect(prepared_postgres)
    Lease(engine)
    watcher = Lease(engine)
    execute(engine, "UPDATE envtriage_replicas SET seen_at = 0")
    # Only for this connection: on a busy machine, the watcher's own could be idle as long.
    monkeypatch.setattr(database, "_IDLE_TRANSACTION", "2s")
    frozen = database.connect(prepared_postgres).connect()
    frozen.exec_driver_sql("SELECT * FROM envtriage_replicas FOR UPDATE")
    assert watcher.living_replicas() == {watcher.replica}
    frozen.invalidate()


def allowed(engine, now, creates_comment=False, installation=1):
    try:
        pacing.spend(engine, installation, creates_comment=creates_comment, now=now)
    except pacing.Paused:
        return False
    return True


def test_eighty_writes_a_minute_however_many_ask_at_once(engine):
    now = time.time()
    with ThreadPoolExecutor(4) as jobs:
        assert sum(jobs.map(lambda _: allowed(engine, now), range(100))) == 80
    with pytest.raises(pacing.Paused):
        pacing.check(engine, 1)
    assert allowed(engine, now, installation=2)
    assert not allowed(engine, now + 60)
    assert allowed(engine, now + 63)


def test_five_hundred_comments_an_hour(engine):
    assert all(allowed(engine, second, creates_comment=True) for second in range(1, 501))
    assert allowed(engine, 501)
    assert not allowed(engine, 502, creates_comment=True)
    assert not allowed(engine, 3600, creates_comment=True)
    assert allowed(engine, 3800, creates_comment=True)


def test_a_shorter_pause_does_not_end_a_longer_one(engine):
    pacing.pause(engine, 1, until=200)
    pacing.pause(engine, 1, until=100)
    assert [allowed(engine, now) for now in (150, 201)] == [False, True]
