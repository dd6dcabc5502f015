"""Writes docs/causes.md from the manual entries that `envtriage explain` prints."""

from pathlib import Path

from envtriage.diagnosis import CAUSES

PAGE = Path(__file__).parents[1] / "docs/causes.md"
INTRODUCTION = """\
<!-- Written by `make docs` from the declarations in bot/envtriage/diagnosis/rules. -->
# Causes

Most working environments look wrong somewhere, so a difference is not a finding. A cause is suspected only where it
accounts for what the issue is about; [the judge's table](architecture.md#the-judge) says exactly when.

| Confidence | When | Labels and comments |
|---|---|---|
| `confirmed` | The loaded files show it, and it explains the failure. | yes |
| `likely` | It explains the reported failure, or is certain to break what the issue is about. | yes |
| `note` | It is true, but nothing ties it to the issue. | no |

Notes appear in `check`, the job summary, the answer to `/recheck` and the folded part of a comment. The root cause
comes first and absorbs its consequences. `envtriage explain CAUSE` prints an entry.
"""


def page() -> str:
    return "\n".join([INTRODUCTION, *(CAUSES[name].manual() for name in sorted(CAUSES))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
