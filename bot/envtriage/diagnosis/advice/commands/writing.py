"""The one place where a plan becomes commands. A plan with any change that `Trust` refuses gets none."""

from collections.abc import Iterable

from envtriage.diagnosis.advice.commands import installers, shells, uv_projects
from envtriage.diagnosis.advice.commands.trust import Trust
from envtriage.diagnosis.advice.solving.situation import listed
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.findings import Fix, quote
from envtriage.diagnosis.plans import How, Image, Plan
from envtriage.diagnosis.queries.environment import Installer

_IN_WORDS = {
    Installer.POETRY: "With Poetry, {verb}",
    Installer.PIXI: "With pixi, {verb}",
    Installer.PDM: "With PDM, {verb}",
    Installer.PIPENV: "With Pipenv, {verb}",
    Installer.NIX: "With Nix, {verb}",
    Installer.PIPX: "In this application's own environment, {verb}",
    Installer.SYSTEM: "pip may not change your system's Python, so move your packages into a virtual environment "
    "(`python3 -m venv .venv`), and there {verb}",
}


def written(plan: Plan, stack: Stack, trust: Trust) -> Fix | None:
    environment = stack.environment
    if not all(map(trust.allows, plan.changes)) or not shells.can_spell(plan, environment):
        return None
    if any(environment.image_provides(one.package) and one.how is not How.AGAIN for one in plan.installs):
        plan = _as_another_image(plan, environment.image or "")
    if plan.installs and environment.installer in _IN_WORDS:
        return Fix(_in_words(plan, environment.installer), shell=environment.shell, plan=plan)
    if environment.installer is Installer.UV_PROJECT and (edits := uv_projects.edits_by_hand(plan, stack.case.project)):
        return Fix(_sentence(f"{plan.text}. {edits}", plan.then, "."), shell=environment.shell, plan=plan)
    steps = tuple(installers.steps_of(plan, stack))
    commands = shells.lines_of(plan, steps, environment, trust)
    then = list(plan.then)
    if steps and environment.installer is Installer.NOTEBOOK:
        then.append("restart the kernel")
    text, in_a_cell = _sentence(plan.text, then, ":" if commands else "."), shells.is_for_a_cell(plan, environment)
    return Fix(text, commands, environment.shell, plan, steps, in_a_cell)


def _sentence(text: str, then: Iterable[str], end: str) -> str:
    return f"{text}, then {listed(then)}{end}" if then else text + end


def _as_another_image(plan: Plan, image: str) -> Plan:
    """The plan, changed to ask for another tag of the image.

    An image's framework is compiled together with the rest, and a change by pip is lost with the container.
    """
    holding = tuple(
        installers.requirement_of(one) for one in plan.installs if one.package in ("torch", "vllm", "sglang")
    )
    holding = holding or tuple(map(installers.requirement_of, plan.installs[:1]))
    text = f"{plan.text}. Do that with another tag of the {image} image, and not with an installer inside it"
    return Plan(text, (Image(holding),))


def _in_words(plan: Plan, installer: Installer) -> str:
    def one_source(index: str | None) -> str:
        wanted = listed(quote(installers.requirement_of(one)) for one in plan.installs if one.index == index)
        return f"{wanted} from {quote(index)}" if index else wanted

    sources = ", and ".join(map(one_source, dict.fromkeys(one.index for one in plan.installs)))
    is_a_move = all(one.how in (How.RESOLVE, How.UPGRADE) for one in plan.installs)
    verb = "install" if installer is Installer.SYSTEM else "require" if is_a_move else "install anew"
    return _sentence(f"{plan.text}. {_IN_WORDS[installer].format(verb=verb)} {sources}", plan.then, ".")
