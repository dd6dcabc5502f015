"""An issue as it is now, and which of its texts are read."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum

from envtriage.diagnosis import Filing
from envtriage.triage.thread.marker import Marker, read_marker
from envtriage.triage.thread.quotes import EarlierTexts, without_own_words, without_quotes
from envtriage_parsers import scan
from envtriage_parsers.text.cleaning import split_lines
from envtriage_parsers.text.markup import read_markup

_COMMAND = re.compile(r" {0,3}(?:please,? )?/recheck(?![\w/-])", re.IGNORECASE)
_COMMENT_LINK = re.compile(r"(?:#issuecomment-|/issues/comments/)(\d{1,20})\b")
_MENTION = re.compile(r"@([\w-]+)")
_QUOTED = re.compile(
    r"<(pre|code|blockquote)\b.*?(?:</\1>|\Z)|(?<!`)(`{1,9})(?!`)(?:(?!\n\n).){1,2000}?(?<!`)\2(?!`)",
    re.DOTALL | re.IGNORECASE,
)


class Mark(Enum):
    """A reaction of the bot to the issue. GitHub keeps no trace of a deleted comment, so this is the record."""

    COMMENTED = "+1"
    """Left only where no label of the bot's shows that it has commented."""


@dataclass(frozen=True, slots=True)
class Issue:
    number: int
    title: str
    body: str
    author: str | None
    """In lower case, like every login here. None for a deleted account."""
    by_bot: bool
    created_at: datetime
    labels: tuple[str, ...]
    closed: bool
    type: str | None = None
    author_association: str | None = None
    has_marks: bool = False
    """Somebody may have given it one of the reactions that the bot uses as a `Mark`."""

    @property
    def filing(self) -> Filing:
        return Filing(self.type, self.labels, self.author_association)


@dataclass(frozen=True, slots=True)
class Comment:
    id: int
    body: str
    author: str | None
    by_bot: bool
    updated_at: datetime
    acknowledged: bool | None = None
    """Whether somebody gave it the reaction with which the bot answers a /recheck. GitHub need not say."""
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class LabelEvent:
    name: str
    added: bool
    by_us: bool
    at: datetime
    by_bot: bool = False


@dataclass(frozen=True, slots=True)
class Recheck:
    comment: Comment
    target: int | None
    """The id of the comment that it asks to have read."""


@dataclass(frozen=True, slots=True)
class Thread:
    issue: Issue
    comments: tuple[Comment, ...]
    """Oldest first, without the bot's own."""
    ours: tuple[tuple[Comment, Marker], ...] = ()
    recheck: Recheck | None = None
    """The newest from a maintainer, answered or not."""
    unanswered: tuple[Comment, ...] = ()
    roles_refused: bool = False
    """GitHub would not say whether the writer of a /recheck is a maintainer."""
    marks: frozenset[Mark] = frozenset()
    """Read only where the bot has no comment, and may be about to post one."""

    @property
    def recheck_id(self) -> int:
        return self.recheck.comment.id if self.recheck else 0

    def by_author_after(self, comment_id: int) -> list[Comment]:
        author = self.issue.author
        return [comment for comment in self.comments if author and comment.author == author and comment.id > comment_id]

    def as_we_last_saw_it(self) -> "Thread":
        """Without the comments that came after ours was last written."""
        written = max(comment.updated_at for comment, _ in self.ours)
        return replace(self, comments=tuple(one for one in self.comments if (one.created_at or written) <= written))


def split_comments(
    comments: list[Comment], login: str
) -> tuple[tuple[Comment, ...], tuple[tuple[Comment, Marker], ...]]:
    """Other people's comments, and ours. Anyone can paste a marker, so the author has to match too."""
    ours = {c.id: (c, marker) for c in comments if c.author == login and (marker := read_marker(c.body))}
    return tuple(c for c in comments if c.id not in ours), tuple(ours.values())


def read_recheck(comment: Comment) -> Recheck | None:
    if comment.by_bot or not comment.author or "/recheck" not in comment.body.lower():
        return None
    visible = _QUOTED.sub("…", _outside_code(comment.body))
    for line in visible.split("\n"):
        if _COMMAND.match(line):
            target = _COMMENT_LINK.search(line)
            return Recheck(comment, int(target[1]) if target else None)
    return None


def _outside_code(body: str) -> str:
    markup = read_markup(split_lines(body))
    return "\n".join(line for index, line in enumerate(markup.lines) if not markup.code[index])


def answers_to(thread: Thread, comment_id: int) -> list[str]:
    """What the author has written since that comment, without quotes, and unless it is said to somebody else."""
    others = EarlierTexts()
    people = {one.author for one in thread.comments if one.author != thread.issue.author}
    for comment in thread.comments:
        if comment.author in people:
            others.add(without_own_words(comment.body))
    return [
        without_quotes(comment.body)
        for comment in thread.by_author_after(comment_id)
        if people.isdisjoint(_MENTION.findall(comment.body.lower())) and not others.are_quoted_in(comment.body)
    ]


def issue_text(title: str, body: str | None) -> str:
    """An issue's title and body are one text: the complaint is often in the one and the report in the other."""
    return f"{title}\n\n{body or ''}"


def texts_to_read(thread: Thread) -> tuple[list[str], list[str]]:
    """The texts, oldest first, and any remark on the choice of them."""
    issue, recheck = thread.issue, thread.recheck
    earlier = EarlierTexts()
    for text in (issue.title, issue.body, *(comment.body for comment, _ in thread.ours)):
        earlier.add(text)
    by_author: dict[int, str] = {}
    named = None
    for comment in thread.comments:
        if issue.author and comment.author == issue.author:
            by_author[comment.id] = earlier.without_repeats(comment.body)
        elif recheck and comment.id == recheck.target:
            named = earlier.without_repeats(comment.body)
        earlier.add(comment.body)

    texts = [issue_text(issue.title, issue.body), *by_author.values()]
    if not recheck or recheck.target is None or recheck.target in by_author:
        return texts, []
    if any(scan(without_own_words(text)).reports for id_, text in by_author.items() if id_ > recheck.comment.id):
        return texts, []
    if named is None:
        return texts, ["The comment that `/recheck` names is not on this issue, so the author's texts were read."]
    # A bystander has another machine, so nothing of the author's is mixed in.
    return [named], [
        "This is about the comment that `/recheck` names, not about the author's machine. "
        "To have a later report from that person read, a maintainer has to name it too."
    ]
