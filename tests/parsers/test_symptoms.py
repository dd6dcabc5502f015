import re
import textwrap

import pytest

from envtriage_parsers import scan
from envtriage_parsers.errors.catalogue import entries

EXAMPLES = {
    "version": "12.4.1",
    "number": "120",
    "triple": "9, 1, 0",
    "word": "example",
    "identifier": "some_name",
    "file": "libcublas.so.12",
    "dylib": "libomp.dylib",
    "binary": "c10.dll",
    "no_module": "Das angegebene Modul",
    "no_procedure": "Die angegebene Prozedur",
    "dll_start": "Eine DLL",
    "header": "hip/hip_runtime.h",
    "cannot_find": "could not find",
    "is_absent": "was not found",
    "not_built": "not built with",
    "no_gpu": "no GPU found",
    "same_line": "it",
    "compiler": "/usr/bin/gcc",
    "cuda_name": "CUDA_R_8F_E4M3",
    "gfx": "gfx1103",
    "library": "cuBLAS",
    "requirement": "tokenizers>=0.19,<0.20",
    "targets": "sm_80 sm_90",
}
LINES = [(kind, line) for kind, entry in entries().items() for line in entry.lines]


def filled(template):
    text = re.sub(r"<([^<>|]*)\|[^<>]*>", r"\1", template).replace(" ... ", " and so on, ")
    return re.sub(r"\{\w+:(\w+)\}", lambda found: EXAMPLES[found[1]], text)


def kinds(text):
    return [(symptom.kind, symptom.survived) for symptom in scan(text).symptoms if symptom.area != "context"]


def test_every_entry_says_what_it_proves():
    for entry in entries().values():
        assert entry.proves.endswith(".")
        assert entry.area in ("gpu", "kernel", "import", "build", "install", "other", "context")


@pytest.mark.parametrize(("kind", "template"), LINES)
def test_every_line_is_read_plain_wrapped_and_boxed(kind, template):
    words = textwrap.wrap(f"Oops: {filled(template)}", 30, break_long_words=False, break_on_hyphens=False)
    found = [
        [symptom.values for symptom in scan(text).symptoms if symptom.kind == kind]
        for text in (
            " ".join(words),
            "\n".join(words),
            "\n".join(f"│ {line:40} │" for line in words),
            "\r\n".join(f"[rank0]: {line}" for line in words),
        )
    ]
    assert found[0]
    assert found == [found[0]] * 4


def test_a_terminal_may_break_a_line_inside_a_word():
    (symptom,) = scan("x\nRuntimeError: CUDA error: no kernel ima\nge is available for execution").symptoms
    assert (symptom.kind, symptom.line, symptom.last_line) == ("no-kernel-image", 2, 3)


@pytest.mark.parametrize(
    ("before", "survived"),
    [
        ("ImportError: ", False),
        ("ERROR 01-02 03:04:05 [core.py:1] ImportError: ", False),
        ("WARNING 01-02 03:04:05 [ops.py:1] ", True),
        ("2024-01-02 03:04:05.678: W tensorflow/loader.cc:64] ", True),
        ("/v/image.py:13: UserWarning: ", True),
        ("/v/image.py:13: UserWarning:\n", True),
        ("\x1b[33mWARNING\x1b[0m 01-02 03:04:05 ", True),
    ],
)
def test_a_warning_is_told_from_the_error_that_ended_the_run(before, survived):
    assert kinds(f"{before}libcudart.so.12: cannot open shared object file") == [("library-not-found", survived)]


def test_a_line_that_is_usually_a_warning_can_be_raised():
    line = "The NVIDIA driver on your system is too old (found version 11040)."
    assert kinds(line) == [("driver-refused", True)]
    assert kinds(f"RuntimeError: {line}") == [("driver-refused", False)]


def test_other_exceptions_count_but_code_about_them_does_not():
    assert kinds("try:\n  f()\nexcept ValueError:\n  pass") == []
    assert kinds("torch.OutOfMemoryError: no room") == [("exception", False)]


def test_a_repeated_error_is_one_symptom():
    assert len(kinds("RuntimeError: No CUDA GPUs are available\n" * 5000)) == 1
