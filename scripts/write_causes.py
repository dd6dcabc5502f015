"""Writes docs/causes.md from the manual entries that `envtriage explain` prints."""

from pathlib import Path

from envtriage.diagnosis import CAUSES

PAGE = Path(__file__).parents[1] / "docs/causes.md"
INTRODUCTION = """\
<!-- Written by `make docs` from bot/envtriage/diagnosis/tables/causes.toml. -->
# Causes

Most working environments look wrong somewhere, so a difference is not a finding. A diagnosis joins a **symptom** (an
error line, or a complaint such as "the GPU is not detected") with the **facts** that explain it. Facts also veto
symptoms: "CUDA available: True" rules out a driver below the floor.

| Confidence | When | Labels and comments |
|---|---|---|
| `confirmed` | The text proves a fault that breaks things. | yes |
| `likely` | A symptom has one usual cause, a fact explains it, or a fact is fatal by itself. | yes |
| `note` | It is true, but nothing ties it to the failure. | no |

A fatal fact, such as a CPU build beside a GPU, gives a bare report its diagnosis. It drops to a note where the text
shows another failure, is plainly about something else (40 words of prose, or a program), or says that the CPU is meant.
A warning that the program survived is weighed the same way, unless it is in the title or the reporter asks about it.
In a feature request or another proposal, a likely cause is only a note. An error that the reporter says is fixed does
not count where another one follows it. Nor does one that is only mentioned: in a template's checklist or hidden
comment, as a string in code, or as one that the reporter does not have.

Notes appear in `check`, the job summary, the answer to `/recheck` and the folded part of a comment. The root cause
comes first and absorbs its consequences. `envtriage explain CAUSE` prints an entry.
"""


def page() -> str:
    return "\n".join([INTRODUCTION, *(cause.manual(name) for name, cause in CAUSES.items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
