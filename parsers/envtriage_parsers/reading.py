"""All that is read from one text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from envtriage_parsers.errors.failures import Failure
from envtriage_parsers.model import Report, Symptom
from envtriage_parsers.text.structure import Structure


@dataclass(frozen=True, slots=True)
class Reading:
    lines: Sequence[str]
    """The text's lines, without colour codes, quote marks, log prefixes and what GitHub hides."""
    reports: tuple[Report, ...]
    symptoms: tuple[Symptom, ...]
    failures: tuple[Failure, ...] = ()
    structure: Structure = field(default_factory=Structure)
