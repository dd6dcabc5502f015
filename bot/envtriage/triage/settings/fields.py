"""The kinds of value that settings hold."""

from contextlib import suppress
from typing import Annotated, Literal, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BaseModel, ConfigDict, Discriminator, Field, StringConstraints, Tag

from envtriage_parsers.versions import package_name

T = TypeVar("T")

LONGEST_LABEL = 50
ONE, SEVERAL = "(one)", "(several)"
"""pydantic puts these into the path of an error."""

Generation = Literal["kepler", "maxwell", "pascal", "volta", "turing", "ampere", "ada", "hopper", "blackwell"]
Platform = Literal["linux", "wsl", "windows", "macos"]
Routing = Literal["gpu", "cuda", "platform", "rocm", "xpu", "cpu"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=lambda name: name.replace("_", "-"))


def text(longest: int, pattern: str | None = None) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest, pattern=pattern)


def _version_range(value: str) -> str:
    with suppress(InvalidSpecifier):
        if SpecifierSet(value):
            return value
    raise ValueError('write a version range such as ">=2.4,<2.6" or "==12.*"')


def _one_line(value: str) -> str:
    if "\n" in value:
        raise ValueError("write a part of one line, since lines are matched one by one")
    return value


LabelName = Annotated[str, text(LONGEST_LABEL, r"^[^\x00-\x1f]+$")]
Address = Annotated[str, text(500, r"^https?://[A-Za-z0-9._~:/?#@%+=&,-]+$")]
Component = Annotated[str, text(80, r"^[A-Za-z0-9._-]+$"), AfterValidator(package_name)]
VersionRange = Annotated[str, text(100), AfterValidator(_version_range)]
PartOfLine = Annotated[str, text(300), AfterValidator(_one_line)]

OneOrMore = Annotated[
    Annotated[T, Tag(ONE)] | Annotated[tuple[T, ...], Field(min_length=1, max_length=20), Tag(SEVERAL)],
    Discriminator(lambda value: SEVERAL if isinstance(value, list | tuple) else ONE),
]


def each(value: T | tuple[T, ...] | None) -> tuple[T, ...]:
    """The values of a key that takes one or a list."""
    if value is None:
        return ()
    return value if isinstance(value, tuple) else (value,)
