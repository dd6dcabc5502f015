"""The toolkit that compiles is the wrong one, or is one of several."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, hardware, releases
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers, series_of

_MISMATCH, _SEVERAL = "toolkit-mismatch", "multiple-toolkits"


def toolkit_mismatch(case: Case) -> Iterator[Finding]:
    toolkit, built = case.machine.toolkit(), case.machine.built_cuda("torch")
    # Whoever builds torch itself has no released torch to fit.
    is_released = releases.release_of(case.machine.version_of("torch"))
    differs = toolkit and built and numbers(toolkit.version)[0] != numbers(built.version)[0]
    is_unexplained = differs and is_released and not case.shown("out-of-room")
    if sign := case.first("toolkit-refused") or (case.first("nvcc-failed") if is_unexplained else None):
        nvcc, torch = (
            sign.value("nvcc") or (toolkit and toolkit.version),
            sign.value("torch") or (built and built.version),
        )
        yours = f"CUDA {quote(torch)}" if torch else "another"
        used = f"the nvcc of CUDA {quote(nvcc)}" if nvcc else "another toolkit's nvcc"
        summary = f"The build uses {used}, but your torch is built with {yours}."
        fix = _use_toolkit(case, torch) if torch else Fix("Set CUDA_HOME to a toolkit that matches torch.version.cuda.")
        yield case.finding(_MISMATCH, case.weigh(sign), summary, [sign, toolkit, built], fix)
    if sign := case.first("host-compiler-refused"):
        nvcc = sign.value("nvcc") or (toolkit and toolkit.version)
        highest = sign.value("highest") or (nvcc and hardware.highest_gcc(nvcc))
        if highest and case.shell == "sh":
            exports = f"export CC=gcc-{highest} CXX=g++-{highest} NVCC_PREPEND_FLAGS='-ccbin g++-{highest}'"
            fix = Fix(f"Install GCC {highest}, and build again after:", (exports,))
        else:
            fix = Fix("Use an older host compiler, or a newer CUDA toolkit.")
        summary = "The host compiler is too new for this CUDA toolkit."
        yield case.finding(_MISMATCH, case.weigh(sign), summary, [sign, toolkit, *case.machine.all("gcc")[:1]], fix)
    if (sign := case.first("assembler-too-old")) and not case.shown("ptx-too-new"):
        summary = "The ptxas that runs belongs to an older CUDA toolkit than the compiler that feeds it."
        fix = Fix(
            "Put one toolkit's bin folder first on PATH. This shows where each comes from:", _where(case, "nvcc ptxas")
        )
        yield case.finding(_MISMATCH, case.weigh(sign), summary, [sign], fix)
    if sign := case.first("toolkit-too-old"):
        summary = f"The build needs CUDA {quote(sign.value('needed'))} or later, but finds an older nvcc."
        fits = built and not hardware.is_older(built.version, sign.value("needed"))
        fix = _use_toolkit(case, (built and fits and built.version) or sign.value("needed"))
        yield case.finding(_MISMATCH, case.weigh(sign), summary, [sign, toolkit], fix)


def _where(case: Case, programs: str) -> tuple[str, ...]:
    return (f"where.exe {programs}" if case.shell == "powershell" else f"which -a {programs}",)


def _use_toolkit(case: Case, cuda: str) -> Fix:
    release = series_of(cuda)
    if case.shell == "powershell":
        folder = rf"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v{release}"
        return Fix(f"Install the CUDA {release} toolkit, and build again after:", (f"$env:CUDA_PATH = '{folder}'",))
    on_disk = (fact for fact in case.machine.all("cuda", Role.ON_DISK) if numbers(fact.version)[:2] == numbers(release))
    path = next((fact.path for fact in on_disk if fact.path), None)
    text = (
        f"{'You have' if path else 'Install'} the CUDA {release} toolkit{'; ' if path else ', and '}build again after:"
    )
    return Fix(text, _select(path or f"/usr/local/cuda-{release}"))


def _select(path: str) -> tuple[str, ...]:
    return (f"export CUDA_HOME={fixes.sh_path(path)}", 'export PATH="$CUDA_HOME/bin:$PATH"')


def multiple_toolkits(case: Case) -> Iterator[Finding]:
    machine = case.machine
    picks = _distinct([fact for fact in machine.all("cuda", Role.ON_DISK) if fact.via])
    if len(picks) > 1:
        failure = case.failure("build")
        summary = " but ".join(f"{quote(fact.via)} picks CUDA {quote(fact.version)}" for fact in picks[:2]) + "."
        built = machine.built_cuda("torch")
        right = next((f for f in picks if built and numbers(f.version)[0] == numbers(built.version)[0]), picks[0])
        commands = _select(right.path) if right.path and case.shell == "sh" else ()
        fix = Fix(f"Point PATH and CUDA_HOME at one toolkit{':' if commands else '.'}", commands)
        rows = [Row(fact.via or "", fact.version, quote(fact.path) if fact.path else "") for fact in picks]
        confidence = Confidence.LIKELY if failure else Confidence.NOTE
        yield case.finding(_SEVERAL, confidence, summary, [*picks, failure], fix, "CUDA toolkit", rows)

    for sign in case.shown("headers-differ"):
        nvcc, headers = sign.value("nvcc"), sign.value("headers")
        if not nvcc or numbers(nvcc)[:2] != numbers(headers)[:2]:
            which = f"CUDA {quote(nvcc)} and {quote(headers)}" if nvcc else "two CUDA releases"
            fix = Fix(
                "Take both from one toolkit, or from wheels of one release. This lists each nvcc:", _where(case, "nvcc")
            )
            summary = f"The build takes nvcc and the CUDA headers from {which}."
            yield case.finding(_SEVERAL, case.weigh(sign), summary, [sign, *picks], fix)

    # Several versions on one line say what is installed. Spread over a text, they say what was tried.
    stated = machine.all("cuda", Role.STATED)
    stated = _distinct([fact for fact in stated if fact.line == stated[0].line])
    in_form = any(
        report.format == "tensorflow-issue-form" and set(stated) <= set(report.facts) for report in machine.reports
    )
    tried = stated and re.search(r"(?i)\b(?:tried|tested|or|also)\b", machine.evidence(stated[0]).text)
    if len(stated) > 1 and in_form and not tried and (complaint := case.first("build-fails")):
        both = f"{quote(stated[0].version)} and {quote(stated[1].version)}"
        summary = f"CUDA {both} are both installed, and the build picks one."
        fix = Fix(
            "Make CUDA_HOME, PATH and /usr/local/cuda name one toolkit. This lists those on PATH:", _where(case, "nvcc")
        )
        unrelated = case.shown("exception") or case.failure("import", "kernel")
        yield case.finding(
            _SEVERAL, Confidence.NOTE if unrelated else Confidence.LIKELY, summary, [stated[0], complaint], fix
        )


def _distinct(facts: list[Fact]) -> list[Fact]:
    by_release: dict[tuple[int, ...], Fact] = {}
    for fact in facts:
        if len(release := numbers(fact.version)[:2]) == 2:
            by_release.setdefault(release, fact)
    return list(by_release.values())
