"""Which issues a back-test looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from envtriage.backtest.records import Record


class CannotSelect(ValueError):
    """The export lacks the field that a filter goes by."""


@dataclass(frozen=True, slots=True)
class Selection:
    labels: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    limit: int | None = None

    def admits(self, record: Record) -> bool:
        if record.is_pull_request or not set(map(str.lower, self.labels)) <= set(map(str.lower, record.labels or ())):
            return False
        if record.day is None:
            return not (self.since or self.until)
        return (self.since or date.min) <= record.day <= (self.until or date.max)

    def among(self, records: Sequence[Record]) -> list[Record]:
        """The records that are selected, in the order given. The limit keeps the newest."""
        if records and self.labels and all(record.labels is None for record in records):
            raise CannotSelect("the export has no labels to filter by: add `labels` to gh's --json")
        if records and (self.since or self.until) and not any(record.day for record in records):
            raise CannotSelect("the export has no dates to filter by: add `createdAt` to gh's --json")
        admitted = list(filter(self.admits, records))
        by_age = sorted(admitted, key=lambda record: (record.day or date.min, record.number), reverse=True)
        newest = set(map(id, by_age[: self.limit]))
        return [record for record in admitted if id(record) in newest]
