"""The sample reports, and the facts that each should give."""

import json
from pathlib import Path

from envtriage_parsers import State, decode

SAMPLES = Path(__file__).parents[1] / "samples"
FORMAT_SAMPLES = SAMPLES / "formats"


def index_of(folder):
    return json.loads((folder / "index.json").read_text(encoding="utf-8"))


def samples_in(*folders):
    return [folder / entry["file"] for folder in folders for entry in index_of(folder)]


def every_sample():
    return samples_in(SAMPLES, SAMPLES / "collector", FORMAT_SAMPLES)


def sample_id(path):
    return path.relative_to(SAMPLES).as_posix()


def text_of(path):
    return decode(path.read_bytes())


def describe(fact):
    """One fact in a line, without its line number: `cuda built-with 12.4 owner=torch`."""
    words = [fact.component, fact.role.value, fact.version, fact.state is not State.PRESENT and fact.state.value]
    extras = ("owner", "via", "process", "package", "altered", "path", "detail")
    return " ".join([*filter(None, words), *(f"{name}={value}" for name in extras if (value := getattr(fact, name)))])


def listing(reading):
    """The form of the `.facts` file that lies beside each sample of a format."""
    lines = []
    for report in reading.reports:
        lines.append(f"{report.format}, {'whole' if report.whole else 'a piece'}")
        lines += [f"{fact.line:4} {describe(fact)}" for fact in report.facts]
    return "".join(f"{line}\n" for line in lines)
