"""Commands worked out for the reporter's machine and shell."""

import re
import shlex
from collections.abc import Iterable

from envtriage.diagnosis import hardware, releases
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Fix, quote
from envtriage.diagnosis.machine import FRAMEWORKS, Machine
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers

TORCH_INDEX = "https://download.pytorch.org/whl"
SCRIPT = "python your_script.py"

_DRIVER_OR_NETWORK = re.compile(r"/nvidia/lib|driver|/wsl/|\.singularity|/compat|/efa/|ofi-nccl|mpi|ucx")
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]{0,80}(?:\[[\w-]{1,20}\])?[\w.,<>=!~*+]{0,120}", re.ASCII)


def pip(action: str, *requirements: str, index: str | None = None) -> tuple[str, ...]:
    """No command at all where a name is not plainly one."""
    if not requirements or not all(map(_REQUIREMENT.fullmatch, requirements)):
        return ()
    # PowerShell, cmd and sh all take double quotes; only single ones keep bash from expanding `!`.
    words = [
        word if re.fullmatch(r"[\w.=+-]+", word) else f"'{word}'" if "!" in word else f'"{word}"'
        for word in requirements
    ]
    return (" ".join(["python -m pip", action, *words, *(["--index-url", index] if index else [])]),)


def reinstall(*requirements: str, index: str | None = None) -> tuple[str, ...]:
    return pip("install --force-reinstall --no-deps", *requirements, index=index)


def sh_path(path: str) -> str:
    """The collector writes `~` and `$USER` for what is private. Only those two are left for the shell to expand."""
    path = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "", path[:500])
    home = "~/" if path.startswith("~/") else ""
    return home + '"$USER"'.join(part and shlex.quote(part) for part in path.removeprefix(home).split("$USER"))


def run_with(case: Case, variable: str, entries: Iterable[str]) -> tuple[str, ...]:
    """Run the reporter's program once with the variable set to these entries, or unset if there are none."""
    entries = list(entries)
    if case.shell == "powershell":
        value = _powershell_text(";".join(entries))
        return (f"$env:{variable} = {value}" if entries else f"Remove-Item Env:{variable}", SCRIPT)
    return (f"{variable}={':'.join(map(sh_path, entries))} {SCRIPT}" if entries else f"env -u {variable} {SCRIPT}",)


def run_with_library_folder(case: Case, folder: str) -> tuple[str, ...]:
    if case.shell == "powershell":
        # Convert-Path expands the `~` that stands for the home folder.
        return (f"$env:PATH = (Convert-Path -LiteralPath {_powershell_text(folder)}) + ';' + $env:PATH", SCRIPT)
    return run_with(case, "LD_LIBRARY_PATH", [folder, *entries_of(case, "LD_LIBRARY_PATH")])


def _powershell_text(text: str) -> str:
    return "'{}'".format(re.sub(r"[\x00-\x1f\u2018-\u201b]", "", text).replace("'", "''"))


def entries_of(case: Case, variable: str) -> list[str]:
    fact = case.machine.variable(variable)
    separator = ";" if case.shell == "powershell" else "[: ]" if variable == "LD_PRELOAD" else ":"
    entries = re.split(separator, (fact and fact.detail) or "")[:200]
    # A pasted `export` names the variable's earlier value, which nobody knows.
    return [entry for entry in entries if entry and not re.match(rf"\$\{{?{variable}", entry)]


def run_without(case: Case, variable: str, *offenders: str) -> tuple[str, ...]:
    """Other entries stay, since clusters find their driver through them."""
    entries = entries_of(case, variable)
    unwanted = {offender.rstrip("/\\") for offender in offenders}
    kept = [entry for entry in entries if entry.rstrip("/\\") not in unwanted]
    if len(kept) == len(entries):
        # The file was reached through a symbolic link, so go by the entry's last folders.
        tails = {tuple(offender.split("/")[-2:]) for offender in unwanted}
        kept = [entry for entry in entries if not tails & {tuple(entry.rstrip("/").split("/")[-2:])}]
    if len(kept) == len(entries):
        kept = [entry for entry in entries if _DRIVER_OR_NETWORK.search(entry)]
    if any("***" in entry for entry in kept) and case.shell == "sh":
        # The collector masked something, so the shell has to rebuild the value.
        dropped = " ".join(f"-e {sh_path(entry)}" for entry in entries if entry not in kept)
        return (f"""{variable}="$(printenv {variable} | tr : '\\n' | grep -vxF {dropped} | paste -sd:)" {SCRIPT}""",)
    return run_with(case, variable, kept)


def pin_on(machine: Machine, library: str) -> Fact | None:
    """A framework's requirement on the wheel that holds this library."""
    stem = releases.wheel_stem(library)
    names = [name for name in machine.components if re.fullmatch(rf"{stem}(?:-cu\d\d)?", name)]
    required = [fact for name in names for fact in machine.all(name, Role.REQUIRED) if fact.version]
    return min(required, key=lambda fact: (fact.owner != "torch", fact.owner not in FRAMEWORKS), default=None)


def restore_library(case: Case, library: str) -> Fix:
    """Put back the wheel that the framework asks for."""
    if pin := pin_on(case.machine, library):
        text = f"Reinstall the {releases.library_title(library)} that {quote(pin.owner)} requires:"
        return Fix(text, reinstall(f"{pin.component}{pin.version}"))
    torch = case.machine.version_of("torch")
    if release := releases.release_of(torch):
        command = pip("install --force-reinstall", f"torch=={release}", index=variant_index(case.machine))
        return Fix("Reinstall torch, which brings back the CUDA libraries that it pins:", command)
    return Fix("Reinstall the framework in a fresh environment, so that it brings the CUDA libraries that it pins.")


def variant_index(machine: Machine) -> str | None:
    """The index of the installed torch's variant. The default index's wheel has a suffix only when imported."""
    installed = machine.one("torch", Role.INSTALLED)
    if installed and "+" not in (installed.version or ""):
        return None
    tag = re.search(r"\+(cu\d{2,3}|cpu|xpu|rocm\d\.\d)$", machine.version_of("torch") or "")
    return f"{TORCH_INDEX}/{tag[1]}" if tag else None


def fitting_torch(
    machine: Machine,
    *,
    highest_cuda: str | None = None,
    gpus: Iterable[hardware.Capability] = (),
    cuda_major: int | None = None,
) -> tuple[str, str] | None:
    """The official (release, CUDA) nearest to the installed torch that this driver and these GPUs can run."""
    highest = highest_cuda or machine.highest_cuda
    needed = set(gpus) or {gpu.capability for gpu in machine.gpus if gpu.capability}
    if machine.is_arm or needed & hardware.JETSONS or not (highest or needed or cuda_major):
        return None
    python = machine.version_of("python")
    builds = [
        (release, cuda)
        for release, cuda in releases.torch_builds()
        if (not highest or numbers(cuda)[0] <= numbers(highest)[0]) and cuda_major in (None, numbers(cuda)[0])
        if releases.torch_runs_on_python(release, python)
        if all(hardware.runs_on(releases.torch_targets(release, cuda) or "", gpu) for gpu in needed)
    ]
    installed = releases.release_of(machine.version_of("torch"))
    current = numbers(machine.version_of("torch"))[:2]

    def distance(build: tuple[str, str]) -> tuple[float, ...]:
        series, cuda = numbers(build[0])[:2], numbers(build[1])
        steps = 100 * series[0] + series[1]
        away = abs(steps - 100 * current[0] - current[1]) if len(current) == 2 else -steps
        # Without a known driver the lowest CUDA is the safest; with one, the highest that it fully supports.
        within = bool(highest) and not hardware.is_older(highest, build[1])
        level = cuda[0] + cuda[1] / 100
        return (away, not within, -level if within else level) if current or highest else (level // 1, away, level)

    best = min(builds, key=distance, default=None)
    return (installed, best[1]) if best and installed and numbers(best[0])[:2] == current else best


def runs_on_gpus(machine: Machine, torch: str) -> bool:
    """False only where the tables show that no official build of this release has code for a GPU here."""
    variants = [cuda for release, cuda in releases.torch_builds() if numbers(release)[:2] == numbers(torch)[:2]]
    targets = " ".join(releases.torch_targets(torch, cuda) or "" for cuda in variants).strip()
    return not targets or all(hardware.runs_on(targets, gpu.capability) for gpu in machine.gpus if gpu.capability)


def install_torch(machine: Machine, build: tuple[str, str]) -> tuple[str, ...]:
    companions = [name for name in ("torchvision", "torchaudio") if machine.fact_of(name)]
    index = f"{TORCH_INDEX}/cu{build[1].replace('.', '')}"
    return pip("install --force-reinstall", f"torch=={build[0]}", *companions, index=index)
