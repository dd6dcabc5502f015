"""Machines made from the atlas, ways to break them, and a check of them that shares no code with the planner."""

import random
from dataclasses import dataclass, replace
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envtriage import atlas
from envtriage.atlas import Platform
from envtriage.diagnosis.knowledge import hardware
from envtriage.diagnosis.knowledge.torch_wheels import default_wheel, torch_wheels
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from tests.support.reports import diagnosed

PYTHONS = ("3.9", "3.10", "3.11", "3.12", "3.13")
SYSTEMS = {Platform.LINUX_X86_64: "Ubuntu 24.04 LTS (x86_64)", Platform.WINDOWS_X86_64: "Microsoft Windows 11 Pro"}
GPUS = ("NVIDIA GeForce GTX 1080", "Tesla V100-SXM2-32GB", "NVIDIA GeForce RTX 3090", "NVIDIA GeForce RTX 5090")
DRIVERS = {"472.12": 11, "572.83": 12, "591.44": 13}
LABELLED = ("torch", "torchvision", "torchaudio")
# The first package of each is chosen freely, and the others to fit.
FAMILIES = (
    ("torch", "torchvision", "torchaudio", "numpy"),
    ("torch", "torchvision", "torchaudio", "xformers", "numpy"),
    ("torch", "vllm", "torchvision", "torchaudio", "xformers", "numpy"),
    ("transformers", "tokenizers", "huggingface-hub", "torch", "accelerate", "peft", "diffusers", "numpy"),
    ("jax", "jaxlib", "scipy", "numpy"),
    ("tensorflow", "keras", "protobuf", "onnxruntime", "numpy"),
)


@dataclass(frozen=True)
class Machine:
    python: str
    platform: Platform
    gpu: str
    driver: str
    packages: tuple[tuple[str, str], ...] = ()
    """Those of LABELLED carry their variant."""

    def version(self, name):
        return dict(self.packages).get(name)

    def having(self, name, version):
        return replace(self, packages=tuple(sorted({**dict(self.packages), name: version}.items())))

    def after(self, plan):
        """As an installer leaves it, if it has nothing to move but what the plan pins."""
        machine = self
        for one in plan.installs:
            assert one.specifier == f"=={one.version}", f"{one} is not pinned"
            label = one.variant if one.index else default_label(one.package, one.version, self.platform)
            machine = machine.having(one.package, f"{one.version}+{label}" if one.package in LABELLED else one.version)
        return machine

    def broken_requirements(self):
        found = []
        for owner, version in self.packages:
            for name, specifier in requirements(owner, version.partition("+")[0], self.python, self.platform):
                if self.version(name) and not specifier.contains(self.version(name).partition("+")[0]):
                    found.append((owner, name, specifier))
        return found

    def defects(self):
        found = {("requirement", owner, name) for owner, name, _ in self.broken_requirements()}
        for name, version in self.packages:
            if not atlas.release(name, version).has_wheel(self.python, self.platform):
                found.add(("no wheel", name))
        if torch := self.version("torch"):
            release, _, label = torch.partition("+")
            wheel = next((w for w in wheels(self.platform) if (w.release, w.variant) == (release, label)), None)
            found |= {("variant", name) for name in LABELLED if major(self.version(name) or torch) != major(torch)}
            if not wheel:
                found.add(("no GPU build",))
            elif not wheel.has_code_for(hardware.capability_of(self.gpu)):
                found.add(("no code",))
            elif major(torch) > DRIVERS[self.driver]:
                found.add(("driver",))
        return found

    def report(self):
        """A complaint, torch's report with every package in its list, and what `pip check` says."""
        lines = [f"Python version: {self.python}.9 (64-bit runtime)", f"OS: {SYSTEMS[self.platform]}"]
        if torch := self.version("torch"):
            label = torch.partition("+")[2]
            lines = [
                f"PyTorch version: {torch}",
                "Is debug build: False",
                f"CUDA used to build PyTorch: {'None' if label == 'cpu' else f'{label[2:-1]}.{label[-1]}'}",
                "ROCM used to build PyTorch: N/A",
                *reversed(lines),
                f"Is CUDA available: {label != 'cpu' and major(torch) <= DRIVERS[self.driver]}",
                f"GPU models and configuration: GPU 0: {self.gpu}",
                f"Nvidia driver version: {self.driver}",
                "Versions of relevant libraries:",
                *(f"[pip3] {name}=={version}" for name, version in self.packages),
            ]
        else:
            lines += ["", "Package          Version", "---------------- -------"]
            lines += [f"{name:<16} {version}" for name, version in self.packages]
        checks = [
            f"{owner} {self.version(owner)} has requirement {name}{specifier}, but you have {name} {self.version(name)}."
            for owner, name, specifier in self.broken_requirements()
        ]
        return "```\n{}\n\n$ pip check\n{}\n\n$ exit\n```\n".format("\n".join(lines), "\n".join(checks))

    def findings(self):
        return diagnosed(self.report()).findings


def major(version):
    label = version.partition("+")[2]
    return int(label[2:4]) if label.startswith("cu") else 0


@cache
def wheels(platform):
    return tuple(torch_wheels(platform, Vendor.NVIDIA))


@cache
def requirements(name, release, python, platform):
    declared = [(one.name, one.specifier) for one in atlas.release(name, release).requires(python, platform) or ()]
    # What they refuse at import, though their metadata does not say so.
    declared += [("jaxlib", SpecifierSet(f"<={release}"))] if name == "jax" else []
    oldest = atlas.release(name, release).requires(python, platform, ["minimum-jaxlib"]) or ()
    declared += [
        (one.name, SpecifierSet(f">={str(one.specifier)[2:]}")) for one in oldest if "minimum" in str(one.marker)
    ]
    declared += [("torch", SpecifierSet(">=2.11"))] if (name, release) == ("torchaudio", "2.11.0") else []
    return tuple(declared)


def default_label(name, release, platform):
    """Of the wheel on the general index. The companions' releases are numbered in step with torch's."""
    if name not in LABELLED:
        return None
    series = Version(release).release
    torch = f"2.{series[1] - 15}.0" if name == "torchvision" and series[1] >= 15 else release
    return default_wheel("1.13.0" if torch.startswith("0.") else torch, platform).variant


@cache
def installable(name, python, platform):
    recent = (one for one in atlas.releases(name) if name not in LABELLED or one.version >= FIRST[name])
    return tuple(str(one.version) for one in recent if one.has_wheel(python, platform))


FIRST = {"torch": Version("2.0"), "torchvision": Version("0.15.1"), "torchaudio": Version("2.0")}


def _choices(machine, name):
    releases = installable(name, machine.python, machine.platform)
    if name == "torch":
        return [wheel.version for wheel in wheels(machine.platform) if wheel.release in releases]
    if name in LABELLED:
        return [f"{release}+{machine.version('torch').partition('+')[2]}" for release in releases]
    return list(releases)


def sound_machine(chance):
    while True:
        machine = Machine(*(chance.choice(list(each)) for each in (PYTHONS, SYSTEMS, GPUS, DRIVERS)))
        family = chance.choice(FAMILIES)
        for name in family:
            if name in LABELLED[1:] and not machine.version("torch"):
                break
            choices = _choices(machine, name)
            chance.shuffle(choices)
            tried = (machine.having(name, version) for version in choices)
            machine = next((one for one in tried if not one.defects()), machine)
        # Where no NumPy suits them all, no installer would have made this machine.
        if len(machine.packages) > 2 and machine.version("numpy") and not machine.findings():
            return machine


def _broken_once(machine, chance):
    torch = machine.version("torch")
    way = chance.choice(("release", "release", "cpu", "gpu", "driver") if torch else ("release",))
    if way == "cpu":
        for name in filter(machine.version, LABELLED):
            machine = machine.having(name, f"{machine.version(name).partition('+')[0]}+cpu")
        return machine
    if way == "release":
        name = chance.choice(machine.packages)[0]
        return machine.having(name, chance.choice(_choices(machine, name)))
    return replace(machine, **{way: chance.choice(list(GPUS if way == "gpu" else DRIVERS))})


def broken_machine(seed):
    """One thing is changed, which the bot finds fault with."""
    chance = random.Random(seed)
    while True:
        sound = sound_machine(chance)
        for machine in (_broken_once(sound, chance) for _ in range(8)):
            if machine.defects() and machine.findings():
                return machine
