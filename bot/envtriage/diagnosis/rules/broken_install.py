"""A package's files are damaged or gone, or its compiled part was never built."""

from collections.abc import Iterator

from envtriage import atlas
from envtriage.diagnosis.advice.goals.extensions import CompiledPartBuilt
from envtriage.diagnosis.advice.goals.installs import BYTECODE_RENEWED, WHOLE_METADATA, Reinstalled
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.case.views import Damage
from envtriage.diagnosis.faults import EVERY_VENDOR, Breaks, Cause, Fault, Goal, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.queries import damage
from envtriage.diagnosis.queries.compiled_parts import AbsentPart, absent_parts
from envtriage.diagnosis.queries.names import damaged
from envtriage.diagnosis.queries.names.from_errors import missing_names
from envtriage_parsers import Role
from envtriage_parsers.details.binaries import holder_of_library, holder_of_unopened, is_named_bare
from envtriage_parsers.libraries import is_bundled, is_of_a_gpu_build, library_in
from envtriage_parsers.versions import name_before_version, package_name

_DAMAGE = {Damage.MISSING: "is gone", Damage.WRONG_SIZE: "has another size than was installed"}
_MOST_DAMAGE = 20


def find(case: Case) -> Iterator[Fault]:
    yield from _listed_damage(case)
    for sign in case.shown("library-damaged", "dll-invalid"):
        yield from _unreadable_library(case, sign)
    for sign in case.shown("python-file-damaged"):
        # The import machinery's own frames hide the file, so its importer is the last that shows.
        files = [frame for frame in sign.frames if not frame.path.startswith("<")]
        if files and files[-1].environment is not None and files[-1].function == "<module>":
            summary = f"A file that {quote(files[-1].package)} imports is corrupt."
            goal: Goal = BYTECODE_RENEWED if sign.has("bytecode") else Reinstalled(files[-1].package)
            yield fault_behind(sign, summary, goal)
    yield from _own_files_gone(case)
    yield from _without_metadata(case)
    yield from _without_own_library(case)
    for name in missing_names(case):
        if reason := damaged.damage_behind(case, name):
            owner = name.history.package if name.history else name.top
            yield Fault(reason, Reinstalled(owner), name.signs, [case.machine.fact_of(package_name(owner))])
    for part in absent_parts(case):
        if not part.sign.survived and not _has_a_reason(case, part):
            summary = f"The compiled module {quote(part.module)} is not built, or not installed."
            if part.package:
                summary = f"{quote(part.package)} lacks its compiled part, {quote(part.module)}."
            yield fault_behind(part.sign, summary, CompiledPartBuilt(part.package, bool(part.checkout)))


def _has_a_reason(case: Case, part: AbsentPart) -> bool:
    """The part is there and did not load, or only some releases have it."""
    if part.sign.has("name-error"):
        return any(sign.area == "import" for sign in case.shown("undefined-symbol", "library-not-found"))
    history = atlas.python_module(part.module)
    return bool(history and len(history.releases) < len(history.read))


def _listed_damage(case: Case) -> Iterator[Fault]:
    machine = case.machine
    listed = machine.damaged_files[:_MOST_DAMAGE]
    if not listed:
        return
    signs = {sign: damage.route_of(case, sign) for sign in case.errors}
    imports = {one.fact: damage.route_of_import(case, one) for one in damage.failed_imports(case)[:_MOST_DAMAGE]}
    for one in listed:
        users = frozenset(fact.owner for fact in machine.all(one.package, Role.REQUIRED) if fact.owner)
        harmed = [fact for fact, failed in imports.items() if damage.is_behind(one, failed, users)]
        explains = [sign for sign, failed in signs.items() if damage.is_behind(one, failed, users)]
        is_half_removed = one.damage is Damage.HALF_REMOVED
        what = _DAMAGE.get(one.damage)
        fails = package_name(one.top_module) if is_half_removed else harmed[0].component if harmed else None
        yield Fault(
            f"{quote(one.package)} is damaged: its file {quote(one.file)} {what}."
            if what
            else f"{quote(one.package)} is half removed: Python finds what is left of it, but its code is gone.",
            Reinstalled(one.package),
            explains=explains,
            evidence=[one.fact, *harmed[:1]],
            breaks=Breaks(import_of=fails),
            is_shown=bool(harmed or explains),
        )


def _unreadable_library(case: Case, sign: Sign) -> Iterator[Fault]:
    """A project's own binary may be a Git LFS pointer or built for another system, which no install mends."""
    name = sign.value("library")
    library = library_in(name)
    if "libnvidia-" in name or (library and library.component == "libcuda"):
        return
    in_path, importer = holder_of_library(sign), sign.frames[-1] if sign.frames else None
    owner = in_path or (importer.package if importer and importer.environment and is_named_bare(sign) else None)
    if not (owner or library):
        return
    if sign.kind == "dll-invalid":
        summary = f"A DLL that {quote(owner or name)} loads is damaged, or is made for another architecture."
    else:
        summary = f"{quote(name)} is cut short, or is no library for this system."
    # Only a path says whose file it is: NVIDIA's wheels share one folder, and an importer also loads others' files.
    yield fault_behind(sign, summary, Reinstalled(owner if in_path and owner != "nvidia" else None))


def _own_files_gone(case: Case) -> Iterator[Fault]:
    for sign in case.shown("library-not-found"):
        if package := _shipped_by(sign):
            summary = f"{quote(sign.value('library'))} belongs to {quote(package)}, and is not among its files."
            yield fault_behind(sign, summary, Reinstalled(package))
    for sign in case.shown("own-program-not-found"):
        yield fault_behind(sign, "A program that comes with torch is not among its files.", Reinstalled("torch"))


def _shipped_by(sign: Sign) -> str | None:
    """The installed package that should hold the library which the loader misses."""
    name = sign.value("library")
    # Which of these a package holds depends on its build, and so does whether it has them at all.
    if library_in(name) or is_of_a_gpu_build(name) or sign.has("file-is-there"):
        return None
    # The loader gives a path only for the very file that it was asked to open.
    if holder := holder_of_unopened(sign):
        return holder
    importer = sign.frames[-1] if sign.frames else None
    # A function may be loading somebody else's plug-in, which was linked to another release.
    if not (importer and importer.environment is not None and importer.function == "<module>"):
        return None
    is_own = is_bundled(name) or name.startswith((f"lib{importer.package}_", f"lib{importer.package}."))
    return importer.package if is_own else None


def _without_own_library(case: Case) -> Iterator[Fault]:
    """A package that loads its library by hand says so, or takes the first of no matches."""
    searches = [sign for sign in case.errors if sign.has("no-match") and sign.frames]
    in_vain = [sign for sign in searches if sign.frames[-1].environment and sign.frames[-1].looks_for_a_library]
    for sign in [*case.shown("own-library-not-found"), *in_vain]:
        package = sign.frames[-1].package if sign.frames else None
        summary = f"{quote(package) if package else 'A package'} does not find its own compiled library."
        yield fault_behind(sign, summary, CompiledPartBuilt(package))


def _without_metadata(case: Case) -> Iterator[Fault]:
    for sign in case.shown("metadata-empty", "metadata-unreadable"):
        text = sign.value("requirement") if sign.kind == "metadata-empty" else sign.value("folder")
        name = name_before_version(text)
        # An installer also reads the metadata of a wheel that it is building.
        if sign.kind == "metadata-empty" or sign.has("installed-file") or sign.has("metadata-is-none"):
            summary = f"The metadata of {quote(name)} is incomplete, as an interrupted install leaves it."
            yield fault_behind(sign, summary, WHOLE_METADATA)


CAUSE = Cause(
    id="broken-install",
    meaning="a package's files are damaged or gone, or its compiled part was never built",
    why=(
        "A full disk, an interrupted install, or the removal of a package that shared its files leaves one that pip "
        "lists and Python cannot use. A build without a toolkit often skips the compiled part, and still succeeds."
    ),
    raised=(
        "the failure passes through a file that is gone, cut short or unreadable, a package lacks its compiled part, "
        "a library of its own or its metadata, or it lacks a name that its release has."
    ),
    silent=(
        "a file was edited or stripped and nothing fails in it, the file is the project's own, or there is only a "
        "leftover such as `~orch`."
    ),
    remedy="reinstall the package, or build it again with the toolkit in reach.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=(
        "missing-library",
        "bindings-mismatch",
        "cpu-only-build",
        "package-too-old",
        "package-too-new",
        "stale-package-metadata",
    ),
)
