"""Packages that are released in step are out of step."""

from collections.abc import Iterator

from envtriage import atlas
from envtriage.diagnosis.advice.goals.packages import (
    KERNEL_OF_THE_CHECKOUT,
    CompanionOfTorch,
    JaxInStep,
    Satisfied,
    TritonOfTorch,
)
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import Machine
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import EVERY_VENDOR, NOTHING, Area, Breaks, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Version
from envtriage.diagnosis.queries import damage
from envtriage.diagnosis.queries.names.dating import gaps, gaps_in_names
from envtriage.diagnosis.queries.pins import pin_of
from envtriage_parsers import Role
from envtriage_parsers.libraries import library_in
from envtriage_parsers.versions import numbers, package_name

# These are always installed as wheels, whose compiled part loads at import.
_ALWAYS_WHEELS = ("torchvision", "torchaudio")
# The other two are often rebuilt for the torch at hand under a release's number, so their pins need an error.
_COMPANIONS = (*_ALWAYS_WHEELS, "xformers", "vllm")


def find(case: Case) -> Iterator[Fault]:
    yield from _jax_refuses(case)
    yield from _jax_versions(case)
    for name in _COMPANIONS:
        yield from _broken_pin(case, name)
    yield from _sglang_kernel(case)
    yield from _triton(case)
    yield from _torchvision_does_not_load(case)
    for sign in case.shown("xformers-not-loaded"):
        built, torch = sign.value("built"), sign.value("torch")
        if built != torch:
            summary = f"xformers is built for torch {quote(built)}, but you have {quote(torch)}."
            goal = CompanionOfTorch("xformers", Version(torch))
            yield fault_behind(sign, summary, goal, also=[_xformers_error(case)], area=Area(import_of="xformers"))
    for sign in case.shown("companion-refused"):
        name, wanted = package_name(sign.value("package")), sign.value("wanted")
        summary = f"{quote(name)} is {quote(sign.value('found'))}, but its companion needs {quote(wanted)}."
        yield fault_behind(sign, summary, Satisfied(Requirement(name, f"=={wanted}")))


def _xformers_error(case: Case) -> Sign | None:
    errors = (sign for sign in case.shown("exception") if sign.has("xformers-attention"))
    return next(errors, None) or case.failed_import_of("xformers")


def _failures_in(case: Case, name: str) -> list[Sign | None]:
    sign = case.failed_import_of(name)
    # A name that the package does not export is the caller's mistake, under any torch.
    is_callers = sign and name in sign.parts("package-of-public-name")
    lacking = (gap.need.signs[0] for gap in gaps(case) if (gap.need.caller, gap.package) == (name, "torch"))
    own = {"torchvision": case.first("torchvision-ops-missing"), "vllm": case.missing_operator}
    return [None if is_callers else sign, own.get(name), *lacking]


def _failed_operators(case: Case, name: str) -> Iterator[Sign]:
    """A compiled part for another torch may load, and register its operators under the wrong keys."""
    for sign in case.errors:
        failed = damage.route_of(case, sign)
        is_dispatched = failed.last_file.endswith("/torch/_ops.py") and name in failed.packages
        if is_dispatched and failed.message.is_a_misdispatched_operator:
            yield sign


def _broken_pin(case: Case, name: str) -> Iterator[Fault]:
    machine = case.machine
    companion, torch, pin = machine.version(name), machine.version("torch"), pin_of(case, name, "torch")
    if not (companion and torch and torch.release and pin) or pin.accepts(Version(torch.release)):
        return
    # Another patch of the same series nearly always works.
    is_fatal = name in _ALWAYS_WHEELS and pin.lowest.series != torch.series
    is_certain = is_fatal and companion.is_observed and torch.is_observed and not _was_imported(case, name)
    wanted = pin.specifier.removeprefix("==")
    yield Fault(
        f"{name} {quote(companion)} needs torch {quote(wanted)}, but you have {quote(torch)}.",
        CompanionOfTorch(name, torch),
        explains=[*_failures_in(case, name), *(_failed_operators(case, name) if is_fatal else ())],
        evidence=[companion, torch, pin],
        breaks=Breaks(import_of=name) if is_certain else NOTHING,
        area=Area(import_of=name),
        subject="torch",
        rows=[Row("Installed", torch.text, at_fault=True), Row(f"Needed by {name}", wanted)],
    )


def _was_imported(case: Case, name: str) -> bool:
    return any(fact.path for fact in case.machine.all(name, Role.LOADED))


def _torchvision_does_not_load(case: Case) -> Iterator[Fault]:
    machine = case.machine
    torch, vision, pin = machine.version("torch"), machine.version("torchvision"), pin_of(case, "torchvision", "torch")
    fitting = vision if torch and pin and pin.accepts(torch) else None
    cuda_majors = {cuda.major for name in ("torch", "torchvision") if (cuda := machine.built_cuda(name))}
    # Releases that fit, in variants that do not, are another cause.
    if fitting and len(cuda_majors) == 2:
        return
    for sign in case.shown("torchvision-ops-missing"):
        summary = "torchvision's compiled part does not load: it is of another release or variant than your torch."
        goal = CompanionOfTorch("torchvision", torch)
        yield fault_behind(sign, summary, goal, torch, vision, cleared_by=[fitting.fact] if fitting else [])


def _sglang_kernel(case: Case) -> Iterator[Fault]:
    """Its Python code calls the kernels of one exact release."""
    sglang, misfits = case.machine.version("sglang"), list(_misfits_of_the_kernel(case))
    # Another release would miss the same CUDA library.
    lacks_library = any(library_in(sign.value("library")) for sign in case.shown("library-not-found"))
    for name in ("sgl-kernel", "sglang-kernel"):
        kernel, pin = case.machine.version(name), sglang and pin_of(case, "sglang", name)
        if kernel and pin and not pin.accepts(kernel):
            summary = f"sglang {quote(sglang)} needs {quote(pin)}, but you have {quote(kernel)}."
            error = None if lacks_library else case.failed_import_of("sgl-kernel")
            yield Fault(summary, Satisfied(pin), [*misfits, error], [sglang, kernel], area=Area(import_of="sgl-kernel"))
            return
    if misfits:
        # A checkout keeps its last release's number, whatever it has come to need since.
        summary = "The call does not fit your sgl_kernel: the calling code is written for another release of it."
        yield Fault(summary, KERNEL_OF_THE_CHECKOUT, misfits, [sglang, case.machine.version("sgl-kernel")])


def _misfits_of_the_kernel(case: Case) -> Iterator[Sign]:
    """The errors that say that one of its functions is missing, or takes other arguments."""
    yield from (sign for gap in gaps(case) if gap.package == "sgl-kernel" for sign in gap.need.signs)
    for sign in case.shown("signature-differs", "exception") if case.machine.fact_of("sglang") else ():
        call = sign.part("misfit-function")
        is_elsewhere = any(frame.package not in ("sglang", "sgl_kernel") for frame in sign.frames[-1:])
        if call and not is_elsewhere and (known := atlas.python_name(f"sgl_kernel.{call}")) and known.releases:
            yield sign


def _triton(case: Case) -> Iterator[Fault]:
    torch, triton = case.machine.version("torch"), case.machine.version("triton")
    wanted = releases.triton_for(torch.text) if torch else None
    # Whoever runs a nightly or a source build is working on this very interface.
    if (torch and not wanted) or (triton and triton.series == numbers(wanted)):
        return
    for name, gap in gaps_in_names(case):
        # Hardly any code but torch's uses Triton's compiler.
        is_torchs = gap.need.caller == "torch" if name.caller else name.path.startswith("triton.compiler.")
        if gap.package == "triton" and is_torchs:
            summary = f"Your Triton is of another release than your torch's compiler is made for. {gap.sentence}"
            yield Fault(summary, TritonOfTorch(wanted), name.signs, [torch, triton])


def _jax_plugins(machine: Machine) -> dict[str, Version]:
    names = (f"jax-cuda{major}-plugin" for major in (12, 13))
    return {name: version for name in names if (version := machine.version(name))}


def _plugin_skipped(plugin: str, jaxlib: str) -> str:
    return f"JAX skips its CUDA plugin {quote(plugin)}, because jaxlib is {quote(jaxlib)}."


def _jax_refuses(case: Case) -> Iterator[Fault]:
    plugin = next(iter(_jax_plugins(case.machine)), None)
    for sign in case.shown("jaxlib-refused"):
        summary = f"jaxlib {quote(sign.value('jaxlib'))} does not fit your release of jax."
        yield fault_behind(sign, summary, JaxInStep(plugin or "", sign.version("jaxlib")))
    for sign in case.shown("jax-plugin-skipped"):
        summary = _plugin_skipped(sign.value("version"), sign.value("jaxlib"))
        yield fault_behind(sign, summary, JaxInStep(plugin or sign.value("plugin")))
    for sign in case.shown("jax-plugin-refused"):
        yield fault_behind(sign, "A JAX plugin is made for another jaxlib.", JaxInStep(plugin))


def _jax_versions(case: Case) -> Iterator[Fault]:
    machine = case.machine
    jax, jaxlib, plugins = machine.version("jax"), machine.version("jaxlib"), _jax_plugins(machine)
    if not (jaxlib and jaxlib.is_observed and (release := jaxlib.release)):
        return
    goal = JaxInStep(next(iter(plugins), ""))
    if jax and jax.release and jax.numbers[:3] < jaxlib.numbers[:3] and not release.startswith(jax.text):
        summary = f"jaxlib {quote(release)} is newer than jax {quote(jax)}, which refuses it."
        yield Fault(summary, goal, [case.failed_import_of("jax")], [jax, jaxlib], Breaks(import_of="jax"))
    for plugin in plugins.values():
        other = plugin.release
        if other and not (other.startswith(release) or release.startswith(other)) and not machine.gpu_works:
            breaks = Breaks(gpu_work=True, gpu_is_seen=bool(machine.gpus), import_of="jax-plugins")
            yield Fault(_plugin_skipped(other, release), goal, evidence=[plugin, jaxlib], breaks=breaks)


CAUSE = Cause(
    id="companion-mismatch",
    meaning="packages that are released in step are out of step",
    why=(
        "torchvision, torchaudio, xformers and vLLM are compiled for one torch, and jax, jaxlib and the CUDA plugin "
        "for each other."
    ),
    raised="the pin of torchvision or torchaudio is broken, or a companion's compiled part does not load.",
    silent=(
        "the release has no exact pin any more (torchvision 0.29.1, torchaudio 2.11, xformers 0.0.35), either side is"
        " a nightly or source build, or vLLM or xformers imports in spite of its pin."
    ),
    remedy="install the companion's release for your framework.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=(
        "mixed-cuda-builds",
        "missing-library",
        "extension-abi-mismatch",
        "pin-violation",
        "package-too-old",
        "package-too-new",
    ),
)
