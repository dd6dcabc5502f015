"""Packages that are released in step with a framework, and are out of step."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases, tables
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage.diagnosis.machine import Machine
from envtriage.diagnosis.rules.missing import needs_gpu_library
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers, package_name

_CAUSE = "companion-mismatch"
_ALWAYS_WHEELS = ("torchvision", "torchaudio")
# The other two are often rebuilt for the torch at hand under a release's number, so their pins need an error.
_COMPANIONS = (*_ALWAYS_WHEELS, "xformers", "vllm")


def companion_mismatch(case: Case) -> Iterator[Finding]:
    yield from _jax(case)
    for name in _COMPANIONS:
        yield from _broken_pin(case, name)
    yield from _sglang_kernel(case)
    yield from _triton(case)
    if (sign := case.first("torchvision-ops-missing")) and not _is_not_the_release(case.machine, sign):
        summary = "torchvision's compiled part does not load: it is of another release or variant than your torch."
        grounds = [sign, case.machine.fact_of("torch"), case.machine.fact_of("torchvision")]
        yield case.finding(_CAUSE, case.weigh(sign), summary, grounds, _matching(case.machine, "torchvision"))
    for sign in case.shown("xformers-not-loaded"):
        if sign.value("built") != sign.value("torch"):
            summary = (
                f"xformers is built for torch {quote(sign.value('built'))}, but you have {quote(sign.value('torch'))}."
            )
            fix = _matching(case.machine, "xformers", sign.value("torch"))
            yield case.finding(_CAUSE, case.weigh(sign, _xformers_error(case)), summary, [sign], fix)
    if sign := case.first("companion-refused"):
        name, wanted = package_name(sign.value("package")), sign.value("wanted")
        summary = f"{quote(name)} is {quote(sign.value('found'))}, but its companion needs {quote(wanted)}."
        fix = Fix("Install that version:", fixes.pip("install", f"{name}=={wanted}"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)


def _xformers_error(case: Case) -> Sign | None:
    errors = (sign for sign in case.shown("exception") if "memory_efficient_attention" in sign.value("message"))
    return next(errors, None) or case.failure_naming("xformers")


def _pin(machine: Machine, companion: Fact, on: str) -> tuple[str, Fact | None] | None:
    """A pin that the report prints beats the table."""
    if printed := machine.one(on, Role.REQUIRED, owner=companion.component):
        return printed.version or "", printed
    release = releases.release_of(companion.version) or ""
    # 0.0.28 may be what a cut left of 0.0.28.post3.
    known = tables.load("pins")[companion.component]["releases"] if machine.may_be_cut(companion) else ()
    candidates = [release, *(other for other in known if other.startswith(release))]
    pin, *others = {releases.pins(companion.component, candidate).get(on) for candidate in candidates}
    return (pin, None) if pin and not others else None


def _failure_in(case: Case, name: str) -> Sign | None:
    """A name that the package does not export is the caller's mistake, under any torch."""
    sign = case.failure_naming(name)
    return None if sign and re.search(rf"cannot import name '[A-Za-z]\w*' from '{name}[.']", sign.line) else sign


def _broken_pin(case: Case, name: str) -> Iterator[Finding]:
    machine = case.machine
    companion, torch = machine.fact_of(name), machine.fact_of("torch")
    release = releases.release_of(torch.version) if torch else None
    pin = companion and _pin(machine, companion, "torch")
    if not (companion and torch and release and pin) or releases.satisfies(release, pin[0].split("+")[0]):
        return
    error = _failure_in(case, name) or (case.first("torchvision-ops-missing") if name == "torchvision" else None)
    error = error or (case.missing_operator if name == "vllm" else None)
    wanted = pin[0].removeprefix("==")
    # Another patch of the same series nearly always works.
    another_series = numbers(wanted)[:2] != numbers(release)[:2]
    observed = Role.STATED not in (companion.role, torch.role) and "conda" not in (companion.via, torch.via)
    fatal = another_series and observed and name in _ALWAYS_WHEELS
    confidence = case.weigh_fact("import", error) if error or fatal else Confidence.NOTE
    summary = f"{name} {quote(companion.version)} needs torch {quote(wanted)}, but you have {quote(torch.version)}."
    if name != "vllm":
        fix = _matching(machine, name)
    elif numbers(wanted) < numbers(release) and not fixes.runs_on_gpus(machine, wanted):
        fix = Fix("That torch predates your GPU, so upgrade vLLM instead:", fixes.pip("install --upgrade", "vllm"))
    else:
        commands = fixes.pip("install", f"torch{pin[0]}", f"vllm=={companion.version}")
        fix = Fix("Install the torch that it needs:", commands)
    rows = [Row("Installed", torch.version, at_fault=True), Row(f"Needed by {name}", wanted)]
    yield case.finding(_CAUSE, confidence, summary, [error, companion, torch, pin[1]], fix, "torch", rows)


def _matching(machine: Machine, name: str, torch: str | None = None) -> Fix:
    release = releases.release_of(torch or machine.version_of("torch"))
    if release and (match := releases.release_for(name, release)):
        command = fixes.reinstall(f"{name}=={match}", index=fixes.variant_index(machine))
        return Fix(f"Install the {name} that is made for your torch:", command)
    return Fix("Reinstall both in one command, from one index:", fixes.pip("install --force-reinstall", "torch", name))


def _is_not_the_release(machine: Machine, sign: Sign) -> bool:
    """The releases fit, and either the CUDA variants do not, which is another cause, or the report is newer."""
    torch, vision = machine.fact_of("torch"), machine.fact_of("torchvision")
    pin = vision and _pin(machine, vision, "torch")
    if not (torch and vision and pin and releases.satisfies(torch.version or "", pin[0])):
        return False
    majors = {numbers(fact.version)[0] for name in ("torch", "torchvision") if (fact := machine.built_cuda(name))}
    return machine.sources[vision] > sign.source or len(majors) == 2


def _sglang_kernel(case: Case) -> Iterator[Finding]:
    """Its Python code calls the kernels of one exact release."""
    sglang = case.machine.fact_of("sglang")
    # Another release would miss the same CUDA library.
    error = case.failure_naming("sgl-kernel") if sglang and not any(map(needs_gpu_library, case.signs)) else None
    for name in ("sgl-kernel", "sglang-kernel"):
        kernel, pin = case.machine.fact_of(name), sglang and _pin(case.machine, sglang, name)
        if sglang and kernel and pin and not releases.satisfies(kernel.version or "", pin[0]):
            summary = (
                f"sglang {quote(sglang.version)} needs {quote(name + pin[0])}, but you have {quote(kernel.version)}."
            )
            fix = Fix("Install that version:", fixes.pip("install", name + pin[0]))
            confidence = Confidence.LIKELY if error else Confidence.NOTE
            yield case.finding(_CAUSE, confidence, summary, [error, sglang, kernel], fix)


def _triton(case: Case) -> Iterator[Finding]:
    torch, triton = case.machine.fact_of("torch"), case.machine.fact_of("triton")
    wanted = releases.triton_for(torch.version) if torch else None
    fits = triton and numbers(triton.version)[:2] == numbers(wanted)
    # Whoever runs a nightly or a source build is working on this very interface.
    if (sign := case.first("triton-api-differs")) and not fits and (wanted or not torch):
        name = "triton-windows" if case.platform == "windows" else "triton"
        fix = Fix("Install the Triton that your torch pins; `pip check` names it.")
        if wanted:
            fix = Fix("Install the Triton that your torch is made for:", fixes.pip("install", f"{name}=={wanted}.*"))
        summary = "Your Triton is of another release than your torch's compiler is made for."
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, torch, triton], fix)


def _plugin_skipped(plugin: str, jaxlib: str) -> str:
    return f"JAX skips its CUDA plugin {quote(plugin)}, because jaxlib is {quote(jaxlib)}."


def _jax(case: Case) -> Iterator[Finding]:
    machine = case.machine
    jax, jaxlib = machine.fact_of("jax"), machine.fact_of("jaxlib")
    plugins = [fact for major in (12, 13) if (fact := machine.fact_of(f"jax-cuda{major}-plugin"))]
    sign = case.first("jaxlib-refused", "jax-plugin-skipped")
    names = [fact.component for fact in plugins] or [sign.value("plugin") if sign else ""]
    extra = next((f"[cuda{major}]" for major in (12, 13) if str(major) in names[0]), "")
    fix = Fix("Upgrade them together:", fixes.pip("install --upgrade", f"jax{extra}", "jaxlib"))
    if sign and sign.kind == "jaxlib-refused":
        summary = f"jaxlib {quote(sign.value('jaxlib'))} does not fit your release of jax."
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)
    elif sign:
        summary = _plugin_skipped(sign.value("version"), sign.value("jaxlib"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)
    if refused := case.first("jax-plugin-refused"):
        together = fix if extra else Fix("Install the releases of jax, jaxlib and the plugin that belong together.")
        yield case.finding(_CAUSE, case.weigh(refused), "A JAX plugin is made for another jaxlib.", [refused], together)
    if not jaxlib or jaxlib.role is Role.STATED or not (release := releases.release_of(jaxlib.version)):
        return
    if jax and releases.release_of(jax.version) and numbers(jax.version)[:3] < numbers(release)[:3]:
        summary = f"jaxlib {quote(release)} is newer than jax {quote(jax.version)}, which refuses it."
        if not release.startswith(jax.version or ""):
            yield case.finding(
                _CAUSE, case.weigh_fact("import", case.failure_naming("jax")), summary, [jax, jaxlib], fix
            )
    for plugin in plugins:
        other = releases.release_of(plugin.version)
        if other and not (other.startswith(release) or release.startswith(other)) and not machine.gpu_works:
            summary = _plugin_skipped(other, release)
            yield case.finding(_CAUSE, case.weigh_fact("gpu"), summary, [plugin, jaxlib], fix)
