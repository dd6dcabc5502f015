"""The toolkit's link stub is loaded as the driver."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.drivers import RealDriverLoads
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import ALL_GPU_WORK, GPU_WORK_IF_ANY, NOTHING, NVIDIA, Cause, Fault
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import tables
from envtriage_parsers import Role, State, paths


def find(case: Case) -> Iterator[Fault]:
    machine = case.machine
    drivers = [*machine.all("libcuda", Role.LOADED, Role.WOULD_LOAD), *machine.all("libcuda", state=State.FAILED)]
    stub = next((fact for fact in drivers if paths.is_a_stub(fact.path or "")), None)
    sign, unlinked = case.first("stub-driver"), _launcher_without_driver(case)
    if not (stub or sign or unlinked):
        return
    stub = stub or next((fact for fact in drivers if fact.state is State.FAILED and fact.path), None)
    if stub or sign:
        where = f", from {quote(stub.path)}" if stub else ""
        summary = f"The toolkit's link stub is loaded in place of the NVIDIA driver{where}."
    else:
        summary = "The code was linked against something other than the real driver, such as the toolkit's stub."
    yield Fault(
        summary,
        RealDriverLoads(stub),
        explains=[sign, unlinked],
        evidence=[stub],
        breaks=ALL_GPU_WORK if stub else GPU_WORK_IF_ANY if sign else NOTHING,
        is_shown=bool(stub and sign),
        cleared_by=[machine.gpu_works if sign else None],
    )


def _launcher_without_driver(case: Case) -> Sign | None:
    """Triton links its launcher on the spot. Any other extension may just have been linked without -lcuda."""
    in_every_driver = tables.load("drivers")["first-calls"]["names"]
    launchers = (sign for sign in case.shown("undefined-symbol") if sign.has("from-triton-launcher"))
    return next((sign for sign in launchers if sign.value("symbol") in in_every_driver), None)


CAUSE = Cause(
    id="stub-driver",
    meaning="the toolkit's link stub is loaded as the driver",
    why="The toolkit's `stubs/libcuda.so` lets programs link on a machine without a driver. All its calls fail.",
    raised=(
        "CUDA fails with error 34, `libcuda` comes from a `stubs` folder, or a call that every driver has is undefined."
    ),
    silent="a `stubs` folder appears only in a linker command.",
    remedy="take the `stubs` folder off `LD_LIBRARY_PATH`.",
    vendors=NVIDIA,
    find=find,
    absorbs=("driver-too-old", "gpu-hidden", "shadowed-library", "driver-library-mismatch"),
)
