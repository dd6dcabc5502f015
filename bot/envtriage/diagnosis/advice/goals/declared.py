"""The goal for a package that the project declares, and that is absent."""

from collections.abc import Iterator
from dataclasses import dataclass

from envtriage.diagnosis.advice.solving.situation import Situation
from envtriage.diagnosis.case.project import Declared
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases, tables, variants
from envtriage.diagnosis.plans import Install, Plan
from envtriage.diagnosis.queries.declared import project_requirements


@dataclass(frozen=True)
class Installed:
    declared: Declared

    def plans(self, situation: Situation) -> Iterator[Plan]:
        name, project = self.declared.package, situation.case.project
        required = project_requirements(situation.case)
        # Such a package comes in a variant for the GPU, or from a place that only the project's own steps name.
        is_special = name in ("torch", *variants.COMPANIONS, *tables.load("advice")["extensions"], *project.sourced)
        if not (is_special or project.has_own_index):
            specifier = required[name].specifier if name in required else ""
            # The newest release meets a lower bound, and an upper one made up for it might be years old.
            is_open_above = releases.satisfies("99999", specifier)
            install = Install(name, "" if is_open_above else specifier, extras=self.declared.extras, is_named_here=True)
            yield Plan(
                f"Install {quote(name)} with that Python, or all that the project declares if more is missing",
                (install,),
            )
        yield Plan(f"Install what {quote(self.declared.file)} declares, by the project's own steps, with that Python")
