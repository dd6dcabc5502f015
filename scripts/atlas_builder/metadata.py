"""Reads what each release requires, where it has wheels, and which libraries those hold."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import TypedDict

from atlas_builder.cache import Cache
from atlas_builder.index import Index
from atlas_builder.packages import Package
from envtriage.atlas._files import StoredRelease
from envtriage.index.archives import requirements_in
from envtriage.index.files import File, described, one_per_platform

_LIBRARY = re.compile(r".+\.(so(\.\d+)*|dll)")


class Listing(TypedDict):
    requires: list[str]
    libraries: list[str]


def describe(
    package: Package, files: list[File], known: StoredRelease | None, index: Index, cache: Cache
) -> StoredRelease:
    """Opens only the wheels of platforms that are new. A release can be yanked, or gain wheels, at any time."""
    requires = dict(known["requires"]) if known else {}
    libraries = dict(known["libraries"]) if known else {}
    for platform, wheel in one_per_platform(files).items():
        if platform not in requires:
            listing = cache.get(f"listings/{wheel.name}", partial(_read_listing, index, wheel))
            requires[platform] = listing["requires"]
            if package.files:
                libraries[platform] = listing["libraries"]
    return {
        **described(files),
        "requires": dict(sorted(requires.items())),
        "libraries": dict(sorted(libraries.items())),
    }


def _read_listing(index: Index, wheel: File) -> Listing:
    archive = index.peek(wheel)
    names = {PurePosixPath(path).name for path in archive.paths if ".so" in path or path.endswith(".dll")}
    return Listing(requires=requirements_in(archive), libraries=sorted(filter(_LIBRARY.fullmatch, names)))
