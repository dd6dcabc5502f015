"""The entries of `known-bad`, `supported` and `replies`."""

from typing import Annotated, get_args

from pydantic import Field, StringConstraints, model_validator

from envtriage.triage.settings.fields import (
    Address,
    Component,
    Generation,
    LabelName,
    OneOrMore,
    PartOfLine,
    Platform,
    Section,
    VersionRange,
    text,
)

_GPU = rf"^(?:{'|'.join(get_args(Generation))}|(?:[<>]=? ?)?sm_[0-9]{{2,3}}|gfx[0-9]{{2,3}}[0-9a-f])$"

Ranges = Annotated[dict[Component, OneOrMore[VersionRange]], Field(min_length=1, max_length=8)]
Title = Annotated[str, text(200)]


class ProjectRule(Section):
    id: Annotated[str, text(40, r"^[a-z0-9]+(-[a-z0-9]+)*$")] = Field(
        description="Names the entry in labels, outputs and back-tests."
    )
    message: Annotated[str, text(600)] = Field(description="What the reporter should know or do. Plain text.")
    link: Address | None = Field(default=None, description="Where to read more.")
    label: LabelName | None = Field(
        default=None, description="Set when the entry speaks, in place of any label that names the cause."
    )


class Supported(ProjectRule):
    """Speaks when a component is outside its range."""

    versions: dict[Component, VersionRange] = Field(
        min_length=1, max_length=8, description="A range for each component: a package, cuda, cudnn, driver or python."
    )


class Conditional(ProjectRule):
    """Speaks when all of its conditions hold."""

    versions: OneOrMore[Ranges] | None = Field(
        default=None, description="A range for each component: a package, cuda, cudnn, driver or python."
    )
    error: OneOrMore[PartOfLine] | None = Field(default=None, description="Literal text that the issue must hold.")
    gpu: OneOrMore[Annotated[str, StringConstraints(pattern=_GPU)]] | None = Field(
        default=None, description="A GPU generation, or an architecture such as sm_120, <sm_80 or gfx1100."
    )
    platform: OneOrMore[Platform] | None = Field(default=None, description="The reporter's operating system.")
    absent: OneOrMore[Component] | None = Field(default=None, description="Packages that a full package list lacks.")

    @model_validator(mode="after")
    def _has_a_condition(self) -> "Conditional":
        if not (self.versions or self.error or self.gpu or self.platform or self.absent):
            raise ValueError("needs at least one of versions, error, gpu, platform and absent")
        return self


class KnownBad(Conditional):
    """A suspected cause of the project's own. It speaks when all of its conditions hold."""

    title: Title | None = Field(default=None, description="The cause in one sentence.")


class Reply(Conditional):
    """A standard answer, which blames no versions. It is given when all of its conditions hold."""

    title: Title = Field(description="The answer's first line.")
