"""Whatever foreign code does, the report is printed, and nothing is left behind."""

import os
import pty
import signal
import subprocess

import psutil
import pytest

from envtriage_parsers.model import State
from tests.collector.miniature import COLLECTOR, DRIVER, Result


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import ctypes; ctypes.string_at(0)", "crashed: SIGSEGV"),
        ("import os; os.abort()", "crashed: SIGABRT"),
        ("import os; os._exit(0)", "exited with status 0"),
        ("import sys; sys.exit('no licence')", "SystemExit: no licence"),
        ("input()", "EOFError: EOF when reading a line"),
        ("import time; time.sleep(600)", "timed out"),
        (
            "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: print('x' * 999)",
            "timed out",
        ),
    ],
)
def test_a_bad_import_becomes_a_fact(machine, source, error):
    machine.variables["PYTHONPATH"] = machine.write("path", {"torch/__init__.py": source})
    result = machine.collect("--timeout", "4" if error == "timed out" else "40")
    torch = result.one("torch", "loaded")
    assert (torch.state, torch.detail, torch.path) == (State.FAILED, error, "~/path/torch/__init__.py")
    assert result.one("torch", "installed").version == "2.14.1"


@pytest.mark.parametrize(
    "source",
    [
        "import os; os.fork()",
        "import os, sys; os.write(1, bytes(range(256)) * 20000); os.write(2, b'no line end'); sys.stdout.close()",
        "import atexit, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); atexit.register(time.sleep, 600)",
    ],
    ids=["forks", "prints rubbish", "never exits"],
)
def test_an_unruly_import_still_counts_as_working(bare, source):
    bare.install("cupy", "14.2.0", {"cupy/__init__.py": f"__version__ = '14.2.0'\n{source}"})
    assert bare.collect().one("cupy", "loaded", state=State.PRESENT).version == "14.2.0"


def test_processes_that_an_import_starts_are_ended(bare):
    pid = bare.home / "pid"
    bare.install(
        "cupy",
        "14.2.0",
        {
            "cupy/__init__.py": f"import subprocess; open({str(pid)!r}, 'w').write(str(subprocess.Popen(['sleep', '600']).pid))"
        },
    )
    bare.collect()
    number = int(pid.read_text())
    assert not psutil.pid_exists(number) or psutil.Process(number).status() == psutil.STATUS_ZOMBIE


def test_a_driver_that_hangs_is_named(bare, workshop):
    bare.put_on_path({"libcuda.so.1": workshop.library("libcuda.so.1", DRIVER, "-DGPUS=1", "-DSTATUS=sleep(600)")})
    assert bare.collect("--timeout", "3").one("libcuda", "loaded").detail == "timed out"


def test_modules_in_the_working_folder_do_not_break_the_collector(machine):
    machine.write("project", {f"{name}.py": "raise SystemExit(3)" for name in ("json", "random", "signal", "platform")})
    done = machine.run("-", input=COLLECTOR.read_bytes())
    assert done.returncode == 0
    assert b"| torch | 2.14.1+cu130 |" in done.stdout


def test_nothing_is_written(machine):
    machine.install("cupy", "14.2.0", {"cupy/__init__.py": "import os; os.mkdir(os.path.expanduser('~/.cupy'))"})
    machine.variables["TMPDIR"] = machine.write("tmp", {"keep": ""})
    before = set(machine.home.rglob("*"))
    assert machine.collect("--full").one("cupy", "loaded").state is State.PRESENT
    assert set(machine.home.rglob("*")) == before


def test_odd_locales_and_file_names(machine, workshop):
    folder = machine.write(
        os.fsdecode("dé j\N{LATIN SMALL LETTER A WITH GRAVE} ".encode() + b"\xff"), workshop.cudnn(13)
    )
    machine.variables.update(
        LD_LIBRARY_PATH=folder, LC_ALL="POSIX", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", PYTHONIOENCODING="ascii"
    )
    cudnn = machine.collect().one("cudnn", "loaded", process="cudnn")
    assert (cudnn.version, cudnn.via, cudnn.path) == (
        "9.13.0",
        "LD_LIBRARY_PATH",
        "~/dé jà \N{REPLACEMENT CHARACTER}/libcudnn.so.9",
    )


def test_ctrl_c_leaves_no_traceback_and_no_files(bare):
    bare.install("jax", "0.9.0", {"jax/__init__.py": "import os, time; os.kill(os.getppid(), 2); time.sleep(600)"})
    bare.variables["TMPDIR"] = scratch = bare.write("tmp", {"keep": ""})
    # A shell's background jobs ignore the signal, and hand that down.
    done = bare.run(COLLECTOR, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (done.returncode, done.stdout, done.stderr.split()[0]) == (130, b"", b"Stopped.")
    assert os.listdir(scratch) == ["keep"]


def test_it_runs_in_a_notebook_whose_output_is_no_file(bare):
    cell = f"import io, runpy, sys; sys.stdout = io.StringIO(); runpy.run_path({str(COLLECTOR)!r}, run_name='__main__')"
    done = bare.run("-c", f"{cell}; sys.__stdout__.write(sys.stdout.getvalue())")
    assert Result(done.stdout.decode()).one("python", "loaded").path == "~/venv/bin/python"


def test_progress_shows_only_on_a_terminal(bare):
    assert bare.run(COLLECTOR).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run([bare.python, COLLECTOR], stdout=subprocess.DEVNULL, stderr=theirs, cwd=bare.project, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"Looking around" in terminal.read(4096)
