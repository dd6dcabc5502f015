"""The labels that the bot may set. No name is ever built from a reporter's text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from envtriage.diagnosis import CAUSES, Machine
from envtriage.diagnosis.findings import Finding
from envtriage.triage.config import Config, Generation, Routing

_ROUTES: dict[Routing, dict[str | None, str]] = {
    "gpu": {name: f"gpu: {name}" for name in get_args(Generation)},
    "cuda": {str(major): f"cuda: {major}" for major in range(8, 20)},
    "platform": {name: f"platform: {name}" for name in ("linux", "wsl", "windows", "macos")},
    "rocm": {"rocm": "rocm"},
}


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    color: str
    description: str
    states_verdict: bool = True
    """Such a label follows a comment and is the bot's own. The others may be in general use in the repository."""


def catalogue(config: Config) -> dict[str, Label]:
    """Every label that the bot may set or remove, by its name in lower case, as GitHub compares them."""
    names = config.labels
    meanings = {cause: entry.meaning for cause, entry in CAUSES.items()}
    meanings |= {rule.id: " ".join(rule.message.split()) for rule in config.rules}
    labels = [
        *(
            Label(name, "c5def5", "From the reporter's environment", states_verdict=False)
            for route in config.routing_labels
            for name in _ROUTES[route].values()
        ),
        *(Label(rule.label, "f9d0c4", meanings[rule.id][:100], False) for rule in config.rules if rule.label),
        *(Label(name, "f9d0c4", text[:100]) for cause, text in meanings.items() if (name := names.of_cause(cause))),
        Label(names.mismatch, "d93f0b", "Versions in the reporter's environment do not fit together"),
        Label(names.needs_report, "fbca04", "Waiting for an environment report"),
    ]
    return {label.name.lower(): label for label in labels}


def of_diagnosis(suspected: Sequence[Finding], config: Config) -> Iterator[str]:
    chosen = {rule.id: rule.label for rule in config.rules if rule.label}
    yield config.labels.mismatch
    if suspected[0].cause not in chosen and (name := config.labels.of_cause(suspected[0].cause)):
        yield name
    yield from (chosen[finding.cause] for finding in suspected if finding.cause in chosen)


def of_routing(machines: Sequence[Machine], config: Config) -> Iterator[str]:
    for route in config.routing_labels:
        for machine in machines:
            yield from (_ROUTES[route][value] for value in _values(machine, route) if value in _ROUTES[route])


def _values(machine: Machine, route: Routing) -> list[str | None]:
    if route == "gpu":
        return [gpu.generation for gpu in machine.gpus]
    if route == "cuda":
        return [(machine.version_of("cuda") or "").partition(".")[0]]
    return [machine.platform if route == "platform" else machine.accelerator]
