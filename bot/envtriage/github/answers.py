"""What we use of GitHub's answers. One that does not fit counts as a failure, and the request is made again."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Base64Bytes, BaseModel, Field, RootModel


class User(BaseModel):
    login: str
    type: str = "User"


class Repository(BaseModel):
    full_name: str
    private: bool = False


class Label(BaseModel):
    name: str
    archived_at: str | None = None


class Labels(RootModel[Annotated[list[Label], Field(min_length=1)]]):
    """Those of an issue that has just been given one."""


class IssueType(BaseModel):
    name: str


class Reactions(BaseModel):
    eyes: int | None = None
    thumbs_up: int | None = Field(default=None, alias="+1")


class Issue(BaseModel):
    number: int
    title: str
    body: str | None = None
    user: User | None = None
    state: str
    locked: bool = False
    labels: list[Label | str]
    created_at: AwareDatetime
    repository_url: str = ""
    pull_request: object = None
    type: IssueType | None = None
    author_association: str | None = None
    reactions: Reactions | None = None


class Comment(BaseModel):
    id: int
    body: str | None = None
    user: User | None = None
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime
    author_association: str | None = None
    reactions: Reactions | None = None


class Reaction(BaseModel):
    user: User | None
    content: str = ""


class Event(BaseModel):
    event: str
    actor: User | None = None
    label: Label | None = None
    created_at: AwareDatetime


class Release(BaseModel):
    tag_name: str
    draft: bool = False
    prerelease: bool = False
    published_at: AwareDatetime | None = None


class Collaborator(BaseModel):
    permissions: dict[str, bool] | None = None


class Permission(BaseModel):
    permission: str
    role_name: str | None = None
    user: Collaborator | None = None


class SmallFile(BaseModel):
    encoding: Literal["base64"]
    content: Base64Bytes


class OtherEntry(BaseModel):
    """A link, a submodule, or a file too large to be sent along."""

    type: str
    encoding: Literal["none"] = "none"


Folder = Annotated[list[OtherEntry], Field(min_length=1)]


class Contents(RootModel[SmallFile | OtherEntry | Folder]):
    pass


class TreeEntry(BaseModel):
    path: str
    type: str
    size: int = 0


class Tree(BaseModel):
    tree: list[TreeEntry]
    truncated: bool = False


class App(BaseModel):
    slug: str


class Token(BaseModel):
    token: str = Field(pattern=r"^[!-~]+$")
    expires_at: AwareDatetime


class Delivery(BaseModel):
    id: int
    guid: str
    event: str
    status_code: int | None
    delivered_at: AwareDatetime


class NewApp(BaseModel):
    id: int
    html_url: str
    pem: str
    webhook_secret: str | None = None
