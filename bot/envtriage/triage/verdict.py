"""The one judgement that the CLI, the Action, the App and the back-test share."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, partial

from packaging.version import Version

from envtriage.diagnosis import Diagnosis, Filing, diagnose
from envtriage.diagnosis.case.inquiry import Answers
from envtriage.diagnosis.case.project import Project
from envtriage.diagnosis.findings import Confidence, Finding
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.triage import labels
from envtriage.triage.asking import Asking, asking_for, with_own_marks
from envtriage.triage.comment.rendering import Content, Standing, render_comment
from envtriage.triage.comment.worth import adds_something
from envtriage.triage.config import Config
from envtriage.triage.links import Links
from envtriage.triage.outdated import Outdated, Release, find_outdated, release_in_use
from envtriage.triage.project_rules import Answer, answers, deferring_to, project_findings
from envtriage.triage.thread.marker import Kind, Marker
from envtriage.triage.thread.quotes import without_own_words
from envtriage.triage.thread.responses import Response, last_response
from envtriage.triage.thread.secrets import read_masked
from envtriage.triage.thread.thread import issue_text
from envtriage.triage.why import Silenced, in_mode, why_silenced, why_silent, why_suspected
from envtriage.wheels.questions import Unknown
from envtriage_parsers import Reading, Report
from envtriage_parsers.errors.titles import code_names_in

__all__ = ["Silenced", "Verdict", "issue_text", "judge", "unjudged"]

_DEFAULT_CONFIG = Config()
_DEFAULT_LINKS = Links()
_UNFILED = Filing()
_NO_PROJECT = Project()
_TOO_UNSURE = "It is only likely, and the setting `min-confidence` asks for a confirmed cause."


@dataclass(frozen=True)
class Verdict:
    readings: tuple[Reading, ...]
    diagnosis: Diagnosis
    suspected: tuple[Finding, ...]
    """What the settings let the bot say, the project's own rules included. The lead cause is first."""
    notes: tuple[Finding, ...]
    config: Config
    links: Links
    silenced: tuple[Silenced, ...] = ()
    replies: tuple[Answer, ...] = ()
    asking: Asking | None = None
    outdated: Outdated | None = None
    """Known only after `as_of`."""
    left_alone: str | None = None
    """Why nothing was read."""
    solved: bool = False
    """Whether the author has since said so, which ends any request for a report."""
    is_awaited: bool = False
    """Whether it rests on the error that the title speaks of, and that came only after a maintainer's reply."""
    given: "Callable[[Answers], Verdict] | None" = field(default=None, repr=False, compare=False)
    """Judges the same readings again, with answers to the diagnosis's `questions`."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.suspected, *self.notes)

    @property
    def held_back(self) -> tuple[Finding, ...]:
        """The judge's own notes, without those that `min-confidence` made."""
        return tuple(finding for finding in self.diagnosis.findings if not finding.suspected)

    @property
    def reports(self) -> tuple[Report, ...]:
        return tuple(report for reading in self.readings for report in reading.reports)

    @property
    def kind(self) -> Kind | None:
        """What the bot has to say on a new issue, or None for silence."""
        if self.suspected:
            return Kind.DIAGNOSIS
        if self.replies:
            return Kind.REPLY
        return Kind.REQUEST if self.asks else None

    @property
    def speaks(self) -> bool:
        """Whether that takes a comment. One that would only restate the error is left to the labels."""
        is_a_restatement = self.suspected and not (self.replies or any(map(self._adds_something, self.suspected)))
        return self.kind is not None and not is_a_restatement

    def _adds_something(self, finding: Finding) -> bool:
        return finding.cause in {rule.id for rule in self.config.rules} or adds_something(finding)

    @property
    def topic(self) -> tuple[Kind, str] | None:
        """The kind of what it says, and the id of its lead cause or standard answer."""
        ids = (*(finding.cause for finding in self.suspected), *(answer.entry.id for answer in self.replies), "")
        return (self.kind, ids[0]) if self.kind else None

    @property
    def has_a_whole_report(self) -> bool:
        return any(machine.whole for machine in self.diagnosis.machines)

    @property
    def asks(self) -> bool:
        """For a report, alone or beside a standard answer."""
        return bool(self.asking and self.asking.asks and not self.suspected and not self.solved)

    @property
    def release_in_use(self) -> Version | None:
        """Of the project's own package."""
        return release_in_use(self.config.project, self.diagnosis)

    def unanswered_because(self, reason: Unknown) -> "Verdict":
        """With this as the reason why some of its questions have no answer, if any have none."""
        return replace(self, diagnosis=replace(self.diagnosis, unknown=reason)) if self.diagnosis.unknown else self

    def as_of(self, moment: datetime, releases: Sequence[Release]) -> "Verdict":
        """With `outdated` settled, from the repository's releases."""
        project, used = self.config.project, self.release_in_use
        return replace(self, outdated=find_outdated(project, used, releases, moment)) if project and used else self

    @cached_property
    def labels(self) -> tuple[str, ...]:
        names = list(labels.of_diagnosis(self.suspected, self.config)) if self.suspected else []
        names += filter(None, (answer.entry.label for answer in self.replies))
        if self.asks:
            names.append(self.config.labels.needs_report)
        if self.outdated:
            names.append(self.config.labels.outdated)
        if self.config.routing_labels and self.diagnosis.is_about_a_machine:
            names += labels.of_routing(self.diagnosis.machines, self.config)
        return tuple({name.lower(): name for name in names}.values())

    @cached_property
    def comment(self) -> str | None:
        return self.render(self.kind) if self.kind and self.speaks else None

    def render(
        self, kind: Kind, recheck: int = 0, remarks: Sequence[str] = (), standing: Standing | None = None
    ) -> str:
        """The comment of this kind. `recheck` is the id of the `/recheck` that it answers."""
        content = Content(
            *(self.diagnosis, self.suspected, self.held_back, self.config, self.links, self.solved, standing),
            replies=self.replies,
            outdated=self.outdated,
            asks=self.asks,
        )
        return render_comment(content, Marker(kind, recheck), [*remarks, *self.reading_problems])

    @property
    def reading_problems(self) -> list[str]:
        """Only the newest text with a report counts, so that a second, whole paste clears the remark."""
        newest = next((reading.reports for reading in reversed(self.readings) if reading.reports), ())
        problems = dict.fromkeys(report.problem for report in newest if report.problem)
        return [f"The report could not be read in full: {one}. A fault may be hidden in the rest." for one in problems]

    @property
    def caveats(self) -> list[str]:
        """Why the verdict may not be the whole story."""
        unexplained = () if self.suspected else (*self.diagnosis.blind_spots, *self.diagnosis.doubts)
        return [*self.reading_problems, *unexplained]

    @property
    def why(self) -> str:
        """One sentence on why the bot speaks, asks or stays silent. It holds no reporter's text."""
        if self.left_alone:
            return f"The issue was left alone: {self.left_alone}."
        if self.suspected and not self.speaks:
            return f"{why_suspected(self.suspected[0])} A comment would only restate the error, so it only labels."
        if self.suspected:
            return in_mode(why_suspected(self.suspected[0]), self.config.mode)
        if self.replies:
            asks = ", and has no report" if self.asks else ""
            return in_mode(f"The issue meets the `replies` entry `{self.replies[0].entry.id}`{asks}.", self.config.mode)
        if self.asking and self.asks:
            return in_mode(self.asking.value, self.config.mode)
        if self.silenced:
            return why_silenced(self.silenced)
        if self.solved:
            return "The author says that the problem is solved."
        if self.asking:
            return self.asking.value
        return why_silent(self.diagnosis, is_report_damaged=bool(self.reading_problems))

    def to_json(self, input_name: str) -> dict[str, object]:
        return {
            "schema": 1,
            "input": input_name,
            "reports": [report.to_json() for report in self.reports],
            "has_report": self.diagnosis.has_report,
            "focus": self.diagnosis.focus.to_json(),
            "why": self.why,
            "caveats": self.caveats,
            "overview": self.diagnosis.overview,
            "harmless": list(self.diagnosis.harmless),
            "findings": [finding.to_json() for finding in self.findings],
            "silenced": [silenced.to_json() for silenced in self.silenced],
            "replies": [answer.to_json() for answer in self.replies],
            "asks": self.asks,
            "wants_facts": self.diagnosis.wants_facts,
            "outdated": self.outdated and asdict(self.outdated),
            "labels": list(self.labels),
            "comment": self.comment,
        }


def judge(
    texts: str | Sequence[str],
    config: Config = _DEFAULT_CONFIG,
    links: Links = _DEFAULT_LINKS,
    *,
    filing: Filing = _UNFILED,
    platform: str | None = None,
    local: bool = False,
    project: Project = _NO_PROJECT,
    before_replies: Sequence[int] = (),
    until: date | None = None,
) -> Verdict:
    """Judge one text, or an author's texts from the oldest to the newest. `platform` counts if they show none.

    `local` is only for a report that the caller gathered itself: commands may then name whatever it lists.
    `before_replies` counts the texts before each reply of a maintainer. Later ones start no topic without a report.
    No release after `until` is known. It reads no package index: `envtriage.index` answers the verdict's questions.
    """
    texts = [texts] if isinstance(texts, str) else texts
    readings = tuple(read_masked(without_own_words(text)) for text in texts)
    verdict_on = partial(
        _verdict_on,
        config=config,
        links=links,
        filing=filing,
        platform=platform,
        local=local,
        project=project,
        until=until,
    )
    return _judged(readings, verdict_on, before_replies, last_response(texts[1:]) is Response.SOLVED, {})


def _judged(
    readings: tuple[Reading, ...],
    verdict_on: Callable[[tuple[Reading, ...], Answers], Verdict],
    before_replies: Sequence[int],
    is_solved: bool,
    found: Answers,
) -> Verdict:
    verdict = verdict_on(readings, found)
    last_report = max((at for at, one in enumerate(readings) if any(report.whole for report in one.reports)), default=0)
    settled = next((count for count in before_replies if count > last_report), len(readings))
    if verdict.topic and settled < len(readings):
        earlier = verdict_on(readings[:settled], found)
        if earlier.topic != verdict.topic:
            is_the_titles = (
                verdict.suspected and not earlier.topic and _is_named_in_title(verdict.suspected[0], readings[0])
            )
            verdict = replace(verdict, is_awaited=True) if is_the_titles else replace(earlier, readings=readings)
    return replace(verdict, solved=is_solved, given=partial(_judged, readings, verdict_on, before_replies, is_solved))


def _is_named_in_title(finding: Finding, issue: Reading) -> bool:
    """Whether the title already names the symbol or file of a later error, which is then no new topic."""
    return any(name in item.text for name in code_names_in(issue.lines[0]) for item in finding.evidence[:1])


def _verdict_on(
    readings: tuple[Reading, ...],
    found: Answers,
    *,
    config: Config,
    links: Links,
    filing: Filing,
    platform: str | None,
    local: bool,
    project: Project,
    until: date | None,
) -> Verdict:
    off = {**config.replaced_causes, **dict.fromkeys(config.disabled_causes, "disabled-causes")}
    filed, own_packages = with_own_marks(filing, config.bug_reports), [config.project.package] if config.project else []
    supported = (Requirement(*bound) for rule in config.supported for bound in rule.versions.items())
    project = replace(project, supported=(*project.supported, *supported))
    diagnosis = diagnose(
        readings,
        off,
        filed,
        platform=platform,
        local=local,
        own_packages=own_packages,
        project=project,
        answers=found,
        until=until,
    )
    own = list(project_findings(config, diagnosis, readings))
    # A project's rule leads when it names the very error. One that goes by versions alone comes last.
    exact = [finding for finding in own if finding.confidence is Confidence.CONFIRMED]
    diagnosis = deferring_to(exact, diagnosis)
    built_in = [
        finding
        for finding in diagnosis.suspected
        if config.min_confidence == "likely" or finding.confidence is Confidence.CONFIRMED
    ]
    too_unsure = [finding for finding in diagnosis.suspected if finding not in built_in]
    silenced = (
        *(Silenced(finding, off[finding.cause]) for finding in diagnosis.disabled),
        *(Silenced(finding, "min-confidence") for finding in too_unsure),
    )
    suspected = (*exact, *built_in, *(finding for finding in own if finding not in exact))
    notes = (
        *(replace(finding, confidence=Confidence.NOTE, reason=_TOO_UNSURE) for finding in too_unsure),
        *(finding for finding in diagnosis.findings if not finding.suspected),
    )
    replies = tuple(answers(config, diagnosis, readings))
    asking = asking_for(config, diagnosis, readings, filing, is_answered=bool(replies))
    return Verdict(readings, diagnosis, suspected, notes, config, links, silenced, replies, asking)


def unjudged(reason: str | None) -> Verdict:
    """The empty verdict of an issue that is left alone."""
    return replace(judge(()), left_alone=reason)
