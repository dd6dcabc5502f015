"""The steps from each layout of the database to the next. Append only: released databases have run the earlier ones."""

import json

import sqlalchemy as sa

from envtriage.app.job import Job


def _create_tables(db: sa.Connection) -> None:
    db.exec_driver_sql("CREATE TABLE envtriage_replicas (id TEXT PRIMARY KEY, seen_at DOUBLE PRECISION NOT NULL)")
    db.exec_driver_sql(
        """CREATE TABLE envtriage_installations (
            id BIGINT PRIMARY KEY,
            paused_until DOUBLE PRECISION NOT NULL DEFAULT 0,
            writes TEXT NOT NULL DEFAULT '[]',
            comments TEXT NOT NULL DEFAULT '[]')"""
    )


def _move_jobs_into_lanes(db: sa.Connection) -> None:
    """Requeue the jobs that are queued by issue ("1000#2"), which could run beside a newer job for that issue."""
    schema = "" if db.dialect.name == "sqlite" else "dbos."
    queued_by_issue = db.exec_driver_sql(
        f"SELECT workflow_uuid, i.inputs FROM {schema}workflow_status s JOIN {schema}workflow_input i "
        "USING (workflow_uuid) WHERE status IN ('ENQUEUED', 'DELAYED', 'PENDING') AND queue_partition_key LIKE '%%#%%'"
    )
    move = sa.text(f"UPDATE {schema}workflow_status SET queue_partition_key = :lane WHERE workflow_uuid = :id")
    for job_id, inputs in queued_by_issue.all():
        db.execute(move, {"id": job_id, "lane": Job.model_validate(json.loads(inputs)["positionalArgs"][0]).lane})


def _create_cache_of_wheels(db: sa.Connection) -> None:
    db.exec_driver_sql(
        "CREATE TABLE envtriage_wheels (key TEXT PRIMARY KEY, value TEXT NOT NULL, at DOUBLE PRECISION NOT NULL)"
    )


MIGRATIONS = (_create_tables, _move_jobs_into_lanes, _create_cache_of_wheels)
"""Entry n takes the layout from version n to n + 1."""
