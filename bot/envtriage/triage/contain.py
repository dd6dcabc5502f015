"""How work on strangers' text is kept within limits."""

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class TooCostly(Exception):
    """Raised by a `Contain` for work that is over its limit on time or memory."""


class Contain(Protocol):
    """Does some work on reporters' text, perhaps in another process: the work and its result must pickle."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def directly(work: Callable[[], T]) -> T:
    return work()
