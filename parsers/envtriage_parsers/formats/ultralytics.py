"""`yolo checks`, and the banner of Ultralytics, YOLOv5 and the projects that grew from them.

Example:
    Ultralytics 8.3.40 🚀 Python-3.11.6 torch-2.5.1+cu121 CUDA:0 (NVIDIA GeForce RTX 3060, 12288MiB)
"""

from collections.abc import Iterator

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.finder import together
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.formats.printout import Printout
from envtriage_parsers.model import Fact, Role, State

# An emoji, or what a console made of it.
_SIGN = r"(?:[^\0-\x7f]\S{0,3}|\?{1,4})"


def _gpu(entry: Entry) -> Iterator[Fact]:
    if entry.value == "None":
        yield Fact("gpu-access", Role.LOADED, None, entry.line, State.ABSENT, owner="torch")
    else:
        yield from values.uses_gpu("torch")(entry)
        yield from values.gpu(entry)


def _requirement(entry: Entry) -> Iterator[Fact]:
    """A package's installed version, which runs straight into the wanted range: 2.1.1+cu121>=1.8.0."""
    yield from values.package(versions.package_name(entry.key.split()[0]), Role.INSTALLED)(entry)


_CHECKS = Layout(
    "yolo-checks",
    anchor=r"Environment (?:Windows|Linux|Darwin|Colab|Kaggle|Jupyter|Docker)\s+Python \d",
    cues=("\nInstall ", "\nRAM "),
    opening="OS ",
    separator=" ",
    gap=5,
    keys={
        r"OS(?= \w+-)": values.system,
        "Environment": values.ignore,
        r"Python(?= \d)": values.python,
        "Install|Path": values.ignore,
        "RAM": values.ignore,
        "GPU(?! count)": _gpu,
        # "None" is printed wherever no GPU is usable, so it does not show a build without CUDA.
        r"CUDA(?= \d|(?-i: None))": values.version("cuda", Role.BUILT_WITH, owner="torch"),
    },
    rows={rf"[a-z][\w.-]{{1,40}} {_SIGN} (?=\d)": _requirement, "CPU |Disk |GPU count ": values.ignore},
)
_BANNER = Printout(
    "yolo-banner",
    cues=(" torch-", "YOLO"),
    lines={
        r"Ultralytics (?:YOLOv)?(\d\.\d\.\d{1,3}) [^\n]{0,8}Python-": (values.package("ultralytics"),),
        r" Python-(3\.\d{1,2}\.\d{1,2}) torch-(\d\S{1,80})": (values.python, values.package("torch")),
        # Before 2022 it had no Python, and a space in place of the dash.
        r"YOLO[^\n]{1,60} torch (\d\S{1,80}) (?:CUDA:\d|CPU)": (values.package("torch"),),
        # "CPU" in this place is left out: `device=cpu` and most exports print it on a healthy machine.
        r"(CUDA):\d{1,2} \(([^,\n]{1,80}), [\d.]{3,12}Mi?B\)": (values.uses_gpu("torch"), values.gpu),
        r"(?:MPS|CPU) \((Apple M\d[\w ]{0,8})\)": (values.apple_chip,),
    },
)
find = together(_CHECKS.find, _BANNER.find)
