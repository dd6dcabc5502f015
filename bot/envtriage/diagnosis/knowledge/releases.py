"""What released packages were built with and require, and which wheel holds which library."""

from functools import lru_cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from envtriage import atlas
from envtriage.diagnosis.knowledge import tables
from envtriage_parsers.versions import numbers, release_of, series_of

ANY_PYTHON = "3.12"
PYTHONS = tuple(f"3.{minor}" for minor in range(8, 15))
# Where SGLang's server kept its pins.
_SERVER_EXTRAS = ("srt", "runtime-common")


@lru_cache(maxsize=4096)
def satisfies(version: str, specifier: str) -> bool:
    """Whether the version meets the specifier. True where they cannot be compared."""
    try:
        return SpecifierSet(specifier).contains(version, prereleases=True) or not numbers(version)
    except (InvalidSpecifier, InvalidVersion):
        return True


def admits_only(specifier: str, other: str) -> bool:
    """Whether every version that meets the first specifier meets the other."""
    return all(satisfies(one, other) for one in _witnesses(specifier, other) if satisfies(one, specifier))


def overlap(specifier: str, other: str) -> bool:
    """Whether some version meets both specifiers."""
    return any(satisfies(one, specifier) and satisfies(one, other) for one in _witnesses(specifier, other))


def _witnesses(*specifiers: str) -> list[str]:
    """A version at each edge of these specifiers, one in each stretch between two edges, and one beyond all."""
    edges = [clause.lstrip("<>=!~ ").removesuffix(".*") for one in specifiers for clause in one.split(",") if clause]
    bare = [".".join(map(str, (*numbers(edge), 0, 0, 0)[:4])) for edge in edges if numbers(edge)]
    next_series = [
        ".".join(map(str, (*one[:at], one[at] + 1))) for one in map(numbers, edges) for at in range(len(one))
    ]
    return ["0.0.0.1", *filter(numbers, edges), *(f"{edge}.1" for edge in bare), *next_series, "99999"]


@lru_cache(maxsize=4096)
def pins(
    package: str, release: str, python: str | None = None, platform: atlas.Platform = atlas.Platform.LINUX_X86_64
) -> dict[str, str]:
    """The specifiers that a release declares, by package. Without a Python, those that every Python gets."""
    if torch := tables.load("early_pins").get(package, {}).get(release):
        return {"torch": f"=={torch}"}
    found = atlas.release(package, release)
    declared = found and found.requires(python or ANY_PYTHON, platform, _SERVER_EXTRAS)
    specifiers: dict[str, SpecifierSet] = {}
    for wanted in declared or ():
        if wanted.specifier and (python or not _depends_on_python(str(wanted.marker))):
            specifiers[wanted.name] = specifiers.get(wanted.name, SpecifierSet()) & wanted.specifier
    return {name: str(specifier) for name, specifier in specifiers.items()}


def _depends_on_python(marker: str) -> bool:
    return "python_version" in marker or "python_full_version" in marker


def known_releases(package: str) -> list[str]:
    """The package's releases in the table of early pins and in the atlas, oldest first."""
    early = (key for key in tables.load("early_pins").get(package, {}) if key != "source")
    return [*early, *(str(release.version) for release in atlas.releases(package))]


@lru_cache(maxsize=256)
def triton_for(torch: str | None) -> str | None:
    """The series of Triton that a release of torch pins."""
    release = atlas.release("torch", release_of(torch) or "")
    declared = release and release.declared(atlas.Platform.LINUX_X86_64)
    pin = next((str(wanted.specifier) for wanted in declared or () if wanted.name == "triton"), "")
    return series_of(pin.lstrip("=~>")) or None


def tensorflow_stack(version: str | None) -> tuple[str, str] | None:
    """The CUDA and cuDNN that the official build of this TensorFlow uses."""
    series = numbers(version)[:2]
    row = tables.from_version_on("releases", "tensorflow", series)
    return (row[0], row[1]) if row and series <= numbers(tables.load("releases")["tensorflow"]["newest"]) else None


@lru_cache(maxsize=4096)
def family(component: str) -> str:
    """The library that a component is part of: cuDNN's parts are one library, and so are cuBLAS and cuBLASLt."""
    return {"cublaslt": "cublas"}.get(component, "cudnn" if component.startswith("cudnn_") else component)


@lru_cache(maxsize=4096)
def is_library(component: str) -> bool:
    return component != "source" and family(component) in tables.load("sonames")["wheels"]


@lru_cache(maxsize=4096)
def has_title(component: str) -> bool:
    """Whether the component is a main library of any vendor. `is_library` covers only those in NVIDIA's wheels."""
    return is_library(component) or (component != "source" and component in tables.load("sonames")["titles"])


def library_title(component: str) -> str:
    table = tables.load("sonames")
    return str(table["titles"].get(component) or table["wheels"][family(component)][0])


def wheel_stem(component: str) -> str:
    return str(tables.load("sonames")["wheels"][family(component)][1])


def is_wheel_of(component: str, package: str) -> bool:
    """Whether the package is one of NVIDIA's wheels for this library, for any CUDA."""
    stem = wheel_stem(component)
    return package == stem or (package[:-2] == f"{stem}-cu" and package[-2:].isdecimal())


def wheel_for(component: str, cuda_major: int) -> str:
    stem = wheel_stem(component)
    suffixed = cuda_major < 13 or stem in tables.load("sonames")["suffixed"]["wheels"]
    return f"{stem}-cu{cuda_major}" if suffixed else stem


def cuda_major_of(component: str, file_number: str | None) -> int | None:
    majors: dict[str, int] = tables.load("sonames")["majors"].get(component, {})
    return majors.get(file_number or "")
