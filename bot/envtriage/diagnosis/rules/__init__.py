"""The rules, one for each cause, and how their findings are ranked."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Confidence, Finding
from envtriage.diagnosis.rules import (
    abi,
    architecture,
    bindings,
    builds,
    companions,
    copies,
    cudnn,
    driver,
    duplicates,
    installs,
    missing,
    pins,
    shadowing,
    toolkits,
    visibility,
)

Rule = Callable[[Case], Iterable[Finding]]

# Roots come before what they can cause. On ROCm, XPU and macOS, only those marked False run.
_RULES: dict[str, tuple[Rule, bool]] = {
    "stub-driver": (driver.stub_driver, True),
    "driver-library-mismatch": (driver.driver_library_mismatch, True),
    "shadowed-package": (installs.shadowed_package, False),
    "shadowed-library": (shadowing.shadowed_library, True),
    "duplicate-install": (duplicates.duplicate_install, False),
    "cudnn-runtime-mismatch": (cudnn.cudnn_runtime_mismatch, True),
    "mixed-sublibraries": (cudnn.mixed_sublibraries, True),
    "multiple-copies-loaded": (copies.multiple_copies_loaded, True),
    "cuda-library-skew": (copies.cuda_library_skew, True),
    "system-runtime-too-old": (abi.system_runtime_too_old, False),
    "cpu-only-build": (builds.cpu_only_build, True),
    "companion-mismatch": (companions.companion_mismatch, False),
    "mixed-cuda-builds": (builds.mixed_cuda_builds, True),
    "missing-library": (missing.missing_library, True),
    "driver-too-old": (driver.driver_too_old, True),
    "toolkit-mismatch": (toolkits.toolkit_mismatch, True),
    "unsupported-gpu-arch": (architecture.unsupported_gpu_arch, False),
    "multiple-toolkits": (toolkits.multiple_toolkits, True),
    "bindings-mismatch": (bindings.bindings_mismatch, True),
    "extension-abi-mismatch": (abi.extension_abi_mismatch, False),
    "numpy-abi-mismatch": (abi.numpy_abi_mismatch, False),
    "gpu-hidden": (visibility.gpu_hidden, True),
    "pin-violation": (pins.pin_violation, False),
    "stale-package-metadata": (installs.stale_package_metadata, False),
}

_MOST_OF_A_CAUSE = 200
_LIBRARY_FAULTS = ("cudnn-runtime-mismatch", "mixed-sublibraries", "multiple-copies-loaded", "cuda-library-skew")
_ABSORBS = {
    "stub-driver": ("driver-too-old", "gpu-hidden", "shadowed-library", "driver-library-mismatch"),
    "driver-library-mismatch": ("driver-too-old", "gpu-hidden"),
    "shadowed-package": ("stale-package-metadata", "cpu-only-build", "companion-mismatch"),
    "shadowed-library": (*_LIBRARY_FAULTS, "missing-library", "extension-abi-mismatch"),
    "duplicate-install": (*_LIBRARY_FAULTS, "cpu-only-build", "mixed-cuda-builds", "stale-package-metadata"),
    "cudnn-runtime-mismatch": ("mixed-sublibraries", "multiple-copies-loaded", "pin-violation"),
    "mixed-sublibraries": ("multiple-copies-loaded", "missing-library"),
    "cuda-library-skew": ("pin-violation",),
    "cpu-only-build": ("companion-mismatch", "extension-abi-mismatch", "missing-library", "mixed-cuda-builds"),
    "mixed-cuda-builds": ("missing-library",),
    "missing-library": ("pin-violation",),
    "toolkit-mismatch": ("multiple-toolkits", "unsupported-gpu-arch"),
    "bindings-mismatch": ("pin-violation",),
    "companion-mismatch": ("mixed-cuda-builds", "missing-library", "extension-abi-mismatch", "pin-violation"),
    "numpy-abi-mismatch": ("pin-violation",),
}


def conclude(cases: Sequence[Case], disabled: Collection[str]) -> tuple[tuple[Finding, ...], Case]:
    """One finding for each cause, the lead first; and the case that the lead is about."""
    best: dict[str, tuple[Finding, Case]] = {}
    for cause, (rule, needs_cuda) in _RULES.items():
        found = [
            (finding, case)
            for case in cases
            if cause not in disabled and (case.cuda_applies or not needs_cuda)
            for finding in islice(rule(case), _MOST_OF_A_CAUSE)
        ]
        if found:
            best[cause] = min(found, key=lambda pair: list(Confidence).index(pair[0].confidence))
    absorbed: set[str] = set()
    for cause, (finding, _) in best.items():
        if finding.suspected and cause not in absorbed:
            absorbed.update(_ABSORBS.get(cause, ()))
    ranked = sorted((best[cause] for cause in best if cause not in absorbed), key=lambda pair: not pair[0].suspected)
    return tuple(finding for finding, _ in ranked), ranked[0][1] if ranked else cases[-1]
