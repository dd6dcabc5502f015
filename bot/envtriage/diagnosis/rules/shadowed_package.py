"""A local file, a checkout or another environment's copy is imported."""

from collections.abc import Iterator
from itertools import pairwise

from envtriage import atlas
from envtriage.diagnosis.advice.goals.installs import InstalledCopyImported, NoLocalCopy, WithoutUserSite
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import EVERY_VENDOR, NOTHING, Area, Breaks, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge.vocabulary import Version
from envtriage.diagnosis.queries import damage, imports, loaded, modules
from envtriage.diagnosis.queries.compiled_parts import AbsentPart, absent_parts
from envtriage.diagnosis.queries.names.damaged import is_from_an_empty_folder
from envtriage.diagnosis.queries.names.from_errors import missing_names
from envtriage_parsers import Fact, Role, State, paths
from envtriage_parsers.details.imports import module_at_fault
from envtriage_parsers.details.installs import shows_an_editable_install
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.model import NO_PACKAGE
from envtriage_parsers.traits import Trait
from envtriage_parsers.versions import package_name


def find(case: Case) -> Iterator[Fault]:
    for imported, installed in imports.with_metadata(case.machine):
        if fault := _imported_from_elsewhere(case, imported, installed) or _listed_in_user_site(case, imported):
            yield fault
    for part in absent_parts(case):
        if local := _unbuilt_checkout(case, part):
            yield _in_place_of_the_package(case, part.sign, local)
    for name in missing_names(case):
        # A checkout's outer folder has the package's name, and comes before an editable install.
        if (
            name.parent == name.top
            and is_from_an_empty_folder(case, name)
            and shows_an_editable_install(name.sign.reading)
        ):
            yield _in_place_of_the_package(case, name.sign, f"A folder named {quote(name.top)}")
    for sign in case.errors:
        if local := _local_copy(sign):
            yield _in_place_of_the_package(case, sign, local)
        elif fault := _traceback_in_user_site(sign):
            yield fault


def _in_place_of_the_package(case: Case, sign: Sign, local: str) -> Fault:
    summary = f"{local} is imported in place of the real module."
    return fault_behind(sign, summary, NoLocalCopy(local_file(sign)), also=[case.missing_operator])


def _imported_from_elsewhere(case: Case, imported: Fact, installed: Fact | None) -> Fault | None:
    machine, name = case.machine, imported.component
    differs, is_unowned = imports.differ(machine, imported, installed), imported.package == NO_PACKAGE
    fails = imported.state is State.FAILED and is_unowned
    if not imported.path or (loaded.in_wheel(imported) and not (imported.via == "PYTHONPATH" and differs)):
        return None
    if not (fails or differs or (installed and is_unowned)):
        return None
    # A real copy has a version. A script that merely has the name has none.
    is_broken = machine.has_report_that(Trait.ONE_INTERPRETER) if differs else not imported.version
    return Fault(
        f"{quote(name)} is imported from {quote(imported.path)}, not from the installed package.",
        InstalledCopyImported(imported),
        explains=[case.failed_import_of(name) if differs or is_broken or fails else None],
        evidence=[imported, installed, machine.variable("PYTHONPATH")],
        breaks=Breaks(import_of=name) if is_broken or fails else NOTHING,
        area=Area(import_of=name if differs else None),
        is_shown=fails,
        subject=name,
        rows=imports.rows(imported, installed),
    )


def _listed_in_user_site(case: Case, imported: Fact) -> Fault | None:
    name = imported.component
    copies = case.machine.all(name, Role.INSTALLED) if imported.via == "user-site" else ()
    hidden = next((fact for fact in copies if imports.differ(case.machine, imported, fact)), None)
    if not hidden:
        return None
    pins = [pin for pin in case.machine.requirements_on(name) if not pin.accepts(Version(imported.version or ""))]
    involved = {name, *(pin.owner for pin in pins)}
    failures = (sign for sign in case.errors if sign.is_failed_import or pins)
    return Fault(
        f"{quote(name)} {quote(imported.version)} in the user site hides this environment's {quote(hidden.version)}.",
        WithoutUserSite(name),
        explains=[sign for sign in failures if involved & damage.route_of(case, sign).packages],
        evidence=[imported, hidden],
        subject=name,
        rows=imports.rows(imported, hidden),
    )


def _traceback_in_user_site(sign: Sign) -> Fault | None:
    """A compiled package from the user site fails to load beside an environment's libraries."""
    libraries = [frame for frame in sign.frames if frame.environment is not None]
    strays = [frame for frame in libraries if frame.is_in_user_site]
    # The system's Python is meant to be used with the user site.
    own = [frame for frame in libraries if frame.is_in_own_environment]
    if not (strays and own and (sign.area == "import" or sign.has("windows-loader-error"))) or sign.absent_package:
        return None
    last, caller = libraries[-1], [frame for frame in libraries if frame.package != libraries[-1].package][-1:]
    if last is not strays[-1] and not (caller == strays[-1:] and last.function != "<module>"):
        return None
    summary = f"{quote(strays[-1].package)} comes from the user site, and not from {quote(own[-1].environment)}."
    return fault_behind(sign, summary, WithoutUserSite(strays[-1].package or ""))


def _unbuilt_checkout(case: Case, part: AbsentPart) -> str | None:
    if part.hides_a_wheel(case):
        return f"The checkout at {quote(part.checkout)}, without its compiled part,"
    # Every wheel for a working CUDA machine has the compiled part. A mere warning is what developers see daily.
    has_cuda_wheel = case.machine.gpu_works and case.machine.accelerator == "cuda" and case.platform != "windows"
    counts = not part.sign.frames and (not part.sign.survived or case.missing_operator)
    if has_cuda_wheel and counts and package_name(part.package) in atlas.packages():
        return f"A checkout of {quote(part.package)} without its compiled part"
    return None


def _local_copy(sign: Sign) -> str | None:
    if sign.kind == "source-tree-imported":
        return f"The source folder of {quote(sign.value('package').lower())}"
    if file := local_file(sign):
        return quote(file)
    if sign.kind == "not-a-package" and modules.is_well_known(name := sign.value("package")):
        return f"A file named {quote(f'{name}.py')}"
    return None


def local_file(sign: Sign) -> str | None:
    """A project may have a utils.py of its own, so either a library asked for it, or the name is no project's."""
    module, named = module_at_fault(sign)
    frames = [frame for frame in sign.frames if not frame.path.startswith("<frozen")]
    for file in named:
        if file.module == module and _is_local(file) and _is_in_a_librarys_place(file, frames):
            return file.path
    if named or not module:
        return _run_by_a_library(frames)
    return _imports_itself(sign, module, frames) or _run_by_a_library(frames)


def _is_local(file: Frame) -> bool:
    return not file.is_library and not file.path.startswith(("<", "Cell "))


def _is_in_a_librarys_place(file: Frame, frames: list[Frame]) -> bool:
    module = file.module or ""
    if modules.is_standard(module):
        return not _is_beside_standard_modules(file, frames)
    if file.path.endswith("/__init__.py"):
        # A checkout is often installed as it is.
        is_wanted_by_a_library = bool(frames and frames[-1].environment is not None)
        return is_wanted_by_a_library and not file.package and not _is_run_from(file, frames[-2:])
    is_alone = bool(frames) and {frame.path for frame in frames} == {file.path}
    return modules.is_well_known(module) or is_alone or bool(frames and frames[-1].environment is not None)


def _is_run_from(package: Frame, frames: list[Frame]) -> bool:
    return any(frame.path.startswith(package.path.removesuffix("__init__.py")) for frame in frames)


def _is_beside_standard_modules(file: Frame, frames: list[Frame]) -> bool:
    """Python's own library may lie anywhere, and then holds the importer too."""
    folder = file.path.removesuffix("/__init__.py").rpartition("/")[0]
    beside = (frame.path.removeprefix(f"{folder}/") for frame in frames if frame.path.startswith(f"{folder}/"))
    names = {path.partition("/")[0].partition(".")[0] for path in beside} - {file.module or ""}
    return any(map(modules.is_standard, names)) and not any(frame.is_library for frame in frames)


def _imports_itself(sign: Sign, module: str, frames: list[Frame]) -> str | None:
    """The script is run, and imports its own name. Inside a package, a file of that name hides nothing."""
    own = [frame for frame in frames if _is_local(frame) and paths.file_of(frame.path) == f"{module}.py"]
    is_known = modules.is_well_known(module) or modules.is_standard(module)
    is_only_file = len(own) == len(frames) and (len(own) > 1 or sign.kind == "not-a-package")
    is_circular = sign.kind in ("half-imported", "not-a-package")
    return own[0].path if own and (is_only_file or (is_known and (is_circular or own[0] is frames[0]))) else None


def _run_by_a_library(frames: list[Frame]) -> str | None:
    """A library's plain import of a standard or well-known module has run the top level of a local file."""
    for caller, file in pairwise(frames):
        module = file.module or ""
        is_import = caller.function == file.function == "<module>" and not file.path.endswith("/__init__.py")
        is_taken = modules.is_standard(module) or modules.is_well_known(module)
        if is_import and is_taken and caller.is_library and _is_local(file) and not file.package:
            return file.path
    return None


CAUSE = Cause(
    id="shadowed-package",
    meaning="a local file, a checkout or another environment's copy is imported",
    why="Python looks in the script's folder and in `PYTHONPATH` before it looks at what is installed.",
    raised=(
        "the imported file belongs to no installed package and fails or has another version, or a traceback shows "
        "a local file with a library's name, or the user site's copy failing inside another environment."
    ),
    silent=(
        "the package is an editable install, a project's own modules import each other in a circle, or a checkout "
        "only warns that its compiled part is missing."
    ),
    remedy="rename the file, leave the checkout's folder, take the entry off `PYTHONPATH`, or leave the user site out.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=(
        "broken-install",
        "stale-package-metadata",
        "cpu-only-build",
        "companion-mismatch",
        "pin-violation",
        "package-too-old",
        "package-too-new",
    ),
)
