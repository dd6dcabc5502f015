"""Packages that are built for different CUDA versions are used together."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis.advice.goals.framework_builds import NEWER_BITSANDBYTES, SameVariantAsTorch
from envtriage.diagnosis.advice.goals.libraries import PinnedWheel
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import NOTHING, NVIDIA, Area, Breaks, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge.vocabulary import Version
from envtriage_parsers import Role
from envtriage_parsers.versions import cuda_tag, numbers, package_name

# These compare their CUDA major with torch's at import. The others may get by.
_CHECK_AT_IMPORT = ("torchvision", "torchaudio")


def find(case: Case) -> Iterator[Fault]:
    machine = case.machine
    torch = machine.built_cuda("torch")
    for sign in case.shown("builds-differ"):
        fault = _differs(package_name(sign.value("package")), sign.version("other"), sign.version("torch"))
        yield replace(fault, explains=[sign])
    for name in (*_CHECK_AT_IMPORT, "xformers", "detectron2", "mmcv"):
        other = machine.version("cuda", Role.BUILT_WITH, owner=name)
        if torch and other and torch.major != other.major:
            explains = [case.failed_import_of(name), case.first("kernel-hint")]
            breaks = Breaks(import_of=name) if name in _CHECK_AT_IMPORT else NOTHING
            yield replace(_differs(name, other, torch), explains=explains, breaks=breaks, area=Area(import_of=name))
    for sign in case.shown("no-binary-for-cuda"):
        summary = f"Your bitsandbytes has no binary for CUDA {quote(cuda_tag(sign.value('cuda')))}, which torch uses."
        errors = [case.failed_import_of("bitsandbytes"), *case.shown("bitsandbytes-unusable")]
        yield fault_behind(sign, summary, NEWER_BITSANDBYTES, also=errors, area=Area(import_of="bitsandbytes"))
    for cudnn in machine.all("cuda", Role.BUILT_WITH, owner="cudnn"):
        if torch and numbers(cudnn.version)[:1] != (torch.major,):
            summary = f"The loaded cuDNN is built for CUDA {quote(cudnn.version)}, but torch for {quote(torch)}."
            yield Fault(summary, PinnedWheel("cudnn"), [case.failure("kernel")], [cudnn, torch])


def _differs(name: str, its: Version | None, torch: Version | None) -> Fault:
    goal = SameVariantAsTorch(name, torch)
    if not (its and torch):
        return Fault(f"{quote(name)} is built for another CUDA than torch.", goal)
    summary = f"{quote(name)} is built for CUDA {quote(its)}, but torch for {quote(torch)}."
    rows = [Row(name, its.text, at_fault=True), Row("torch", torch.text)] if name.isalnum() else []
    return Fault(summary, goal, evidence=[its, torch], subject="Built for CUDA", rows=rows)


CAUSE = Cause(
    id="mixed-cuda-builds",
    meaning="packages that are built for different CUDA versions are used together",
    why="One release comes in several CUDA variants, and pip does not keep them together.",
    raised="torchvision, torchaudio or bitsandbytes refuses torch's CUDA, or their variants differ in the major.",
    silent="wheels for CUDA 12 and 13 merely stand side by side, as for TensorFlow beside torch.",
    remedy="install all of them from one variant's index.",
    vendors=NVIDIA,
    find=find,
    absorbs=("missing-library",),
)
