"""A past issue, as the REST API or `gh` describes it. Only a number, a title and a body are needed."""

import re
from datetime import date, datetime, timezone
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from envtriage.diagnosis.case.focus.purpose import MAINTAINERS
from envtriage.triage.thread.marker import Marker, read_marker
from envtriage.triage.thread.thread import Comment, Issue, Thread

# An issue without a date is not older than any start date.
_UNDATED = datetime.max.replace(tzinfo=timezone.utc)
_WEB_ADDRESS = re.compile(r"https?://[\w.:-]+/[\w.-]+/[\w.-]+/(issues|pull)/\d+", re.ASCII)


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("is no day on which an issue was opened")
    return moment.astimezone(timezone.utc) if moment.utcoffset() else moment.replace(tzinfo=timezone.utc)


def _either(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Moment = Annotated[datetime, AfterValidator(_in_utc)]
_LabelName = Annotated[str, BeforeValidator(lambda label: label.get("name") if isinstance(label, dict) else label)]


class Account(BaseModel):
    login: _Text = ""
    type: _Text = ""
    marked_as_bot: bool | None = _either("is_bot")

    @model_validator(mode="before")
    @classmethod
    def _from_login(cls, value: object) -> object:
        return {"login": value} if isinstance(value, str) else value

    @property
    def name(self) -> str | None:
        """The login as the REST API spells it, in lower case. None for a deleted account."""
        login = self.login.lower()
        # gh calls a bot `app/NAME` and a deleted account `app/`. On comments it leaves out the `[bot]`.
        if login in ("", "ghost", "app/"):
            return None
        return f"{login.removeprefix('app/')}[bot]" if login.startswith("app/") or login == "github-actions" else login

    @property
    def is_bot(self) -> bool:
        name = self.name
        return name is not None and (self.type == "Bot" or bool(self.marked_as_bot) or name.endswith("[bot]"))

    def may_be_ours(self, bot_login: str | None) -> bool:
        """Whether this account may be the bot's.

        Without a login, any bot may be: the Action's, or an App of any name.
        """
        if bot_login is None:
            return self.is_bot
        return (self.name or "").removesuffix("[bot]") == bot_login.lower().removesuffix("[bot]")


_NOBODY = Account()
_Someone = Annotated[Account, BeforeValidator(lambda value: value or _NOBODY)]


class _Reactors(BaseModel):
    count: int = Field(0, validation_alias="totalCount")


class _ReactionGroup(BaseModel):
    content: str
    users: _Reactors


class _Reactions(BaseModel):
    down: int = Field(0, validation_alias=AliasChoices("-1", "down"))


class Reply(BaseModel):
    body: _Text = ""
    user: _Someone = Field(_NOBODY, validation_alias=AliasChoices("user", "author"))
    author_association: str | None = _either("author_association", "authorAssociation")
    reactions: _Reactions | None = None
    reaction_groups: list[_ReactionGroup] | None = _either("reactionGroups")

    @property
    def thumbs_down(self) -> int:
        if self.reactions:
            return self.reactions.down
        return sum(group.users.count for group in self.reaction_groups or () if group.content == "THUMBS_DOWN")


class LabelChange(BaseModel):
    event: str
    label: _LabelName
    actor: _Someone = _NOBODY


class Record(BaseModel):
    number: int = Field(gt=0, lt=2**53)
    title: _Text
    body: _Text = ""
    user: _Someone = Field(_NOBODY, validation_alias=AliasChoices("user", "author"))
    created_at: _Moment | None = _either("created_at", "createdAt")
    updated_at: _Text = ""
    address: str | None = _either("html_url", "url")
    labels: list[_LabelName] | None = None
    state: _Text = ""
    type: _LabelName | None = _either("type", "issueType")
    author_association: str | None = _either("author_association", "authorAssociation")
    locked: bool | None = None
    pull_request: object = None
    comments: Annotated[list[Reply], BeforeValidator(lambda value: value if isinstance(value, list) else [])] = []
    """The issue's comments. Empty where the REST API gives only their number."""

    @property
    def day(self) -> date | None:
        return self.created_at.date() if self.created_at else None

    @property
    def url(self) -> str | None:
        return self.address if self.address and _WEB_ADDRESS.fullmatch(self.address) else None

    @property
    def is_pull_request(self) -> bool:
        return self.pull_request is not None or (self.url or "").split("/")[-2:-1] == ["pull"]

    @property
    def is_closed(self) -> bool:
        return self.state.lower() == "closed"

    def our_comments(self, bot_login: str | None) -> list[tuple[Reply, Marker]]:
        marked = ((reply, read_marker(reply.body)) for reply in self.comments)
        return [(reply, marker) for reply, marker in marked if marker and reply.user.may_be_ours(bot_login)]

    def as_open_thread(self) -> Thread:
        """The issue as a thread that is still open.

        The bot's own comments stay among the others, where they serve only to recognise quotes of them.
        """
        user, labels = self.user, tuple(self.labels or ())
        created_at = self.created_at or _UNDATED
        issue = Issue(
            self.number,
            self.title,
            self.body,
            user.name,
            user.is_bot,
            created_at,
            labels,
            closed=False,
            type=self.type,
            author_association=self.author_association,
        )
        comments = (
            Comment(
                index,
                reply.body,
                reply.user.name,
                reply.user.is_bot,
                _UNDATED,
                by_maintainer=reply.author_association in MAINTAINERS,
            )
            for index, reply in enumerate(self.comments, 1)
        )
        return Thread(issue, tuple(comments))
