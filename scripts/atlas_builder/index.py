"""The package index, as the builder uses it: without a budget, and with large wheels on disk."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from packaging.version import Version

from envtriage.index.address import index_url
from envtriage.index.archives import Wheel
from envtriage.index.client import Client
from envtriage.index.files import File

FIRST_DAY = "2022-01-01"


class Index:
    def __init__(self) -> None:
        self._client = Client(index_url(), most_bytes=math.inf)

    def releases(self, package: str) -> dict[Version, list[File]]:
        """The final releases since FIRST_DAY, oldest first."""
        page = self._client.page(package)
        if not (page and page.releases):
            raise LookupError(f"the index has no page for {package}")
        if undated := next((file for files in page.releases.values() for file in files if not file.day), None):
            raise LookupError(f"the index does not say when {undated.name} was released")
        return {
            version: files for version, files in page.releases.items() if min(file.day for file in files) >= FIRST_DAY
        }

    def peek(self, wheel: File) -> Wheel:
        """The wheel, of which only the parts that are read are fetched."""
        return Wheel(self._client.open(wheel))

    @contextmanager
    def download(self, file: File) -> Iterator[Path]:
        """The file on disk. It is deleted on leaving."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, Path(file.name).name)
            with requests.get(file.url, auth=self._client.session.auth, stream=True, timeout=60) as response:
                response.raise_for_status()
                with path.open("wb") as saved:
                    saved.writelines(response.iter_content(1 << 20))
            yield path
