"""What the loopback GitHub holds, and what people can do to it."""

import itertools
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

WORKFLOW_BOT = "github-actions[bot]"
_IDS = itertools.count(1000)
_SECONDS = itertools.count()


def next_id():
    return next(_IDS)


def now():
    """A clock that moves on a second each time it is read."""
    moment = datetime(2026, 6, 1, tzinfo=timezone.utc) + timedelta(seconds=next(_SECONDS))
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Comment:
    user: str | None
    body: str | None
    id: int = field(default_factory=next_id)
    created_at: str = field(default_factory=now)
    edited_at: str | None = None
    reactions: list = field(default_factory=list)
    """Pairs of login and content."""
    lists_reactions: bool = True
    """Their counts are no required part of a comment."""
    author_association: str = "NONE"

    def edit(self, body):
        self.body, self.edited_at = body, now()


@dataclass
class Issue:
    repo: "Repo" = field(repr=False)
    number: int
    body: str | None
    title: str = "It fails"
    user: str | None = "reporter"
    state: str = "open"
    type: str | None = None
    author_association: str = "NONE"
    locked: bool = False
    pull_request: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = None
    created_at: str = field(default_factory=now)
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    reactions: list = field(default_factory=list)
    events: list = field(default_factory=list)
    """Tuples of kind, label, actor and time."""

    def comment(self, body, by="reporter"):
        self.comments.append(Comment(by, body, author_association="MEMBER" if by == "maintainer" else "NONE"))
        return self.comments[-1]

    def comments_by(self, login=WORKFLOW_BOT):
        return [comment for comment in self.comments if comment.user == login]

    def label(self, name, by="maintainer"):
        name = self.repo.labels.setdefault(name.lower(), {"name": name, "color": "ededed", "description": None})["name"]
        if name not in self.labels:
            self.labels.append(name)
            self.events.append(("labeled", name, by, now()))

    def unlabel(self, name, by="maintainer"):
        name = self.repo.labels[name.lower()]["name"]
        self.labels.remove(name)
        self.events.append(("unlabeled", name, by, now()))

    def transfer(self, repo):
        self.moved_to = repo.open(self.body, title=self.title, user=self.user)
        return self.moved_to


@dataclass
class Repo:
    name: str
    id: int = field(default_factory=next_id)
    former_names: list = field(default_factory=list)
    archived: bool = False
    private: bool = False
    files: dict = field(default_factory=dict)
    """Text or bytes, by path."""
    tags: dict = field(default_factory=dict)
    """The files at each tag."""
    longest_listing: int = 100_000
    roles: dict = field(default_factory=lambda: {"maintainer": "maintain"})
    labels: dict = field(default_factory=dict)
    """By name in lower case."""
    issues: dict = field(default_factory=dict)
    releases: list = field(default_factory=list)
    """Newest first."""

    def release(self, tag, published_at, **fields):
        self.releases.insert(0, {"tag_name": tag, "published_at": published_at, **fields})

    def open(self, body, **fields):
        number = len(self.issues) + 1
        self.issues[number] = Issue(self, number, body, **fields)
        return self.issues[number]

    def configure(self, settings):
        self.files[".github/envtriage.yml"] = settings

    def rename(self, name):
        self.former_names.append(self.name)
        self.name = name


@dataclass
class Identity:
    login: str = WORKFLOW_BOT
    writes_issues: bool = True
    reads_contents: bool = True
