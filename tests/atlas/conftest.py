"""A made-up index, and an atlas built from it in a temporary folder."""

import io
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from textwrap import dedent

import pytest
from packaging.version import Version

from atlas_builder.build import Builder
from atlas_builder.cache import Cache
from envtriage.atlas import _files, _names, _releases
from envtriage.index.archives import Wheel
from envtriage.index.files import File


class FakeIndex:
    def __init__(self, folder):
        self.folder = folder
        self.files = {}
        self.opened = []

    def publish(self, package, version, members=None, tag="py3-none-any", requires=(), python=""):
        stem = f"{package.replace('-', '_')}-{version}"
        path = self.folder / f"{stem}-{tag}.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "".join(f"Requires-Dist: {line}\n" for line in requires))
            for name, content in (members or {}).items():
                wheel.writestr(name, dedent(content) if isinstance(content, str) else content)
        file = File(path.name, path.as_uri(), "2024-01-01", requires_python=python)
        self.files.setdefault(package, {}).setdefault(Version(version), []).append(file)

    def yank(self, package, version):
        files = self.files[package][Version(version)]
        files[:] = [replace(file, yanked=True) for file in files]

    def releases(self, package):
        return dict(sorted(self.files[package].items()))

    def peek(self, wheel):
        self.opened.append(wheel.name)
        return Wheel(zipfile.ZipFile(io.BytesIO((self.folder / wheel.name).read_bytes())))

    @contextmanager
    def download(self, file):
        self.opened.append(file.name)
        yield self.folder / file.name


def forget_what_was_read():
    for reader in (_files.contents, _files.table, _names._look_up, _releases._read_catalogue):
        reader.cache_clear()


@pytest.fixture
def index(tmp_path):
    return FakeIndex(tmp_path)


@pytest.fixture
def build(index, tmp_path, monkeypatch):
    """Runs the builder, and makes the lookups read what it wrote."""
    data = tmp_path / "data"
    monkeypatch.setattr(_files, "DATA", data)

    def run(*packages, cache=None):
        builder = Builder(index, Cache(cache), data)
        for package in packages:
            builder.update(package)
        builder.write_contents(list(packages))
        forget_what_was_read()
        return data

    yield run
    forget_what_was_read()
