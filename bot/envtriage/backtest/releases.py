"""Reads a saved list of a repository's releases, for a back-test on an export."""

from pydantic import AliasChoices, AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from envtriage.triage.outdated import Release

HOW_TO_LIST = "gh release list --limit 1000 --json tagName,publishedAt,isDraft,isPrerelease"


class _Listed(BaseModel):
    tag: str = Field(validation_alias=AliasChoices("tagName", "tag_name"))
    published: AwareDatetime | None = Field(validation_alias=AliasChoices("publishedAt", "published_at"))
    draft: bool = Field(False, validation_alias=AliasChoices("isDraft", "draft"))
    prerelease: bool = Field(False, validation_alias=AliasChoices("isPrerelease", "prerelease"))


def read_releases(text: str) -> tuple[Release, ...]:
    """The published releases in a list from gh or the REST API. Raises ValueError, whose message says what is wrong."""
    try:
        listed = TypeAdapter(list[_Listed]).validate_json(text)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = "".join(f"{part}: " if isinstance(part, str) else f"row {part + 1}: " for part in fault["loc"])
        raise ValueError(f"{place}{fault['msg']}. To make the list: {HOW_TO_LIST}") from None
    return tuple(
        Release(one.tag, one.published) for one in listed if one.published and not (one.draft or one.prerelease)
    )
