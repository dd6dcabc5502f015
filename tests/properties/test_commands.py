"""Whatever a text holds, the suggested commands do nothing else in real shells."""

import random
import shutil
import subprocess
import sys

import pytest

from envtriage.triage.verdict import judge
from tests.diagnosis.advice.test_trust import ISSUES
from tests.support.advice import NO_NMS, report
from tests.support.collected import collected
from tests.support.reports import SITE, frontend_report, traceback

# Each makes a file in the working folder, if a shell or IPython takes it for more than text.
PAYLOADS = (
    *(
        "$(touch${IFS}made)",
        "`touch${IFS}made`",
        ">made",
        ";touch made;",
        "|tee made",
        "&touch made&",
        "\ntouch made\n",
    ),
    *("{open(chr(90),chr(119))}", "{__import__('os').system('>made')}", "$trap.sprung", "!!", "*", "%made%"),
    *("$(ni made)", ";ni made;", "(ni made)", "\u2019;ni made;\u2018", "\u201d;ni made;\u201c"),
)
WRAPPERS = ("{}", "'{}'", '"{}"', "\\'{}\\'", " {} ", "$USER{}")
HARMLESS = ("lib", "my libs", "库", "cuda-12.4", "$USER")
CELL = "```\nCell In[3], line 1\nValueError: cuDNN\n```\n"
CUDNN = (
    "RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (9, 1, 0) but found runtime version "
    "(9, 0, 0). PyTorch already comes bundled with cuDNN."
)


def frontend(variable, folder, others):
    loaded = (f"LOADED {SITE}/nvidia/cudnn/lib/", f"LOADED {folder}/")
    return frontend_report("libcudnn:", *loaded, variables=[f"{variable} : {folder}{others}"])


def on_linux(value):
    yield frontend("LD_LIBRARY_PATH", f"/opt/{value}", ":/opt/other")
    yield frontend("LD_LIBRARY_PATH", "/opt/old", f":/usr/local/cuda/{value}")
    yield f"```\nCell In[3], line 1\n{CUDNN}\n$ echo $LD_LIBRARY_PATH\n/opt/{value}/lib:/opt/openmpi/lib\n```"
    yield f"```\nCUDA driver is a stub library\nLD_LIBRARY_PATH=/opt/{value}/stubs:/opt/other\n```"
    yield f"```\nError 803: system has unsupported display driver / cuda driver combination\nLD_LIBRARY_PATH=/{value}/compat:/a\n```"
    yield traceback(NO_NMS, "torchvision/x.py") + report(f"2.5.1+cu124{value}", f"torchvision==0.22.1{value}")
    yield from (f"It fails\n\n{issue.replace('{0}', value)}" for issue in ISSUES.values())


def on_windows(value):
    wheel = {"Loaded": "cudnn64_9.dll", "Version": "9.24.0", "Folder": r"C:\v\Lib\site-packages\nvidia\cudnn\bin"}
    yield collected(
        {"System": "os", "Detail": "Windows 11"},
        {"Variable": "PATH", "Value": f"`C:\\{value};C:\\Windows`"},
        {"Package": "nvidia-cudnn-cu13==9.24.0.43"},
        {**wheel, "Version": "9.13.0", "Folder": f"`C:\\{value}`", "Package": "(none)", "Via": "PATH"},
    )
    yield f"```\nPS C:\\{value}> $env:CUDA_VISIBLE_DEVICES='9{value}'\nRuntimeError: No CUDA GPUs are available\n```"
    yield from (f"It fails\n\nPS C:\\a> python a.py\n{issue.replace('{0}', value)}" for issue in ISSUES.values())


def fixes(texts):
    chance = random.Random(17)
    hostile = [chance.choice(HARMLESS) + wrapper.format(payload) for payload in PAYLOADS for wrapper in WRAPPERS]
    values = [*HARMLESS, *hostile]
    issues = (lead + text for value in values for text in texts(value) for lead in ("", CELL))
    return {finding.fix for issue in issues for finding in judge(issue).findings if finding.fix.commands}


@pytest.fixture
def run(tmp_path):
    """Runs a program in an empty folder, where the installers and Python only note that they were called."""
    (tools := tmp_path / "tools").mkdir()
    (folder := tmp_path / "work").mkdir()
    for name in ("python", "python3", "uv", "conda", "where.exe"):
        (tools / name).write_text(f"#!/bin/sh\necho >> {tmp_path}/calls")
        (tools / name).chmod(0o755)

    def run(program, script, suffix):
        (path := tmp_path / f"script{suffix}").write_text("\n".join(script), encoding="utf-8")
        variables = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(tmp_path), "USER": "u", "LANG": "C.UTF-8"}
        subprocess.run([*program, path], cwd=folder, env=variables, capture_output=True, stdin=subprocess.DEVNULL)
        calls = (tmp_path / "calls").read_text().count("\n") if (tmp_path / "calls").exists() else 0
        return sorted(made.name for made in folder.iterdir()), calls

    return run


def commands(found, *, in_a_cell):
    lines = {line for fix in found if fix.is_for_a_cell == in_a_cell for line in fix.commands}
    assert any("库" in line for line in lines), "no value from a text reached a command, so this shows nothing"
    return sorted(lines)


def in_ipython(cells):
    """`%pip` would start the real one. As a `!` line it is expanded and run in the same way."""
    cells = [cell.replace("%pip", "!python -m pip") for cell in cells]
    return [
        "from IPython.core.interactiveshell import InteractiveShell",
        "shell = InteractiveShell()",
        "shell.system = shell.system_raw",
        "shell.user_ns['trap'] = type('Trap', (), {'sprung': property(lambda _: open('made', 'w'))})()",
        *(f"shell.run_cell({cell!r})" for cell in cells),
    ]


def test_bash_and_ipython_do_nothing_else(run):
    found = fixes(on_linux)
    made, calls = run(["bash"], commands(found, in_a_cell=False), ".sh")
    assert (made, calls > 5) == ([], True)
    made, more_calls = run([sys.executable], in_ipython(commands(found, in_a_cell=True)), ".py")
    assert (made, more_calls > calls) == ([], True)


def test_the_trap_would_spring_in_ipython(run):
    assert run([sys.executable], in_ipython(["!python '{open(chr(90),chr(119))}'"]), ".py") == (["Z"], 1)


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_powershell_does_nothing_else(run):
    lines = commands([fix for fix in fixes(on_windows) if fix.shell == "powershell"], in_a_cell=False)
    made, calls = run([shutil.which("pwsh"), "-NoProfile", "-File"], ["python first", *lines], ".ps1")
    assert (made, calls > 0) == ([], True)
