"""Where a comment sends its reader: the manual and the collector."""

import re
import shlex
from dataclasses import dataclass
from urllib.parse import quote

from envtriage.project import REPOSITORY, __version__

GITHUB = "https://github.com"
_COLLECTOR = "collect_env.py"


@dataclass(frozen=True, slots=True)
class Links:
    repository: str = REPOSITORY
    """The copy of envtriage that is running."""
    ref: str = f"v{__version__}"
    server: str = GITHUB
    collector: str | None = None
    """An address ending in /collect_env.py that serves the collector in place of the repository."""

    def manual(self, page: str) -> str:
        return f"{self.server}/{quote(self.repository)}/blob/{quote(self.ref)}/docs/{page}"

    @property
    def collector_url(self) -> str:
        if self.collector:
            return self.collector
        repository, ref = quote(self.repository), quote(self.ref)
        # Only a full version is a release. The major tag moves, so it has none.
        if re.fullmatch(r"v\d+\.\d+\.\d+", ref):
            return f"{self.server}/{repository}/releases/download/{ref}/{_COLLECTOR}"
        if self.server == GITHUB:
            return f"https://raw.githubusercontent.com/{repository}/{ref}/bot/envtriage/assets/{_COLLECTOR}"
        return f"{self.server}/{repository}/raw/{ref}/bot/envtriage/assets/{_COLLECTOR}"

    def collector_commands(self, platform: str | None) -> tuple[str, ...]:
        """Download, then run, so that a careful reporter can read the script in between."""
        # Windows PowerShell makes plain `curl` an alias of another program.
        curl = "curl.exe" if platform == "windows" else "curl"
        python = "python3" if platform == "macos" else "python"
        return (f"{curl} -fsSLO {shlex.quote(self.collector_url)}", f"{python} {_COLLECTOR}")
