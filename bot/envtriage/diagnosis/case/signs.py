"""A symptom in its place, and which of the author's texts holds it."""

from collections.abc import Iterator
from dataclasses import dataclass

from envtriage.diagnosis.findings import Evidence, evidence_at
from envtriage.diagnosis.knowledge.vocabulary import Version, version_in
from envtriage_parsers import Reading
from envtriage_parsers.details.occurrence import Occurrence


@dataclass(frozen=True, eq=False)
class Sign(Occurrence):
    source: int
    """Which of the author's texts holds it."""

    @property
    def place(self) -> tuple[int, int]:
        """Its text and its line, which sort in the order of writing."""
        return self.source, self.symptom.line

    @property
    def is_in_a_report(self) -> bool:
        return bool(self.failure and self.failure.in_report)

    def version(self, capture: str) -> Version | None:
        return version_in(self.value(capture))

    def evidence(self) -> list[Evidence]:
        lines = range(self.symptom.line, min(self.symptom.last_line, self.symptom.line + 2) + 1)
        found = (evidence_at(self.reading, self.source, line, self.symptom.text) for line in lines)
        return [item for item in found if item.text]


def signs_in(reading: Reading, source: int) -> Iterator[Sign]:
    failures = {id(symptom): failure for failure in reading.failures for symptom in failure.symptoms}
    return (Sign(symptom, reading, failures.get(id(symptom)), source) for symptom in reading.symptoms)
