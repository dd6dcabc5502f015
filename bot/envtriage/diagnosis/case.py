"""One machine beside the symptoms that count, and how much a finding may claim."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from envtriage.diagnosis.findings import Confidence, Evidence, Finding, Fix, Row, Shell, evidence_at
from envtriage.diagnosis.machine import Machine
from envtriage_parsers import Fact, Reading, Role, State, Symptom

COMPLAINTS = ("gpu-unused", "build-fails", "import-fails")
TALK = ("story", "program", "other-problem", "exception")

_FRAME = re.compile(r'File "([^"]{1,400})"|File ([/~]\S{1,400}\.py):\d|^(/\S{1,400}\.py) in ')
_ENVIRONMENT_FOLDER = re.compile(r"(?<![^\s(])[^\s(]{0,300}(?:site|dist)-packages")
_TRACEBACK_LINES = 80
_MOST_EVIDENCE = 5
_PATH_PLATFORMS = (
    ("windows", re.compile(r"\b[A-Za-z]:[\\/](?!/)|\.dll\b")),
    ("macos", re.compile(r"(?<![\w:])/Users/|/opt/homebrew/|\.dylib\b|-darwin\.so")),
    ("linux", re.compile(r"/home/|/usr/|/root/|\.so\b")),
)


class Sign(NamedTuple):
    """A symptom, and the text that it stands in."""

    symptom: Symptom
    source: int
    reading: Reading
    is_aside: bool = False
    """Talk in a comment after the report. It does not make the report any less fatal."""

    @property
    def kind(self) -> str:
        return self.symptom.kind

    @property
    def survived(self) -> bool:
        return self.symptom.survived

    @property
    def line(self) -> str:
        return self.reading.lines[self.symptom.line - 1][:4000]

    def value(self, name: str) -> str:
        return self.symptom.values.get(name, "")

    def frames(self) -> list[str]:
        """The files of the traceback above it, innermost last."""
        found: list[str] = []
        above = self.reading.lines[max(self.symptom.line - _TRACEBACK_LINES, 0) : self.symptom.line]
        for line in reversed(above):
            found[:0] = ["".join(groups).replace("\\", "/") for groups in _FRAME.findall(line[:4000])]
            if line.startswith("Traceback (most"):
                break
        return found

    def evidence(self) -> list[Evidence]:
        lines = range(self.symptom.line, min(self.symptom.last_line, self.symptom.line + 2) + 1)
        found = (evidence_at(self.reading, self.source, line, self.symptom.text) for line in lines)
        return [item for item in found if item.text]


Ground = Fact | Sign | None
"""What a finding rests on."""


@dataclass(frozen=True, eq=False)
class Case:
    machine: Machine
    signs: Sequence[Sign]

    @cached_property
    def _by_kind(self) -> dict[str, list[Sign]]:
        grouped: dict[str, list[Sign]] = {}
        for sign in sorted(self.signs, key=lambda sign: sign.survived):
            grouped.setdefault(sign.kind, []).append(sign)
        return grouped

    def shown(self, *kinds: str) -> list[Sign]:
        """Within a kind, errors come before warnings."""
        return [sign for kind in kinds for sign in self._by_kind.get(kind, ())]

    def first(self, *kinds: str) -> Sign | None:
        return min(self.shown(*kinds), key=lambda sign: sign.survived, default=None)

    def failure(self, *areas: str) -> Sign | None:
        """An error that ended the run, or a complaint, in one of these areas."""
        return next((sign for sign in self.signs if sign.symptom.area in areas and not sign.survived), None)

    def is_newer(self, fact: Fact | None, sign: Sign) -> bool:
        """The fact is from a later text than the symptom, so it can show the fault gone."""
        return fact is not None and self.machine.sources[fact] > sign.source

    def failure_naming(self, package: str) -> Sign | None:
        """A failed import that names the package, or came from inside it."""
        name = package.replace("-", "_")
        for sign in self.signs:
            at_import = sign.symptom.area == "import" or sign.value("type") in ("ImportError", "ModuleNotFoundError")
            if at_import and not sign.survived:
                # An environment is often named for a package, and any package may lack an optional module.
                line, *frames = (_ENVIRONMENT_FOLDER.sub("", text) for text in (sign.line, *sign.frames()[-1:]))
                in_package = any(f"/{name}/" in frame for frame in frames) and not _lacks_a_package(sign)
                if in_package or re.search(rf"\b{re.escape(name)}\b", line, re.IGNORECASE):
                    return sign
        return None

    @cached_property
    def missing_operator(self) -> Sign | None:
        """vLLM only warns when its extension does not load, and fails later on the first operator that it needs."""
        return next((sign for sign in self.shown("exception") if "_OpNamespace" in sign.value("message")), None)

    @cached_property
    def platform(self) -> str | None:
        if self.machine.platform:
            return self.machine.platform
        paths = " ".join(text for sign in self.signs[:20] for text in (sign.line, *sign.frames()[-2:]))
        return next((platform for platform, pattern in _PATH_PLATFORMS if pattern.search(paths)), None)

    @property
    def shell(self) -> Shell:
        return "powershell" if self.platform == "windows" else "sh"

    @cached_property
    def cuda_applies(self) -> bool:
        return self.machine.accelerator not in ("rocm", "xpu") and self.platform != "macos"

    @cached_property
    def cpu_meant(self) -> bool:
        if self.shown("gpu-unused") or self.failure("kernel"):
            return False
        devices = self.machine.variable("CUDA_VISIBLE_DEVICES")
        other_device = any(self.machine.all(name) for name in ("torch-xla", "torch-npu", "$VLLM_TARGET_DEVICE"))
        cpu_vllm = self.machine.all("cuda", Role.BUILT_WITH, state=State.ABSENT, owner="vllm")
        return bool(self.shown("cpu-meant") or (devices and devices.detail in ("", "-1")) or other_device or cpu_vllm)

    def weigh(self, sign: Sign, *related: Sign | None) -> Confidence:
        """A symptom with one usual cause. A warning counts only where nothing else is being reported."""
        area = sign.symptom.area
        if not sign.survived or any(related):
            return Confidence.LIKELY
        if area in ("gpu", "kernel") and self.cpu_meant:
            return Confidence.NOTE
        if area in ("gpu", "kernel") and self._gpu_trouble(area):
            return Confidence.LIKELY
        around = [other for other in self.signs if not other.is_aside or other.source == sign.source]
        kinds = {other.kind for other in around}
        is_the_topic = sign.symptom.line == 1 or ("about-warning" in kinds and "other-warning" not in kinds)
        is_the_topic |= {"kernel": "about-gpu", "import": "import-fails"}.get(area) in kinds
        unrelated = _other_failure(around, area) or (kinds & {"story", "other-problem"} and not is_the_topic)
        return Confidence.NOTE if unrelated else Confidence.LIKELY

    def weigh_fact(self, area: str, *related: Sign | None) -> Confidence:
        """A fatal fact needs no symptom, unless the text is about something else."""
        if area in ("gpu", "kernel") and self.cpu_meant:
            return Confidence.NOTE
        if any(related) or (area in ("gpu", "kernel") and self._gpu_trouble(area)):
            return Confidence.LIKELY
        around = [sign for sign in self.signs if not sign.is_aside]
        unrelated = _other_failure(around, area) or any(sign.kind in TALK for sign in around)
        return Confidence.NOTE if unrelated else Confidence.LIKELY

    def _gpu_trouble(self, area: str) -> bool:
        """A failed cuBLAS or cuDNN call may follow from anything that is wrong with the GPU."""
        return bool(self.failure(area, "gpu") or self.shown("library-failure", "kernel-hint"))

    def finding(
        self,
        cause: str,
        confidence: Confidence,
        summary: str,
        grounds: Iterable[Ground],
        fix: Fix,
        subject: str = "",
        rows: Iterable[Row] = (),
    ) -> Finding:
        evidence: dict[tuple[int, int], Evidence] = {}
        for ground in filter(None, grounds):
            for item in ground.evidence() if isinstance(ground, Sign) else [self.machine.evidence(ground)]:
                evidence.setdefault((item.source, item.line), item)
        # Whoever proposes a feature quotes errors to motivate it, and knows their cause.
        if confidence is Confidence.LIKELY and self.shown("proposal"):
            confidence = Confidence.NOTE
        fix = Fix(fix.text, fix.commands, self.shell)
        return Finding(cause, confidence, summary, tuple(evidence.values())[:_MOST_EVIDENCE], fix, subject, tuple(rows))


def is_trouble(symptom: Symptom) -> bool:
    """An error, a warning or a complaint of a failure, as opposed to words that only tell the topic."""
    return symptom.area != "context" and symptom.kind != "other-problem"


def _lacks_a_package(sign: Sign) -> bool:
    return bool(re.match(r"No module named '\w+'", sign.value("message")))


def _other_failure(signs: Iterable[Sign], area: str) -> bool:
    """A complaint in the same area may be about this. Any error with a cause of its own is not."""
    return any(
        not sign.survived and is_trouble(sign.symptom)
        for sign in signs
        if not (sign.kind in COMPLAINTS and sign.symptom.area == area)
    )
