"""Reads an issue, its thread and the repository's settings."""

from collections.abc import Callable
from urllib.parse import quote

from envtriage.diagnosis.case.focus.purpose import MAINTAINERS
from envtriage.github import answers
from envtriage.github.client import Client
from envtriage.github.errors import NotFound, Refused
from envtriage.triage.config import SETTINGS_PATH, Config, ConfigError, load_config
from envtriage.triage.thread.marker import read_marker
from envtriage.triage.thread.thread import (
    Comment,
    Issue,
    LabelEvent,
    Mark,
    Recheck,
    Thread,
    read_recheck,
    split_comments,
)
from envtriage_parsers import decode

REACTION = "eyes"
WORKFLOW_LOGIN = "github-actions[bot]"


class LeftAlone(Exception):
    """The message says why, and completes "The issue was left alone:"."""


def read_login(client: Client) -> str:
    try:
        return client.read(answers.User, "/user").login.lower()
    except Refused:
        # Only a person's token may ask who it is.
        return WORKFLOW_LOGIN


def read_issue(client: Client, repository: str, number: int) -> tuple[str, Issue]:
    """The repository's present name, and the issue."""
    try:
        data = client.read(answers.Issue, f"/repos/{repository}/issues/{number}")
        # A transfer and a rename both redirect. Only after a rename does the repository itself lead to the same place.
        home = data.repository_url.partition("/repos/")[2] or repository
        if data.number != number or (
            home.lower() != repository.lower()
            and home.lower() != client.read(answers.Repository, f"/repos/{repository}").full_name.lower()
        ):
            raise LeftAlone("it was transferred to another repository")
    except NotFound:
        raise LeftAlone("it was deleted or transferred, or the token cannot see it") from None
    if data.pull_request is not None:
        raise LeftAlone("it is a pull request")
    if data.locked:
        raise LeftAlone("it is locked")
    return home, Issue(
        number=number,
        title=data.title,
        body=data.body or "",
        author=login_of(data.user),
        by_bot=_is_bot(data.user),
        created_at=data.created_at,
        labels=tuple(label if isinstance(label, str) else label.name for label in data.labels),
        closed=data.state == "closed",
        type=data.type.name if data.type else None,
        author_association=data.author_association,
        has_marks=not data.reactions or data.reactions.thumbs_up != 0 or data.reactions.eyes != 0,
    )


def is_public(client: Client, repository: str) -> bool:
    """A token can read every public repository, so one that it cannot see is private."""
    try:
        return not client.read(answers.Repository, f"/repos/{repository}").private
    except Refused as error:
        if error.status == 401:
            raise
        return False


def read_config(client: Client, repository: str, owner_settings: bool = False) -> Config:
    """With `owner_settings`, a repository that has none takes those of its owner's `.github` repository."""
    shared = [f"{repository.partition('/')[0]}/.github"] if owner_settings else []
    for source in dict.fromkeys([repository, *shared]):
        try:
            data = client.read(answers.Contents, f"/repos/{source}/contents/{SETTINGS_PATH}").root
        except NotFound:
            continue
        try:
            if not isinstance(data, answers.SmallFile):
                raise ConfigError("it must be an ordinary, small file")
            return load_config(decode(data.content))
        except ConfigError as error:
            raise ConfigError(f"{SETTINGS_PATH} in {source}: {error}") from None
    return Config()


def read_thread(client: Client, repository: str, issue: Issue, login: Callable[[], str]) -> Thread:
    """`login` may cost a request, so it is called only when something turns on it."""
    path = f"/repos/{repository}/issues/{issue.number}/comments"
    listed = [_comment(data) for data in client.read_all(answers.Comment, path)]
    comments, ours = split_comments(listed, login() if any(read_marker(c.body) for c in listed) else "")
    answered_up_to = max((marker.recheck for _, marker in ours), default=0)
    allowed: dict[str, bool | None] = {}

    def may_recheck(user: str) -> bool | None:
        if user not in allowed:
            allowed[user] = _may_recheck(client, repository, user)
        return allowed[user]

    newest: Recheck | None = None
    unanswered = []
    for recheck in filter(None, map(read_recheck, comments)):
        comment = recheck.comment
        # An earlier one that the marker covers costs no request. The answer to the last may have been interrupted.
        if comment.id < answered_up_to and comment.acknowledged is not False:
            continue
        if comment.id == answered_up_to or may_recheck(comment.author or ""):
            newest = recheck
            if not _has_our_reaction(client, repository, comment, login, default=comment.id <= answered_up_to):
                unanswered.append(comment)
    return Thread(issue, comments, ours, newest, tuple(unanswered), roles_refused=None in allowed.values())


def read_label_events(client: Client, repository: str, number: int, login: Callable[[], str]) -> list[LabelEvent]:
    events = [
        LabelEvent(
            name=data.label.name,
            added=data.event == "labeled",
            by_us=login_of(data.actor) == login(),
            at=data.created_at,
            by_bot=_is_bot(data.actor),
        )
        for data in client.read_all(answers.Event, f"/repos/{repository}/issues/{number}/events")
        if data.event in ("labeled", "unlabeled") and data.label
    ]
    return sorted(events, key=lambda event: event.at)


def read_marks(client: Client, repository: str, number: int, login: Callable[[], str]) -> frozenset[Mark]:
    try:
        reactions = list(client.read_all(answers.Reaction, f"/repos/{repository}/issues/{number}/reactions"))
    except NotFound:
        return frozenset()
    ours = {one.content for one in reactions if login_of(one.user) == login()}
    return frozenset(mark for mark in Mark if mark.value in ours)


def _may_recheck(client: Client, repository: str, user: str) -> bool | None:
    """None where GitHub refuses to say."""
    try:
        data = client.read(answers.Permission, f"/repos/{repository}/collaborators/{quote(user, safe='')}/permission")
    except Refused as error:
        # A token that has just run out says nothing about the user.
        if error.status == 401:
            raise
        return None if error.status == 403 else False
    # `permission` says "read" for the triage role, and a custom role that builds on it shows only in `permissions`.
    granted = (data.user and data.user.permissions) or {}
    by_name = data.permission in ("admin", "write") or data.role_name in ("triage", "maintain")
    return by_name or granted.get("triage") is True


def _has_our_reaction(
    client: Client, repository: str, comment: Comment, login: Callable[[], str], default: bool
) -> bool:
    """The lasting record of an answer: a person may delete the comment that holds the marker."""
    path = f"/repos/{repository}/issues/comments/{comment.id}/reactions"
    try:
        reactions = client.read_all(answers.Reaction, path, content=REACTION)
        return any(login_of(reaction.user) == login() for reaction in reactions)
    except NotFound:
        return default


def _comment(data: answers.Comment) -> Comment:
    count = data.reactions.eyes if data.reactions else None
    return Comment(
        id=data.id,
        body=data.body or "",
        author=login_of(data.user),
        by_bot=_is_bot(data.user),
        updated_at=data.updated_at,
        acknowledged=None if count is None else count > 0,
        created_at=data.created_at,
        by_maintainer=data.author_association in MAINTAINERS,
    )


def login_of(user: answers.User | None) -> str | None:
    """Every deleted account is `ghost`, so two of them are not one person."""
    login = user.login.lower() if user else None
    return None if login == "ghost" else login


def _is_bot(user: answers.User | None) -> bool:
    return user is not None and (user.type == "Bot" or user.login.endswith("[bot]"))
