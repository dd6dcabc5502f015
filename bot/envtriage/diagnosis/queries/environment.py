"""What owns the reporter's Python environment, and what it runs in. That decides the words of a fix."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.findings import Shell
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.versions import numbers


class Installer(str, Enum):
    PIP = "pip"
    USER_SITE = "user-site"
    EMBEDDED = "embedded"
    NOTEBOOK = "notebook"
    UV = "uv"
    UV_SYSTEM = "uv-system"
    UV_PROJECT = "uv-project"
    POETRY = "poetry"
    PIXI = "pixi"
    PDM = "pdm"
    PIPENV = "pipenv"
    NIX = "nix"
    PIPX = "pipx"
    """Or `uv tool`: an application's own environment."""
    SYSTEM = "system"
    """A Python that its distribution manages, so that pip refuses to change it."""


_BY_COLLECTOR: dict[str | None, Installer] = {
    "uv-venv": Installer.UV,
    "uv-project": Installer.UV_PROJECT,
    "poetry": Installer.POETRY,
    "pixi": Installer.PIXI,
    "pipx": Installer.PIPX,
    "user-site": Installer.USER_SITE,
}
# A command counts where it is typed, and not where a sentence or a form mentions it.
_TYPED = r"(?:^|[$>%#`!] ?|&& )"
# The first that the text holds decides. The word is a quick test before the pattern.
_CUES = tuple(
    (installer, word, re.compile(pattern, re.MULTILINE))
    for installer, word, pattern in (
        (Installer.EMBEDDED, "python_embeded", ""),
        (Installer.PIXI, "pixi", rf"\.pixi/envs/|{_TYPED}pixi (?:run|add|install|shell)\b"),
        (Installer.POETRY, "poetry", rf"pypoetry/(?:Cache/)?virtualenvs|{_TYPED}poetry (?:run|add|install|shell)\b"),
        (Installer.PDM, "pdm", rf"/pdm/venvs/|{_TYPED}pdm (?:run|add|install|sync)\b"),
        (Installer.PIPENV, "env", rf"/\.local/share/virtualenvs/|{_TYPED}pipenv (?:run|install|shell|sync)\b"),
        (Installer.NIX, "/nix/store/", r"/nix/store/[^\s\"]{1,200}/site-packages/"),
        (Installer.PIPX, "pipx/", "pipx/venvs/"),
        (Installer.PIPX, "uv/tools/", ""),
        (Installer.UV_PROJECT, "uv", rf"{_TYPED}uv (?:sync|add|lock)\b|\buv\.lock\b"),
        (Installer.UV, "uv ", rf"{_TYPED}uv (?:pip|venv) "),
        (Installer.UV_PROJECT, "uv run ", rf"{_TYPED}uv run "),
        (Installer.UV, "uv", r"^uv is set|/uv/python/|/\.cache/uv/|/uv/cache/"),
        (Installer.UV, "No module named pip", r"No module named pip$"),
        (Installer.SYSTEM, "externally", "externally-managed-environment|is externally managed"),
    )
)
_CELL = re.compile(r"Cell In|<ipython-input|/ipykernel_\d|/tmp/ipython-input|^/content/|^/kaggle/")
_USER_SITE = re.compile(r"/\.local/lib/python3|/AppData/Roaming/Python/")
_HOSTED = re.compile(
    r"\b(?:[Cc]olab|[Kk]aggle|[Ss]lurm|SLURM_\w+|sbatch|srun|HPC|[Aa]pptainer|[Ss]ingularity|module load)\b"
    r"|\b(?:our|my|a|shared|university) cluster\b|File \"/content/"
)
_PYTHON_IN_A_PATH = re.compile(r"(?:/python3\.|/Python3|\.cpython-3|\.cp3)(\d\d?)(?=m?[/-])")
_WINDOWS_PROMPT = re.compile(r"^(?:\([^()\n]{1,200}\) ?){0,2}(?P<powershell>PS )?[A-Z]:/[^\n<>:]{0,200}>", re.MULTILINE)
_SAID_ONLY_BY_WINDOWS = re.compile(r"DLL load failed|\[WinError \d|-win_amd64\.")
# The first release of each distribution whose Python refuses pip (PEP 668), and the first Python that any of them has.
_MANAGED_FROM = {"debian": (12,), "ubuntu": (23, 4), "mint": (22,), "pop!_os": (24,), "arch": (), "manjaro": ()}
_FIRST_MANAGED_PYTHON = (3, 11)
_DISTRIBUTION = re.compile(rf"\b({'|'.join(_MANAGED_FROM)})\b\D{{0,12}}([\d.]*)", re.IGNORECASE)
_SYSTEM_SITE = re.compile(r"^/usr/(?:local/)?lib/python3[\d.]*/dist-packages/")
_LISTED_ONLY_ON_WINDOWS = re.compile(
    r"^(?:\[pip3\] )?(?:pywin32(?:-ctypes)?|pyreadline3|triton-windows|win32[-_]setctime|vs2015_runtime)"
    r"(?:==| +)\d[^\n;]{0,80}$",
    re.MULTILINE,
)
# Images that come with a framework, and the package that each is made for.
_IMAGES = {
    "vllm/vllm-openai": "vllm",
    "lmsysorg/sglang": "sglang",
    "pytorch/pytorch": "torch",
    "nvidia/pytorch": "torch",
    "rocm/pytorch": "torch",
    "rocm/vllm": "vllm",
    "tensorflow/tensorflow": "tensorflow",
    "nvidia/tensorflow": "tensorflow",
}
_IMAGE_FOLDERS = {"/vllm-workspace": "vllm/vllm-openai", "/sgl-workspace": "lmsysorg/sglang"}


@dataclass(frozen=True)
class Environment:
    case: Case

    @cached_property
    def text(self) -> str:
        return "\n".join(line for reading in self.case.machine.readings for line in reading.lines).replace("\\", "/")

    @cached_property
    def _paths(self) -> list[str]:
        return [frame.path for sign in self.case.signs[:20] for frame in sign.frames[:100]]

    @cached_property
    def python_in_paths(self) -> str | None:
        """As in "3.11", where the failure's files agree on one."""
        lines = [sign.line[:600].replace("\\", "/") for sign in self.case.errors[:5]]
        found = {f"3.{match[1]}" for text in (*self._paths, *lines) for match in _PYTHON_IN_A_PATH.finditer(text)}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _collected(self) -> Fact | None:
        return next(iter(self.case.machine.all("environment")), None)

    @cached_property
    def installer(self) -> Installer:
        """For what conda did not install."""
        named = self._as_collected() if self._collected else self._as_the_text_shows()
        if named and named is not Installer.USER_SITE:
            return named
        if self.image == "vllm/vllm-openai":
            return Installer.UV_SYSTEM
        if self._is_managed_by_the_system:
            return Installer.SYSTEM
        if named:
            return named
        if self.case.machine.all("pip", Role.INSTALLED, state=State.ABSENT):
            return Installer.UV
        if self.case.machine.all("notebook") or any(map(_CELL.search, self._paths)) or self._is_hosted_notebook:
            return Installer.NOTEBOOK
        return Installer.USER_SITE if not self._collected and self._is_all_in(_USER_SITE) else Installer.PIP

    def _is_all_in(self, *sites: re.Pattern[str]) -> bool:
        """Whether the failure passed through installed packages, and all of them lie in these sites."""
        installed = [path for path in self._paths if "-packages/" in path]
        return bool(installed) and all(any(site.search(path) for site in sites) for path in installed)

    @property
    def _is_managed_by_the_system(self) -> bool:
        """Whether it is a distribution's own Python that refuses pip. Images and hosted notebooks lift that."""
        machine = self.case.machine
        if self._collected:
            is_systems = self._collected.detail in ("system", "user-site") and self._collected.path == "/usr"
        else:
            is_systems = self._is_all_in(_USER_SITE, _SYSTEM_SITE) and self.case.platform == "linux"
        is_notebook = any(map(_CELL.search, self._paths)) or self._is_hosted_notebook or machine.all("notebook")
        if not is_systems or self.image or (is_notebook and not self._is_all_in(_USER_SITE)):
            return False
        if found := _DISTRIBUTION.search(" ".join(fact.detail or "" for fact in machine.all("os"))):
            return numbers(found[2]) >= _MANAGED_FROM[found[1].lower()]
        is_recent = numbers(self.python_in_paths) >= _FIRST_MANAGED_PYTHON
        return not machine.whole and self._is_all_in(_USER_SITE) and is_recent

    @property
    def _is_hosted_notebook(self) -> bool:
        """People also say that it works on Colab, so the paths have to be Colab's too."""
        is_there = any(path.startswith("/usr/local/lib/python3") for path in self._paths)
        return is_there and bool(re.search(r"(?i)\b(?:colab|kaggle)\b", self.text))

    def _as_collected(self) -> Installer | None:
        owner = self._collected.detail if self._collected else None
        if owner == "embedded" and "python_embeded" in self.text:
            return Installer.EMBEDDED
        return _BY_COLLECTOR.get(owner)

    def _as_the_text_shows(self) -> Installer | None:
        return next((installer for installer, word, cue in _CUES if word in self.text and cue.search(self.text)), None)

    @cached_property
    def conda_tool(self) -> str:
        if self._collected and self._collected.via:
            return self._collected.via
        return "micromamba" if "micromamba" in self.text else "conda"

    def conda_record(self, package: str) -> Fact | None:
        """The fact that shows conda to have installed it. `conda list` may describe another environment."""
        facts = self.case.machine.all(package, Role.INSTALLED)
        in_use = self.case.machine.version(package)
        return next(
            (
                fact
                for fact in facts
                if fact.via == "conda-meta" or (fact.via == "conda" and not (fact.detail or "").startswith("pypi"))
                if not in_use or (in_use.text.startswith(fact.version or "") and "+cu" not in in_use.text)
            ),
            None,
        )

    def conda_channel(self, package: str) -> str | None:
        """None leaves it to the reporter's own settings."""
        record = self.conda_record(package)
        row = self.case.machine.evidence(record).text if record and record.via == "conda" else ""
        if row.endswith(" pytorch"):
            return "pytorch"
        return "conda-forge" if row.endswith("conda-forge") or not row else None

    @cached_property
    def image(self) -> str | None:
        """The framework's image that it runs in, without a tag."""
        machine = self.case.machine
        names = {fact.detail or "" for fact in machine.all("container") or machine.all("image")}
        named = (image for image in _IMAGES for name in names if name.partition(":")[0].endswith(image))
        by_folder = (image for folder, image in _IMAGE_FOLDERS.items() if any(folder in path for path in self._paths))
        return next(named, None) or next(by_folder, None)

    def image_provides(self, package: str) -> bool:
        return bool(self.image) and package in ("torch", _IMAGES[self.image or ""])

    @cached_property
    def is_driver_fixed(self) -> bool:
        """Somebody else runs the machine."""
        return bool(_HOSTED.search(self.text))

    @cached_property
    def is_windows(self) -> bool:
        if self.case.platform:
            return self.case.platform == "windows"
        cues = (_WINDOWS_PROMPT, _SAID_ONLY_BY_WINDOWS, _LISTED_ONLY_ON_WINDOWS)
        return any(cue.search(self.text) for cue in cues) or self.installer is Installer.EMBEDDED

    @cached_property
    def shell(self) -> Shell:
        """On Windows, that of the last prompt in the text, and without one PowerShell."""
        if not self.is_windows:
            return "sh"
        prompts = list(_WINDOWS_PROMPT.finditer(self.text))
        return "cmd" if prompts and not prompts[-1]["powershell"] else "powershell"

    @property
    def path_variable(self) -> str:
        """Where the loader looks for libraries."""
        return "PATH" if self.is_windows else "LD_LIBRARY_PATH"
