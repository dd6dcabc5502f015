"""Reporters' text is read in processes with a limit on time and memory, so that no text can stall the service."""

import gc
import multiprocessing
import os
import resource
import signal
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import Empty, LifoQueue
from typing import TypeVar

from envtriage.github import TooCostly
from envtriage.triage.verdict import judge

T = TypeVar("T")

_MOST_MEBIBYTES = 512
SECONDS_A_JOB = 20
_MOST_PROCESSES = 4
_START_ANOTHER_AFTER = 1
_SECONDS_TO_ANSWER = 120
"""The limit by the clock, for a process that is frozen and so never uses up its processor time."""
_OUT_OF_MEMORY = 3


class WorkFailed(Exception):
    """The work failed in its process. The message holds none of the reporter's text."""


class OverLimit(WorkFailed, TooCostly):
    """The text took too much time or memory, and would do so again."""


class LimitedProcess:
    """A child process with limits on time and memory.

    It starts when it is needed, and again after it has died. Only one thread may use it at a time.
    """

    def __init__(self, seconds: float, niceness: int = 0) -> None:
        self._seconds, self._niceness = seconds, niceness
        self._process: multiprocessing.context.SpawnProcess | None = None

    def run(self, work: Callable[[], T]) -> T:
        if self._process is None or not self._process.is_alive():
            self._process = self._start()
        with suppress(OSError, EOFError):
            self._pipe.send(work)
            if self._pipe.poll(_SECONDS_TO_ANSWER):
                result: T | WorkFailed = self._pipe.recv()
                if isinstance(result, WorkFailed):
                    raise result
                return result
        self._process.kill()
        self._process.join()
        if self._process.exitcode == -signal.SIGPROF:
            raise OverLimit(f"Reading the text takes over {self._seconds} seconds of processor time.")
        if self._process.exitcode == _OUT_OF_MEMORY:
            raise OverLimit(f"Reading the text takes over {_MOST_MEBIBYTES} MiB of memory.")
        raise WorkFailed(f"The process that reads the text ended with status {self._process.exitcode}.")

    def _start(self) -> multiprocessing.context.SpawnProcess:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_serve, args=(theirs, self._seconds, self._niceness), daemon=True)
            process.start()
        return process


class Pool:
    """The limited processes that the jobs share.

    One serves all jobs until a text holds it up. An installation never has more than one.
    """

    def __init__(self) -> None:
        self._turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        self._unstarted = threading.Semaphore(_MOST_PROCESSES - 1)
        self._idle: LifoQueue[LimitedProcess] = LifoQueue()
        self._idle.put(first := LimitedProcess(SECONDS_A_JOB))
        # Waits for its start, which the first jobs would take for a hold-up.
        first.run(os.getpid)
        self._moved_at = time.monotonic()

    def run(self, installation: int, work: Callable[[], T]) -> T:
        with self._turns[installation]:
            process = self._take()
            self._moved_at = time.monotonic()
            try:
                return process.run(work)
            finally:
                self._idle.put(process)

    def _take(self) -> LimitedProcess:
        while True:
            with suppress(Empty):
                return self._idle.get(timeout=_START_ANOTHER_AFTER)
            # A line that still moves is only long, and another process would cost memory for good.
            if time.monotonic() - self._moved_at >= _START_ANOTHER_AFTER and self._unstarted.acquire(blocking=False):
                return LimitedProcess(SECONDS_A_JOB)


def die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(pipe: Connection, seconds: float, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    die_with_parent()
    # Patterns and templates are compiled on first use, which is not to count against a text.
    _ = judge("CUDA driver version is insufficient for CUDA runtime version").comment
    gc.freeze()
    os.nice(niceness)
    # macOS may refuse, and so does a system whose own limit is lower.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEBIBYTES << 20,) * 2)
    while True:
        try:
            # The signal has no handler, so it ends the process even in the middle of a regular expression.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            pipe.send(pipe.recv()())
        except MemoryError:
            os._exit(_OUT_OF_MEMORY)
        except (EOFError, ConnectionError):
            return
        except Exception as error:
            # The exception's message may quote the text, which is not to be kept anywhere.
            pipe.send(WorkFailed("".join([*traceback.format_tb(error.__traceback__), type(error).__name__])))
