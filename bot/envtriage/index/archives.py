"""Wheels and source archives as the reader's `Archive`, with bounds on their members and sizes."""

import gzip
import io
import lzma
import re
import struct
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.parser import BytesHeaderParser
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from packaging.requirements import InvalidRequirement, Requirement

from envtriage.index.client import Client, fetching
from envtriage.index.files import File
from envtriage.wheels.sources import MOST_SOURCE_BYTES, Unreadable

MOST_MEMBERS = 50_000
MOST_UNPACKED_BYTES = 64 << 20
_MOST_REQUIREMENTS = 2000
_LONGEST_PATH = 400
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA|PKG-INFO")
_INSTALLED_AT_THE_TOP = re.compile(r"^[^/]+\.data/(?:pure|plat)lib/")
_SOURCE_FOLDER = re.compile(r"^[^/]+/(?:(?:src|python|lib)/)?")
_DAMAGE = (BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, ValueError)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        with fetching():
            yield
    # zipfile raises RuntimeError for an encrypted member, and for what it has not implemented.
    except (*_DAMAGE, RuntimeError):
        raise Unreadable from None


class Wheel:
    def __init__(self, archive: ZipFile) -> None:
        members = archive.infolist()
        if len(members) > MOST_MEMBERS:
            raise Unreadable
        self._archive = archive
        self.paths = {
            _INSTALLED_AT_THE_TOP.sub("", member.filename): member
            for member in members
            # Python unpacks the other methods without a bound.
            if len(member.filename) < _LONGEST_PATH and member.compress_type in (ZIP_STORED, ZIP_DEFLATED)
        }

    def fingerprint(self, path: str) -> tuple[str, int, int]:
        return path, self.paths[path].CRC, self.paths[path].file_size

    def read(self, path: str, most_bytes: int) -> bytes:
        member = self.paths[path]
        if member.file_size > most_bytes:
            raise Unreadable
        with _unpacking(), self._archive.open(member) as file:
            return file.read(member.file_size)


class SourceArchive:
    """A .tar.gz, which has no directory, and so is read whole."""

    def __init__(self, packed: IO[bytes], most_bytes: int = MOST_UNPACKED_BYTES) -> None:
        self.paths: dict[str, bytes] = {}
        with _unpacking():
            unpacked = gzip.GzipFile(fileobj=packed).read(most_bytes + 1)
            if len(unpacked) > most_bytes:
                raise Unreadable
            with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as archive:
                for count, member in enumerate(archive):
                    if count > MOST_MEMBERS:
                        raise Unreadable
                    is_plain = member.isreg() and not member.issparse() and len(member.name) < _LONGEST_PATH
                    if is_plain and member.name.endswith((".py", ".pyi", "/PKG-INFO")):
                        content = unpacked[member.offset_data : member.offset_data + member.size]
                        self.paths[_SOURCE_FOLDER.sub("", member.name)] = content

    def fingerprint(self, path: str) -> tuple[str, int, int]:
        return path, zlib.crc32(self.paths[path]), len(self.paths[path])

    def read(self, path: str, most_bytes: int) -> bytes:
        if len(self.paths[path]) > most_bytes:
            raise Unreadable
        return self.paths[path]


def opened(client: Client, file: File) -> Wheel | SourceArchive:
    with _unpacking():
        return Wheel(client.open(file)) if file.is_wheel else SourceArchive(io.BytesIO(client.content(file)))


def requirements_in(archive: Wheel | SourceArchive) -> list[str]:
    """The release's requirements. One that cannot be read is passed over."""
    path = next(filter(_METADATA.fullmatch, archive.paths), None)
    if not path:
        raise Unreadable
    headers = BytesHeaderParser().parsebytes(archive.read(path, MOST_SOURCE_BYTES))
    valid = []
    for line in headers.get_all("Requires-Dist", [])[:_MOST_REQUIREMENTS]:
        with suppress(InvalidRequirement):
            # Older tools allowed `>=1.4.*`, and read it as `>=1.4`.
            valid.append(str(Requirement(re.sub(r"([<>]=?\s*[\d.]+?)\.\*", r"\1", str(line)[:1000]))))
    return valid
