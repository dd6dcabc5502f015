"""A compiled extension was built for another framework release or C++ ABI."""

from collections.abc import Iterator

from envtriage import atlas
from envtriage.diagnosis.advice.goals.extensions import ExtensionForFramework
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge.vocabulary import Version
from envtriage.diagnosis.queries import symbols
from envtriage_parsers.details.binaries import binary_without_symbol, ends_with_its_module
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.modules import links_torch, owner_of_extension
from envtriage_parsers.versions import numbers, package_name, torch_in_label

_OLD_TORCH_LIBRARIES = ("libtorch_cuda_cu.so", "libtorch_cuda_cpp.so", "libcaffe2.so")
_ABIS = {atlas.Abi.PRE_CXX11: "the old C++ ABI (cxx11abiFALSE)", atlas.Abi.CXX11: "the C++11 ABI (cxx11abiTRUE)"}
_LOADERS = (None, "torch", "tensorflow")


def find(case: Case) -> Iterator[Fault]:
    for sign in case.shown("undefined-symbol"):
        if (framework := symbols.framework_of(sign)) and not sign.has("from-torch-library"):
            yield _extension(case, sign, framework, symbol=sign.value("symbol"))
    for sign in case.shown("library-not-found"):
        if sign.value("library") in _OLD_TORCH_LIBRARIES and not sign.has("from-torch-library"):
            yield _extension(case, sign, "torch")
    yield from _on_windows(case)


def _on_windows(case: Case) -> Iterator[Fault]:
    """The loader seldom names the symbol, so the file must be known to link torch."""
    lacks_a_function = case.shown("procedure-not-found")
    for sign in case.shown("extension-not-loaded"):
        module = sign.value("module")
        if links_torch(module) and not any(frame.package == "torch" for frame in sign.frames[-1:]):
            name = culprit(case, sign, module)
            # Where the reason was cut off, only a module that nothing else is called says enough.
            is_bare = ends_with_its_module(sign) and module.endswith("_cuda")
            if any(map(sign.is_on_the_line_of, lacks_a_function)) or is_bare or _other_torch(case, name):
                yield _extension(case, sign, "torch", module=module)
    for sign in case.shown("load-lacks-procedure"):
        if any(frame.path.endswith("/torch/_ops.py") for frame in sign.frames[-2:]):
            yield _extension(case, sign, "torch")
    for sign in case.shown("entry-point-not-found"):
        if symbols.is_torchs(symbol := sign.part("entry-point")) and not sign.has("in-torch-folder"):
            yield _extension(case, sign, "torch", symbol=symbol)


def _other_torch(case: Case, name: str | None) -> str | None:
    return other_torch_in_label(case.machine.version(name), case.machine.version("torch")) if name else None


def _extension(case: Case, sign: Sign, framework: str, *, symbol: str = "", module: str = "") -> Fault:
    name, version = culprit(case, sign, module), case.machine.version(framework)
    built = None
    if framework == "torch":
        label = _other_torch(case, name)
        built = f"torch {label}" if label else _built_for(symbol, version)
    yours = f"your {quote(version)}" if version else "yours"
    if built:
        claim = f"was built for {built}" + (
            f", but you have torch {quote(version)}" if version else ", and does not fit yours"
        )
    else:
        claim = f"was built for another {framework} release or C++ ABI than {yours}"
    summary = f"{quote(name) if name else 'A compiled extension'} {claim}."
    goal = ExtensionForFramework(name, framework)
    # Few programs use torchvision's own image decoders.
    if sign.survived and sign.has("from-image-extension"):
        return Fault(summary, goal, evidence=[sign, version])
    return fault_behind(sign, summary, goal, version, also=[case.missing_operator])


def _built_for(symbol: str, torch: Version | None) -> str | None:
    """What the symbol shows. None where it is unknown, or where the installed torch seems to have it."""
    found = next((one for one in atlas.native_symbol(symbol) if one.package == "torch"), None)
    if not found:
        return None
    history = found.history
    releases = None if len(history.releases) == len(history.read) else symbols.releases_with(history)
    same_series = [release for release in history.releases if torch and release.release[:2] == torch.series]
    if same_series and torch and torch.release and found.abi in (None, _abi_of(torch, str(same_series[-1]))):
        return None
    # Every release read has it, so one that was not read may lack it under either ABI.
    if torch and not releases and not (same_series and torch.release):
        return None
    if not found.abi:
        return releases and f"torch {releases}"
    return f"{f'torch {releases}' if releases else 'a torch'} with {_ABIS[found.abi]}"


def _abi_of(torch: Version, release: str) -> atlas.Abi | None:
    """In 2.6, the wheel for CUDA 12.6 had moved to the new ABI, and the default one had not."""
    return atlas.Abi.CXX11 if torch.series == (2, 6) and torch.text.endswith("+cu126") else atlas.torch_abi(release)


def culprit(case: Case, sign: Sign, module: str = "") -> str | None:
    """The distribution of the file that did not load or, failing that, of the code that loaded it."""
    folder, name = binary_without_symbol(sign) or ("", module)
    if "torch_extensions" in folder:
        return None
    holder = Frame(f"{folder}{name}", 0).package
    parent = package_name(folder.rstrip("/").rpartition("/")[2])
    is_a_package = parent in atlas.packages() or case.machine.fact_of(parent)
    importer = next((frame.package for frame in reversed(sign.frames) if frame.package not in _LOADERS), None)
    # A module at the top of site-packages is seldom named for its distribution.
    in_order = (holder if holder != name else None, parent if is_a_package else None, importer, holder)
    found = owner_of_extension(name) or next((one for one in in_order if one not in (*_LOADERS, "_C")), None)
    return found and package_name(found)


def other_torch_in_label(extension: Version | None, torch: Version | None) -> str | None:
    """A wheel such as 2.2.0+cu128torch2.9 names its torch. None where that fits, or is not known."""
    label = torch_in_label(extension.text) if extension else None
    if not (label and torch and torch.release):
        return None
    built, or_later = label
    return None if torch.series == numbers(built) or (or_later and torch.series > numbers(built)) else built


CAUSE = Cause(
    id="extension-abi-mismatch",
    meaning="a compiled extension was built for another framework release or C++ ABI",
    why=(
        "The frameworks' C++ interfaces change with every release, and pip keeps an old build in its cache. The "
        "atlas dates torch's symbols, and a symbol's spelling shows the ABI."
    ),
    raised=(
        "a symbol of torch or TensorFlow is undefined in an extension, or Windows misses a function while it loads "
        "an extension of torch."
    ),
    silent="the program only warns about an optional extension and goes on.",
    remedy="install the extension's wheel for your exact framework, or rebuild it without the cache.",
    vendors=EVERY_VENDOR,
    find=find,
)
