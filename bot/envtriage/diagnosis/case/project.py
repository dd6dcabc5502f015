"""What the project that the program belongs to says it needs."""

from dataclasses import dataclass

from envtriage.diagnosis.knowledge.vocabulary import Requirement


@dataclass(frozen=True)
class Project:
    requirements: tuple[Requirement, ...] = ()
    """No plan breaks one that holds."""
    locked: frozenset[str] | None = None
    """The packages in its lock file, where that was read."""
    sourced: frozenset[str] = frozenset()
    """The packages for which it names an index, a file or a repository of their own."""
