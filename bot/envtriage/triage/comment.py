"""Renders a verdict as the bot's comment. The wording is in templates/."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from envtriage.diagnosis import differences
from envtriage.diagnosis.findings import Evidence, Fix
from envtriage.triage import markdown
from envtriage.triage.marker import Kind, Marker

if TYPE_CHECKING:
    from envtriage.triage.thread import Recheck
    from envtriage.triage.verdict import Verdict

_MOST_CAUSES = 3
_MOST_COMMANDS_LENGTH = 3000
_LONGEST_COMMENT = 60_000


def _evidence_block(evidence: Sequence[Evidence]) -> str:
    """Code spans, which wrap. A fence would hide the end of a long error, and look like a command."""
    lines = dict.fromkeys(markdown.code(item.text.strip(), longest=300) for item in evidence)
    return "\\\n".join(f"> {line}" for line in list(lines)[:5])


def _commands_block(fix: Fix) -> str:
    # A command cut short could do harm, so it is shown whole or not at all.
    if sum(map(len, fix.commands)) > _MOST_COMMANDS_LENGTH:
        return "(The commands are too long for a comment. `envtriage check` prints them.)"
    return markdown.block(fix.commands, fix.shell)


TEMPLATES = Environment(
    loader=PackageLoader("envtriage.triage"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    prose=markdown.prose,
    code=markdown.code,
    cell=markdown.cell,
    evidence=_evidence_block,
    commands=_commands_block,
)


def render_comment(
    verdict: "Verdict", kind: Kind, recheck: "Recheck | None" = None, remarks: Sequence[str] = ()
) -> str:
    """`remarks` are sentences on what could not be read."""
    machines = verdict.diagnosis.machines
    context = {
        "marker": Marker(kind, recheck.comment.id if recheck else 0),
        "diagnosis": verdict.diagnosis,
        "suspected": verdict.suspected[:_MOST_CAUSES],
        "notes": verdict.notes,
        "config": verdict.config,
        "rules": {rule.id: rule for rule in verdict.config.rules},
        "links": verdict.links,
        "collector": _collector(verdict),
        "own_collector": not verdict.config.collector_command,
        "recheck": recheck,
        "remarks": [*remarks, *reading_problems(verdict)],
        "differences": differences(*machines[:2]) if len(machines) > 1 else [],
    }
    template = TEMPLATES.get_template(f"{kind.value}.md.j2")
    body = template.render(context, folded=True)
    return body if len(body) <= _LONGEST_COMMENT else template.render(context, folded=False)


def reading_problems(verdict: "Verdict") -> list[str]:
    """Only the newest text with a report counts, so that a second, whole paste clears the remark."""
    newest = next((reading.reports for reading in reversed(verdict.readings) if reading.reports), ())
    problems = dict.fromkeys(report.problem for report in newest if report.problem)
    return [
        f"The report could not be read in full: {problem}. A fault may be hidden in the rest." for problem in problems
    ]


def _collector(verdict: "Verdict") -> Fix:
    platform = verdict.diagnosis.platform
    custom = verdict.config.collector_command
    commands = tuple(custom.splitlines()) if custom else verdict.links.collector_commands(platform)
    return Fix("", commands, "powershell" if platform == "windows" else "sh")
