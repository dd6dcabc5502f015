"""How the worker for requests knows that the worker for jobs is at work."""

import ctypes
import math
import multiprocessing
import signal
import time

_UNHEALTHY_AFTER = 10
_REPLACED_AFTER = 60


class Pulse:
    """The time of the job worker's last sign of life. Make it before the workers are forked, so that they share it."""

    def __init__(self) -> None:
        self._last_beat = multiprocessing.RawValue(ctypes.c_double, -math.inf)

    def beat(self) -> None:
        self._last_beat.value = time.monotonic()
        # Unless another beat puts it off, the alarm ends the process, and its parent starts a new one.
        signal.alarm(_REPLACED_AFTER)

    def is_beating(self) -> bool:
        return time.monotonic() - self._last_beat.value < _UNHEALTHY_AFTER
