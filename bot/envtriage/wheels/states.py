"""What a probe finds in one release. The first four are the atlas's states too."""

from envtriage.atlas._files import ABSENT, CONDITIONAL, DOUBTFUL, PRESENT

WORKS = PRESENT
MAY_WORK = CONDITIONAL
"""The release has it, but a sound install or object may still lack it."""
MAY_FAIL = DOUBTFUL
FAILS = ABSENT
FAILS_OTHERWISE = "-"
"""The release lacks the module or class as well, or would raise another error."""
UNREAD = "x"
"""The release cannot be read, and lies at a boundary, so it must be neither blamed nor advised."""
SWALLOWS = "k"
"""The function takes any argument, so it does not raise the error, and may or may not do what is meant."""
