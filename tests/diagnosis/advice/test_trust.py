"""No reporter's text chooses what others install, load, move or delete."""

import pytest

from envtriage.diagnosis.advice.commands.trust import Trust
from envtriage.diagnosis.plans import AddFolder, DropEntries, Install, Remove, Rename, SetVariable, UnsetVariable
from envtriage.triage.config import load_config
from envtriage.triage.verdict import judge
from tests.support.advice import fix_for, not_found
from tests.support.reports import SITE, pip_list, traceback

ISSUES = {
    "refusal": "ImportError: {0}>=9.9 is required for a normal functioning of this module, but found {0}==1.0.",
    "pip-check": traceback("ImportError: cannot import name 'x' from '{0}'", "{0}/a.py")
    + "torch 2.7.1 requires {0}==6.6.6, but you have {0} 1.0 which is incompatible.",
    "rival": "multiple CuPy packages are installed\nin your environment:\n\n  cupy-cuda12x, cupy-{0}",
    "extension": traceback(
        f"ImportError: {SITE}/{{0}}/_C.so: undefined symbol: _ZN3c106Symbol14fromQualStringERKSs", "{0}/a.py"
    ),
    "damage": traceback(f"OSError: {SITE}/{{0}}/lib.so: file too short", "{0}/a.py") + pip_list(**{"{0}": "1.0.0"}),
    "caller": traceback(
        "AttributeError: module 'numpy' has no attribute 'typeDict'", "{0}/a.py", site="/v/lib/python3.13/site-packages"
    ),
    "build": "```\nCollecting {0}\n"
    + traceback("ModuleNotFoundError: No module named 'torch'", "/tmp/pip-build-env-a/setuptools/build_meta.py")[5:],
    "wheel": "ERROR: Ignored the following versions that require a different python version: 1.0 Requires-Python >=3.13\n"
    "ERROR: No matching distribution found for {0}==1.0",
    "folder": "FileNotFoundError: [Errno 2] No such file or directory: ':/tmp/{0}/bin/nvcc'",
    "library": not_found("/tmp/{0}/libcudnn.so.9", "{0}/a.py"),
}


@pytest.mark.parametrize("name", ["stranger", "torch_helper", "source"])
@pytest.mark.parametrize("kind", ISSUES)
def test_a_name_from_the_text_reaches_no_command(kind, name):
    findings = judge("It fails\n\n" + ISSUES[kind].replace("{0}", name)).findings
    commands = " ".join(line for finding in findings for line in finding.fix.commands).replace("-", "_")
    assert findings or kind == "rival"
    assert name not in commands


def test_the_projects_own_package_may_be_named():
    config = load_config("project: {package: stranger}")
    issue = ISSUES["refusal"].format("stranger")
    assert fix_for(issue, config=config).commands == ('python -m pip install "stranger>=9.9,<10"',)


NEVER = [
    Install("numpy", "==1; rm x"),
    Install("numpy", extras=("a]b",)),
    Install("torch", index="https://download.pytorch.org.example.com/whl/cu128"),
    Install("stranger"),
    Remove("pip", "25.0"),
    UnsetVariable("PATH"),
    DropEntries("PATH", ()),
    AddFolder("LD_LIBRARY_PATH", "lib", "os; import x"),
    AddFolder("LD_LIBRARY_PATH", "/net/***/lib"),
    SetVariable("A B", "1"),
]
ONLY_LOCALLY = [
    Install("stranger", "==1.0", previous="1.0"),
    Remove("stranger", "1.0"),
    Rename("/p/torch.py", "/p/my_torch.py"),
    AddFolder("LD_LIBRARY_PATH", "/usr/local/cuda/../../../tmp"),
    AddFolder("LD_LIBRARY_PATH", "/usr/local/cuda/lib64/stubs"),
    SetVariable("LD_PRELOAD", "/tmp/x.so"),
    SetVariable("XLA_FLAGS", "--xla_gpu_cuda_data_dir=/tmp/x"),
]


@pytest.mark.parametrize("change", [*NEVER, *ONLY_LOCALLY], ids=repr)
def test_only_facts_from_this_very_machine_widen_what_is_allowed(change):
    assert not Trust().allows(change)
    assert Trust(is_local=True).allows(change) == (change in ONLY_LOCALLY)


def test_a_kind_of_change_that_is_not_listed_is_refused():
    assert not Trust(is_local=True).allows(object())


@pytest.mark.parametrize("path", ["/a{b}", "/a$b", "/a'b", "/a;b", "/a%b%", "-rf", "/a\nb", "~a", "/net/***"])
def test_a_path_with_any_but_plain_characters_is_refused_even_locally(path):
    changes = (
        DropEntries("PATH", (path,)),
        AddFolder("PATH", path),
        Rename(path, "/a"),
        SetVariable("CUDA_HOME", f"{path}/"),
    )
    assert not any(map(Trust(is_local=True).allows, changes))
