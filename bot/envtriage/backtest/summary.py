"""The counts that the terminal and the page both show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from envtriage.backtest.feedback import Feedback
from envtriage.backtest.rows import Row
from envtriage.triage.marker import Kind


@dataclass(frozen=True, slots=True)
class Reception:
    """Counts of issues."""

    cause: str
    said: int
    label_removed: int | None
    """None where no events are known."""
    thumbed_down: int


@dataclass(frozen=True, slots=True)
class Summary:
    source: str
    issues: int
    period: str | None
    with_report: int
    commented: int
    diagnosed: int
    asked: int
    left_alone: dict[str, int]
    causes: dict[str, list[int]]
    """The numbers of the issues by their lead cause, the most common cause first."""
    reception: tuple[Reception, ...]
    remarks: tuple[str, ...]
    """Sentences on how to read the counts."""

    def share(self, count: int) -> str:
        return f"{count / (self.issues or 1):.1%}"


def summarise(source: str, rows: Sequence[Row], remarks: Sequence[str]) -> Summary:
    causes: dict[str, list[int]] = defaultdict(list)
    feedback: dict[str, list[Feedback]] = defaultdict(list)
    for row in rows:
        if row.causes:
            causes[row.causes[0]].append(row.number)
        for entry in row.feedback:
            feedback[entry.cause].append(entry)
    if settled := sum(bool(row.first_comment and not row.comment) for row in rows):
        remarks = [f"{settled:,} more would have got a comment when opened, which a later report settled.", *remarks]
    days = [row.day for row in rows if row.day]
    return Summary(
        source=source,
        issues=len(rows),
        period=f"{min(days)} to {max(days)}" if days else None,
        with_report=sum(row.has_report for row in rows),
        commented=sum(row.comment is not None for row in rows),
        diagnosed=sum(row.kind is Kind.DIAGNOSIS for row in rows),
        asked=sum(row.kind is Kind.REQUEST for row in rows),
        left_alone=dict(Counter(row.left_alone for row in rows if row.left_alone).most_common()),
        causes=dict(sorted(causes.items(), key=lambda item: (-len(item[1]), item[0]))),
        reception=tuple(sorted(map(_reception, feedback.values()), key=lambda entry: (-entry.said, entry.cause))),
        remarks=tuple(remarks),
    )


def _reception(entries: Sequence[Feedback]) -> Reception:
    removals = [entry.label_removed for entry in entries if entry.label_removed is not None]
    thumbed_down = sum(entry.thumbs_down > 0 for entry in entries)
    return Reception(entries[0].cause, len(entries), sum(removals) if removals else None, thumbed_down)
