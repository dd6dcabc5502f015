"""Diagnoses the texts sent to /api/check in a process of low priority, which can be stopped at any moment."""

import json
import multiprocessing
import os
import re
import signal
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from urllib.parse import unquote_to_bytes

from envtriage.triage.links import Links
from envtriage.triage.verdict import judge
from envtriage_parsers import decode

_SECONDS = 7
_SECONDS_TO_START = 60


class CheckFailed(Exception):
    """The message holds none of the text."""


class Checker:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._lock = threading.Lock()
        self._child: tuple[BaseProcess, Connection] | None = None

    def check(self, body: bytes) -> str:
        """The JSON of `envtriage check`."""
        with self._lock:
            if self._child is None or not self._child[0].is_alive():
                self._child = _start(self._links)
            process, pipe = self._child
            with suppress(OSError, EOFError):
                pipe.send_bytes(body)
                if pipe.poll(_SECONDS):
                    match pipe.recv():
                        case str(answer):
                            return answer
                        case failure:
                            raise failure
            process.kill()
            process.join()
            raise CheckFailed(f"the process died or took over {_SECONDS} seconds")


def _start(links: Links) -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with theirs:
        process = context.Process(target=_answer, args=(theirs, links), daemon=True)
        process.start()
    # Were its start counted against the first text, a busy machine would kill it each time before it got going.
    with suppress(OSError, EOFError):
        if ours.poll(_SECONDS_TO_START):
            ours.recv()
        else:
            process.kill()
    return process, ours


def _answer(pipe: Connection, links: Links) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    with suppress(OSError, EOFError):
        pipe.send("ready")
        while True:
            pipe.send(_check(pipe.recv_bytes(), links))


def _check(body: bytes, links: Links) -> str | CheckFailed:
    try:
        return json.dumps(judge(_text_in(body), links=links).to_json("-"))
    except Exception as error:
        # The exception's message may quote the text, which is not to be kept anywhere.
        return CheckFailed("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))


def _text_in(body: bytes) -> str:
    """The body, or the `text` of a form or a JSON object. No report in JSON has a key of that name."""
    text = decode(body)
    # Not by the content type: curl calls any body a form.
    if re.fullmatch(r"text=[^\s&]*", text):
        return decode(unquote_to_bytes(text.removeprefix("text=").replace("+", " ")))
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"text": str(wrapped)}:
                return wrapped
    return text
