"""`transformers env`, `diffusers-cli env` and `accelerate env`.

Example:
    - `transformers` version: 4.46.2
    - Python version: 3.11.9
    - PyTorch version (GPU?): 2.5.1+cu124 (True)
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from envtriage_parsers.formats import values
from envtriage_parsers.formats.finder import cued_by
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Report, Role
from envtriage_parsers.text.page import Page

_TOOLS = ("transformers", "diffusers", "accelerate")


def _accelerator(owner: str, entry: Entry) -> Iterator[Fact]:
    if entry.value == "XPU":
        yield from values.uses_xpu(owner)(entry)
    yield from values.gpu_access(owner)(entry._replace(value=re.sub("^N/?A$", "False", entry.value)))


def _framework(entry: Entry) -> Iterator[Fact]:
    name = "torch" if entry.key.lower().startswith("pytorch") else "tensorflow"
    facts = list(values.package(name)(entry))
    yield from facts
    if facts and facts[0].version and (kind := re.search(r"\((\w+)\)", entry.value)):
        yield from _accelerator(name, entry._replace(value=kind[1]))


_LAYOUT = Layout(
    "transformers-env",
    anchor=r"(?:`(?:transformers|diffusers|Accelerate)`| Diffusers|^(?:- )?transformers) version: "
    r"|PyTorch version \((?:GPU|accelerator)\?\)",
    gap=30,
    cues=("ers` version: ", "ers version: ", "Accelerate` version", "PyTorch version ("),
    opening="Copy-and-paste the text below|(?:transformers|diffusers|Accelerate)` version",
    closing="[GX]PU type|Accelerate` (?:default )?config",
    keys={
        "transformers`? version": values.package("transformers"),
        # An emoji stands before the name, or what a console made of it.
        r"(?:[^\0-\x7f]\S{0,3} |\?{1,4} )?diffusers`? version": values.package("diffusers"),
        "accelerate`? version": values.package("accelerate"),
        "Platform": values.system,
        "Python version": values.python,
        r"PyTorch version(?: \((?:GPU|accelerator)\?\))?": _framework,
        r"Tensorflow version \(GPU\?\)": _framework,
        "PyTorch accelerator": lambda entry: _accelerator("torch", entry),
        "PyTorch XPU available": values.uses_xpu("torch"),
        "[GX]PU type": values.gpu,
        "Accelerator": values.gpu,
    },
    rows={
        "(?:Numpy|Jax|JaxLib|xFormers|DeepSpeed|PEFT|Bitsandbytes|Safetensors|Huggingface_hub) version: ": (
            values.package(role=Role.INSTALLED)
        ),
        r"(?=NVIDIA [^,]{1,60}, \d+ MiB)": values.gpu,
    },
)


@cued_by(*_LAYOUT.cues)
def find(page: Page) -> Iterator[Report]:
    for report in _LAYOUT.find(page):
        first = report.facts[0].component if report.facts else None
        yield replace(report, format=f"{first}-env") if first in _TOOLS else report
