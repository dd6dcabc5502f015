"""Adds to the atlas whatever the index has and it lacks."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from packaging.version import Version

from atlas_builder import metadata
from atlas_builder.cache import Cache
from atlas_builder.contents import Contents, Reader
from atlas_builder.index import Index
from atlas_builder.models import read_model_types
from atlas_builder.names import read_names
from atlas_builder.packages import Package
from atlas_builder.symbols import read_symbols
from atlas_builder.tables import Reading, Readings, write_text
from envtriage.atlas import _files
from envtriage.index.files import File, with_contents

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Builder:
    index: Index
    cache: Cache
    data: Path

    def update(self, package: Package) -> None:
        releases = self.index.releases(package.name)
        self._update_releases(package, releases)
        self._update_tables(package, releases)

    def write_contents(self, packages: list[Package]) -> None:
        holders = defaultdict(set)
        for package in packages:
            for release in self._stored_releases(package).values():
                for names in release["libraries"].values():
                    for name in names:
                        holders[name.lower()].add(package.name)
        contents = _files.Contents(
            packages=[package.name for package in packages if self._path("releases", package).exists()],
            modules={
                module: package.name
                for package in packages
                if self._path("names", package).exists()
                for module in package.modules
            },
            symbols=[package.name for package in packages if self._path("symbols", package).exists()],
            libraries={name: sorted(holders[name]) for name in sorted(holders)},
        )
        (self.data / "contents.json").write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")

    def _update_releases(self, package: Package, releases: dict[Version, list[File]]) -> None:
        known = self._stored_releases(package)
        described = {
            str(version): metadata.describe(package, files, known.get(str(version)), self.index, self.cache)
            for version, files in releases.items()
        }
        # Nobody can install a release that was deleted from the index, but somebody may still have it.
        for version in known.keys() - described.keys():
            described[version] = {**known[version], "yanked": True, "tags": []}
        in_order = {version: described[version] for version in sorted(described, key=Version)}
        write_text(self._path("releases", package), json.dumps(in_order, separators=(",", ":")))

    def _update_tables(self, package: Package, releases: dict[Version, list[File]]) -> None:
        wanted = {"names": package.modules, "symbols": package.symbols, "models": package.name == "transformers"}
        tables = {kind: Readings(self._path(kind, package)) for kind in wanted if wanted[kind]}
        reader = Reader(package)
        for version, file in self._files_to_read(package, releases).items():
            lacking = [kind for kind, table in tables.items() if version not in table]
            if not lacking:
                continue
            log.info("Reading %s", file.name)
            contents = self.cache.get(f"contents/{file.name}", partial(self._read, reader, file))
            # A placeholder for another index's wheel, or for another package, says nothing of the real contents.
            if contents["symbols"] or (package.modules and len(contents["sources"]) > 1):
                for kind in lacking:
                    tables[kind].add(version, _reading(kind, package, contents))
        for table in tables.values():
            table.save()

    def _files_to_read(self, package: Package, releases: dict[Version, list[File]]) -> dict[Version, File]:
        if package.contents_in:
            successors = self.index.releases(package.contents_in)
            releases = {version: successors.get(version, files) for version, files in releases.items()}
        chosen = {
            version: file
            for version, files in releases.items()
            if (file := with_contents(files)) and not file.yanked and (file.is_wheel or package.modules)
        }
        if package.series_only:
            last_of_series = {version.release[:2]: version for version in chosen}
            return {version: chosen[version] for version in last_of_series.values()}
        return chosen

    def _read(self, reader: Reader, file: File) -> Contents:
        with self.index.download(file) as path:
            return reader.read(path)

    def _stored_releases(self, package: Package) -> dict[str, _files.StoredRelease]:
        path = self._path("releases", package)
        return cast(dict[str, _files.StoredRelease], json.loads(_files.read_text(path))) if path.exists() else {}

    def _path(self, kind: str, package: Package) -> Path:
        return _files.path_of(kind, package.name, self.data)


def _reading(kind: str, package: Package, contents: Contents) -> Reading:
    if kind == "names":
        return read_names(package, contents)
    if kind == "symbols":
        return read_symbols(package.name, contents["symbols"])
    return read_model_types(contents["sources"])
