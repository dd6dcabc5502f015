import pytest

from envtriage_parsers import scan
from envtriage_parsers.errors.catalogue import entries


def kinds(text):
    return [(symptom.kind, symptom.survived) for symptom in scan(text).symptoms if symptom.area != "context"]


def test_every_entry_says_what_it_proves():
    for entry in entries().values():
        assert entry.proves.endswith(".")
        assert entry.area in ("gpu", "kernel", "import", "build", "install", "other", "context")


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
