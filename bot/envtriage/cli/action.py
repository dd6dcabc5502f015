"""`envtriage action`: one pass over the issue that a workflow's event is about."""

import json
import os
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from envtriage.collector.masking import mask_secrets

if TYPE_CHECKING:
    from envtriage.triage.writes.outcome import Outcome

# The output is handed to scripts through `env:`, and Linux caps one variable at 128 KiB.
_LONGEST_JSON = 130_000


class _Failure(Exception):
    pass


@click.command()
def command() -> None:
    """Triage the issue of a GitHub Actions event.

    Reads GITHUB_TOKEN and the runner's GITHUB_* variables, and the Action's inputs from INPUT_MODE, INPUT_ISSUE and
    INPUT_BOT_LOGIN.
    """
    from envtriage.github import GitHubError
    from envtriage.triage.config import ConfigError

    try:
        with suppress(MemoryError, RecursionError):
            return _report(*_run())
        # Only out here has the memory of the pass been freed.
        raise _Failure("envtriage ran out of memory on this issue.")
    except ConfigError as error:
        _fail(f"{error}. Nothing was written.")
    except (GitHubError, _Failure) as error:
        _fail(str(error))
    except Exception:
        # An exception's message can hold the reporter's text, which the runner would search for commands.
        for line in traceback.format_exc().splitlines():
            click.echo(f"| {_inert(line)}")
        _fail("envtriage failed unexpectedly. Please report this, with the log.")


def _run() -> tuple["Outcome", str]:
    from envtriage.github import AttachmentUnavailable, Client, Options, triage_issue
    from envtriage.index.settling import UsersIndex
    from envtriage.triage.links import GITHUB, Links
    from envtriage.triage.thread.events import reason_to_ignore
    from envtriage.triage.writes.outcome import Outcome

    env = {name: value.strip() for name, value in os.environ.items() if value.strip()}
    if missing := [name for name in ("GITHUB_TOKEN", "GITHUB_REPOSITORY", "GITHUB_API_URL") if name not in env]:
        raise _Failure(f"{', '.join(missing)} must be set. This command is meant to run in a workflow.")
    mode: Any = env.get("INPUT_MODE", "comment")
    if mode not in ("comment", "labels", "dry-run"):
        raise _Failure("The input `mode` must be comment, labels or dry-run.")
    repository = env["GITHUB_REPOSITORY"]
    if (number := env.get("INPUT_ISSUE")) is None:
        event = _read_event(env.get("GITHUB_EVENT_PATH", ""))
        if reason := reason_to_ignore(env.get("GITHUB_EVENT_NAME", ""), event):
            return Outcome(left_alone=reason), repository
        number = str(event["issue"].get("number"))
    if not re.fullmatch(r"[0-9]{1,12}", number):
        raise _Failure("The input `issue` must be an issue's number.")

    server = env.get("GITHUB_SERVER_URL", "").rstrip("/")
    source = env.get("ENVTRIAGE_ACTION_REPOSITORY") or env.get("GITHUB_ACTION_REPOSITORY")
    ref = env.get("ENVTRIAGE_ACTION_REF") or env.get("GITHUB_ACTION_REF")
    links = Links(source, ref or "HEAD", server or GITHUB) if source else Links()
    client = Client(env["GITHUB_API_URL"], env["GITHUB_TOKEN"])
    options = Options(mode=mode, links=links, server_url=server, settle=UsersIndex().settle)
    try:
        outcome = triage_issue(client, repository, int(number), env.get("INPUT_BOT_LOGIN"), options)
    except AttachmentUnavailable as error:
        outcome = Outcome(left_alone="an attached file could not be fetched", warnings=(f"{error} Re-run the job.",))
    return outcome, f"{repository}#{number}"


def _read_event(path: str) -> dict[str, Any]:
    try:
        event = json.loads(Path(path).read_bytes())
    except (OSError, ValueError):
        event = None
    if not isinstance(event, dict):
        raise _Failure("GITHUB_EVENT_PATH must name a file that holds an event as JSON.")
    return event


def _report(outcome: "Outcome", name: str) -> None:
    from envtriage.triage.verdict import unjudged

    verdict = outcome.verdict or unjudged(outcome.left_alone)
    result = verdict.to_json(name)
    result["left_alone"] = outcome.left_alone
    bare_findings = [finding.to_json() | {"evidence": []} for finding in verdict.suspected]
    cuts: tuple[dict[str, object], ...] = (
        {"reports": []},
        {"findings": bare_findings},
        {"comment": None, "replies": [], "silenced": [], "findings": bare_findings[:1]},
    )
    for cut in cuts:
        if len(_inert_json(result)) > _LONGEST_JSON:
            result |= cut
    outputs = {"causes": [finding.cause for finding in verdict.suspected], "labels": result["labels"], "json": result}
    _append("GITHUB_OUTPUT", "".join(f"{key}={_inert_json(value)}\n" for key, value in outputs.items()))
    _append("GITHUB_STEP_SUMMARY", outcome.summary())

    click.echo(outcome.headline)
    for step in outcome.steps:
        click.echo(_inert(f"{'Dry run, not done' if outcome.mode == 'dry-run' else 'Done'}: {step}"))
    for warning in outcome.warnings:
        _annotate("warning", warning)


def _fail(message: str) -> None:
    from envtriage.triage.comment.markdown import prose

    _annotate("error", message)
    _append("GITHUB_STEP_SUMMARY", f"### envtriage\n\n**The run failed.** {prose(mask_secrets(message))}\n")
    sys.exit(1)


def _annotate(level: str, message: str) -> None:
    click.echo(f"::{level} title=envtriage::{_inert(message).replace('%', '%25')}")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


def _inert(text: str) -> str:
    """One line of ASCII, without secrets. The runner obeys `##[` anywhere in a line."""
    return " ".join(mask_secrets(text).split()).replace("##[", "## [").encode("ascii", "backslashreplace").decode()


def _inert_json(value: object) -> str:
    """One line that means nothing to the runner, HTML or a quoting shell. These characters occur only in strings."""
    return re.sub(r"[#'`$<]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, separators=(",", ":")))
