"""The one judgement that the CLI, the Action, the App and the back-test share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from envtriage.diagnosis import Diagnosis, diagnose
from envtriage.diagnosis.findings import Confidence, Finding
from envtriage.triage import labels
from envtriage.triage.comment import render_comment
from envtriage.triage.config import Config
from envtriage.triage.knowledge import project_findings
from envtriage.triage.links import Links
from envtriage.triage.marker import Kind
from envtriage.triage.quotes import without_own_words
from envtriage_parsers import Reading, Report, scan

_DEFAULT_CONFIG = Config()
_DEFAULT_LINKS = Links()


@dataclass(frozen=True)
class Verdict:
    readings: tuple[Reading, ...]
    diagnosis: Diagnosis
    suspected: tuple[Finding, ...]
    """What the settings let the bot say, the project's own rules included. The lead cause is first."""
    notes: tuple[Finding, ...]
    config: Config
    links: Links

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.suspected, *self.notes)

    @property
    def reports(self) -> tuple[Report, ...]:
        return tuple(report for reading in self.readings for report in reading.reports)

    @property
    def kind(self) -> Kind | None:
        """The comment that a new issue would get, or None for silence."""
        if self.suspected:
            return Kind.DIAGNOSIS
        asks = self.config.ask_for_report
        if asks != "never" and self.diagnosis.needs_report:
            return Kind.REQUEST
        return Kind.REQUEST if asks == "always" and not self.diagnosis.has_report else None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        names = list(labels.of_diagnosis(self.suspected, self.config)) if self.suspected else []
        if self.kind is Kind.REQUEST:
            names.append(self.config.labels.needs_report)
        if self.config.routing_labels and self.diagnosis.is_about_a_machine:
            names += labels.of_routing(self.diagnosis.machines, self.config)
        return tuple({name.lower(): name for name in names}.values())

    @cached_property
    def comment(self) -> str | None:
        return render_comment(self, self.kind) if self.kind else None

    def to_json(self, input_name: str) -> dict[str, object]:
        return {
            "schema": 1,
            "input": input_name,
            "reports": [report.to_json() for report in self.reports],
            "findings": [finding.to_json() for finding in self.findings],
            "labels": list(self.labels),
            "comment": self.comment,
        }


def issue_text(title: str, body: str | None) -> str:
    """An issue's title and body are one text: the complaint is often in the one and the report in the other."""
    return f"{title}\n\n{body or ''}"


def judge(texts: str | Sequence[str], config: Config = _DEFAULT_CONFIG, links: Links = _DEFAULT_LINKS) -> Verdict:
    """Judge one text, or an author's texts from the oldest to the newest."""
    readings = tuple(scan(without_own_words(text)) for text in ([texts] if isinstance(texts, str) else texts))
    diagnosis = diagnose(readings, disabled=config.disabled_causes)
    built_in = [
        finding
        for finding in diagnosis.suspected
        if config.min_confidence == "likely" or finding.confidence is Confidence.CONFIRMED
    ]
    own = list(project_findings(config, diagnosis.machines, readings))
    # A project's rule leads when it names the very error. One that goes by versions alone comes last.
    exact = [finding for finding in own if finding.confidence is Confidence.CONFIRMED]
    by_versions = [finding for finding in own if finding not in exact and diagnosis.is_about_a_machine]
    suspected = (*exact, *built_in, *by_versions)
    notes = tuple(finding for finding in diagnosis.findings if finding not in built_in)
    return Verdict(readings, diagnosis, suspected, notes, config, links)
