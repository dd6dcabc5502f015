"""A repository's settings."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from envtriage.diagnosis import CAUSES
from envtriage.triage.settings.entries import KnownBad, ProjectRule, Reply, Supported
from envtriage.triage.settings.fields import (
    LONGEST_LABEL,
    Component,
    Generation,
    LabelName,
    PartOfLine,
    Routing,
    Section,
    text,
)
from envtriage.triage.settings.routing import ROUTING_LABELS
from envtriage.triage.settings.slips import suggestion
from envtriage.triage.settings.yaml_file import ConfigError, describe, read_yaml

__all__ = [
    "LONGEST_LABEL",
    "SETTINGS_PATH",
    "BugReports",
    "Config",
    "ConfigError",
    "Generation",
    "KnownBad",
    "LabelNames",
    "Mode",
    "Project",
    "ProjectRule",
    "Reply",
    "Routing",
    "Supported",
    "load_config",
]

SETTINGS_PATH = ".github/envtriage.yml"

Mode = Literal["comment", "labels", "dry-run"]
"""From the loudest to the quietest."""


class LabelNames(Section):
    """The names of the labels."""

    mismatch: LabelName = Field(default="env: mismatch", description="Set on every issue with a suspected cause.")
    cause: LabelName | None = Field(
        default="env: {cause}", description="Names the lead cause, whose id replaces {cause}. null switches it off."
    )
    needs_report: LabelName = Field(default="env: needs report", description="Set while a report is asked for.")
    skip: LabelName = Field(default="env: skip", description="A person sets it to opt an issue out.")
    outdated: LabelName = Field(default="env: outdated", description="Set on a report from an outdated release.")
    routing: dict[str, LabelName | None] | None = Field(
        default=None, description="The project's own name for a routing label, or null to leave that one out."
    )

    @field_validator("routing")
    @classmethod
    def _routing_labels_exist(cls, names: dict[str, str | None] | None) -> dict[str, str | None] | None:
        known = [name for labels in ROUTING_LABELS.values() for name in labels]
        for name in names or ():
            if name not in known:
                raise ValueError(f"{name[:60]!r} is no routing label{suggestion(name, known)}")
        return names

    def of_route(self, default: str) -> str | None:
        return (self.routing or {}).get(default, default)

    def of_cause(self, cause: str) -> str | None:
        return self.cause and self.cause.replace("{cause}", cause)


_Marks = Annotated[tuple[PartOfLine, ...], Field(max_length=50)] | None


class BugReports(Section):
    """What marks an issue as a bug report. A key that is left out stands for the usual marks of its kind."""

    types: _Marks = Field(default=None, description="Issue types.")
    labels: _Marks = Field(default=None, description="Labels.")
    headings: _Marks = Field(default=None, description="Text in a heading of the project's bug form.")
    titles: _Marks = Field(default=None, description="Text in the title, such as [Bug].")

    @field_validator("*", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class Project(Section):
    """The package that the repository releases."""

    package: Component = Field(description="Its name in reports.")
    outdated_after_days: int = Field(
        default=60, ge=0, le=3650, strict=True, description="A release is outdated once a newer one is this old."
    )


class Config(Section):
    """envtriage's settings. Every key is optional."""

    model_config = ConfigDict(
        title="envtriage settings", json_schema_extra={"$schema": "https://json-schema.org/draft/2020-12/schema"}
    )

    mode: Mode = Field(
        default="comment", description="What is written: a comment and labels, labels alone, or nothing."
    )
    labels: LabelNames = Field(default_factory=LabelNames)
    disabled_causes: tuple[Annotated[str, Field(json_schema_extra={"enum": sorted(CAUSES)})], ...] = Field(
        default=(), description="Built-in causes that are never reported."
    )
    min_confidence: Literal["likely", "confirmed"] = Field(
        default="likely", description="The least confidence at which a built-in cause gets labels and a comment."
    )
    ask_for_report: Literal["never", "gpu-failure", "bug-reports", "always"] = Field(
        default="gpu-failure", description="When to ask for a report that is missing."
    )
    bug_reports: BugReports = Field(default_factory=BugReports)
    collector_command: Annotated[str, text(1000)] | None = Field(
        default=None, description="The command that reporters are asked to run, in place of envtriage's collector."
    )
    start_date: date | None = Field(default=None, description="Issues opened before this day (UTC) are left alone.")
    routing_labels: tuple[Routing, ...] = Field(
        default=(), description="Facts of the reporter's machine to set as labels."
    )
    known_bad: tuple[KnownBad, ...] = Field(
        default=(), max_length=100, description="Combinations of versions that are known to fail."
    )
    supported: tuple[Supported, ...] = Field(
        default=(), max_length=100, description="The versions that the project supports."
    )
    replies: tuple[Reply, ...] = Field(default=(), max_length=100, description="The project's standard answers.")
    project: Project | None = None
    package_index: bool = Field(
        default=True, description="Whether to read wheels from the package index, to date a name."
    )

    @property
    def rules(self) -> tuple[ProjectRule, ...]:
        """The entries that give a suspected cause."""
        return (*self.known_bad, *self.supported)

    @property
    def replaced_causes(self) -> dict[str, str]:
        """The built-in causes whose ids the project uses for entries of its own, each with the key that does."""
        lists = {"known-bad": self.known_bad, "supported": self.supported, "replies": self.replies}
        return {rule.id: key for key, rules in lists.items() for rule in rules if rule.id in CAUSES}

    @field_validator("disabled_causes")
    @classmethod
    def _causes_exist(cls, causes: tuple[str, ...]) -> tuple[str, ...]:
        for cause in causes:
            if cause not in CAUSES:
                raise ValueError(f"{cause[:60]!r} is no cause{suggestion(cause, list(CAUSES))}")
        return causes

    @field_validator("start_date", mode="before")
    @classmethod
    def _is_a_day(cls, value: object) -> object:
        # pydantic would take 20260131 for seconds since 1970.
        if value is not None and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
            raise ValueError("write a day as 2026-01-31")
        return value

    @model_validator(mode="after")
    def _entries_are_distinct(self) -> "Config":
        taken: set[str] = set()
        for key, rules in (("known-bad", self.known_bad), ("supported", self.supported), ("replies", self.replies)):
            for index, rule in enumerate(rules):
                if rule.id in taken:
                    raise ValueError(f"{key}[{index}].id: {rule.id!r} is taken")
                if rule.label and rule.label.lower() == self.labels.skip.lower():
                    raise ValueError(f"{key}[{index}].label: the same name as labels.skip")
                taken.add(rule.id)
        return self

    @model_validator(mode="after")
    def _labels_are_distinct(self) -> "Config":
        names = self.labels
        causes = (*CAUSES, *(rule.id for rule in self.rules))
        taken = {name.lower() for cause in causes if (name := names.of_cause(cause))}
        if too_long := [name for name in sorted(taken) if len(name) > LONGEST_LABEL]:
            raise ValueError(f"labels.cause: {too_long[0]!r} is over GitHub's {LONGEST_LABEL} characters")
        taken.add(names.mismatch.lower())
        for key, name in (("labels.needs-report", names.needs_report), ("labels.skip", names.skip)):
            if name.lower() in taken:
                raise ValueError(f"{key}: another label has that name")
            taken.add(name.lower())
        # These follow no diagnosis, and may share a name with one another.
        others = {
            "labels.outdated": self.project and names.outdated,
            **{f"labels.routing.{default}": name for default, name in (names.routing or {}).items()},
            **{f"replies[{index}].label": reply.label for index, reply in enumerate(self.replies)},
        }
        own = {names.mismatch.lower(), names.needs_report.lower(), names.skip.lower()}
        if clash := next((key for key, other in others.items() if other and other.lower() in own), None):
            raise ValueError(f"{clash}: another label has that name")
        return self


def load_config(text: str) -> Config:
    # A key with nothing after it, as when its entries are commented out, keeps its default.
    data = {key: value for key, value in read_yaml(text).items() if value is not None or key not in _KEYS[None]}
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        raise ConfigError("; ".join(dict.fromkeys(describe(one, _KEYS) for one in error.errors()[:5]))) from None


def _keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


_KEYS: dict[object, list[str]] = {
    None: _keys_of(Config),
    "labels": _keys_of(LabelNames),
    "known-bad": _keys_of(KnownBad),
    "supported": _keys_of(Supported),
    "replies": _keys_of(Reply),
    "bug-reports": _keys_of(BugReports),
    "project": _keys_of(Project),
}
