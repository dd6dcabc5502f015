"""One fault, written for whatever owns the environment."""

import pytest

from envtriage.diagnosis.plans import Step
from tests.support.advice import NO_CUDA, NO_KERNEL, NO_NMS, advice_on, fix_for, not_found, report
from tests.support.causes import WINDOWS
from tests.support.collected import collected
from tests.support.reports import SITE, pip_list, traceback

WHEEL = "torchvision==0.22.1+cu128"
FROM_INDEX = f"{WHEEL} --index-url @/cu128"
COLAB = "/usr/local/lib/python3.11/dist-packages"
TRUNCATED = f"OSError: {SITE}/jaxlib/libjax_common.so: file too short"


def typed(command):
    return f"```\n$ {command}\n```\n"


def old_torchvision(words="", site=SITE, **machine):
    error = traceback(NO_NMS, "torchvision/__init__.py", site=site)
    return f"It fails\n\n{words}{error}{report('2.7.1+cu128', 'torchvision==0.21.0+cu126', **machine)}"


@pytest.mark.parametrize(
    ("issue", "command"),
    [
        (old_torchvision(), f"python -m pip install {FROM_INDEX}"),
        (old_torchvision("It works on Colab, and with uv."), f"python -m pip install {FROM_INDEX}"),
        (
            old_torchvision(site="/home/a/.local/lib/python3.11/site-packages"),
            f"python3 -m pip install --user {FROM_INDEX}",
        ),
        (old_torchvision(typed("uv pip install torchvision")), f"uv pip install {FROM_INDEX}"),
        (old_torchvision("On Kaggle:", COLAB), f"%pip install {FROM_INDEX}"),
        (old_torchvision(site="/vllm-workspace/lib/site-packages"), f"uv pip install --system {FROM_INDEX}"),
        (
            old_torchvision(site=r"D:\ComfyUI\python_embeded\Lib\site-packages", system=WINDOWS),
            rf".\python_embeded\python.exe -s -m pip install {FROM_INDEX}",
        ),
    ],
    ids=["pip", "only-mentioned", "user-site", "uv", "notebook", "vllm-image", "embedded"],
)
def test_the_owner_decides_the_command(issue, command):
    assert advice_on(issue).split("\n$ ")[1:] == [command]


@pytest.mark.parametrize(
    ("issue", "owner"),
    [
        (old_torchvision(site="/home/a/.cache/pypoetry/virtualenvs/x/lib/python3.11/site-packages"), "Poetry"),
        (old_torchvision(site="/p/.pixi/envs/default/lib/python3.11/site-packages"), "pixi"),
        (old_torchvision(typed("pdm run main.py")), "PDM"),
        (old_torchvision(typed("pipenv shell")), "Pipenv"),
        (old_torchvision(site="/nix/store/ab-torch/lib/python3.11/site-packages"), "Nix"),
        (old_torchvision(site="/home/a/.local/share/uv/tools/x/lib/python3.11/site-packages"), "own environment"),
        (old_torchvision("```\nerror: externally-managed-environment\n```\n"), "virtual environment"),
    ],
    ids=lambda value: value[:20] if len(value) < 30 else "",
)
def test_other_owners_get_the_versions_in_words(issue, owner):
    fix = fix_for(issue)
    assert (owner in fix.text, f"`{WHEEL}`" in fix.text, fix.commands) == (True, True, ())


@pytest.mark.parametrize(
    ("issue", "commands"),
    [
        (
            NO_CUDA + report("2.5.1", conda=["cpuonly 2.0 0 pytorch", "pytorch 2.5.1 py3.11_cpu_0 pytorch"]),
            [
                "conda remove -y --force cpuonly",
                'conda install -y -c pytorch -c nvidia "pytorch=2.5.1=*cuda12.4*" pytorch-cuda=12.4',
            ],
        ),
        (
            NO_CUDA + "I use micromamba." + report("2.7.1", conda=["pytorch 2.7.1 cpu_mkl_py311_h1_100 conda-forge"]),
            ['micromamba install -y -c conda-forge "pytorch=2.7.*=*cuda12*"'],
        ),
        (
            "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.\n"
            + NO_KERNEL
            + report(
                "2.5.1", cuda="12.4", gpu="RTX 5090", conda=["pytorch 2.5.1 py3.11_cuda12.4_cudnn9.1.0_0 pytorch"]
            ),
            ["conda remove -y --force pytorch", "python -m pip install torch==2.7.1+cu128 --index-url @/cu128"],
        ),
    ],
    ids=["pytorch-channel", "conda-forge", "the-channel-has-ended"],
)
def test_condas_packages_stay_condas_while_their_channel_lasts(issue, commands):
    assert advice_on(issue).split("\n$ ")[1:] == commands


@pytest.mark.parametrize(
    ("owner", "command"),
    [
        ("venv", "python -m pip install --force-reinstall --no-deps jaxlib==0.6.2"),
        ("uv-venv", "uv pip install --reinstall --no-deps jaxlib==0.6.2"),
        ("uv-project", "uv pip install -r pyproject.toml --reinstall-package jaxlib --no-deps jaxlib==0.6.2"),
    ],
)
def test_the_collectors_word_beats_the_text(owner, command):
    rows = (
        {"System": "environment", "Detail": "/srv/venv", "Owner": owner},
        {"Package": "jaxlib==0.6.2", "Folder": SITE},
    )
    issue = typed("poetry run app") + traceback(TRUNCATED, "jaxlib/__init__.py") + collected(*rows)
    assert fix_for(issue).commands == (command,)


RIVALS = "It does not use my GPU.\n" + pip_list(**{"onnxruntime": "1.22.0", "onnxruntime-gpu": "1.22.0"})


def test_uv_removes_without_pip():
    assert fix_for(RIVALS + typed("uv pip list")).commands[0] == "uv pip uninstall onnxruntime"


@pytest.mark.parametrize(
    ("issue", "words"),
    [
        (RIVALS + typed("uv sync"), "take out `onnxruntime`"),
        (old_torchvision(typed("uv run a.py")), "`explicit = true`"),
    ],
    ids=["a removal", "a vendor's index"],
)
def test_what_a_uv_project_declares_is_changed_only_by_hand(issue, words):
    fix = fix_for(issue)
    assert (words in fix.text, fix.commands) == (True, ())


@pytest.mark.parametrize(
    ("site", "system", "is_refused"),
    [
        ("/home/a/.local/lib/python3.12/site-packages", "Ubuntu 24.04.1 LTS (x86_64)", True),
        ("/usr/local/lib/python3.11/dist-packages", "Debian GNU/Linux 12 (bookworm) (x86_64)", True),
        ("/home/a/.local/lib/python3.10/site-packages", "Ubuntu 22.04.4 LTS (x86_64)", False),
        ("/home/a/venv/lib/python3.12/site-packages", "Ubuntu 24.04.1 LTS (x86_64)", False),
    ],
    ids=["user site", "system site", "before PEP 668", "venv"],
)
def test_a_python_that_refuses_pip_gets_words(site, system, is_refused):
    fix = fix_for(old_torchvision(site=site, system=system))
    assert ("virtual environment" in fix.text, not fix.commands) == (is_refused, is_refused)


def test_an_images_framework_changes_with_its_tag():
    fix = fix_for(
        "docker run pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime\n" + NO_KERNEL + report("2.5.1+cu124", gpu="RTX 5090")
    )
    assert ("another tag" in fix.text, fix.commands) == (True, ())
    assert fix.to_json()["plan"] == [{"kind": "image", "holding": ["torch==2.7.1+cu128"]}]


def test_every_line_for_a_notebook_runs_in_a_cell():
    commands = fix_for(not_found("libcudnn.so.9", "/content/app.py", "ctranslate2/__init__.py", site=COLAB)).commands
    assert [command[:5] for command in commands] == ["%pip ", "!LD_L"]


@pytest.mark.parametrize(
    ("cue", "shell"),
    [
        ("```\nPS C:\\work> python app.py\n```", "powershell"),
        ("```\n(venv) D:\\ai>app.bat\n```", "cmd"),
        ("```\nD:\\ai>powershell\n(base) PS D:\\ai> app.bat\n```", "powershell"),
        (pip_list(pywin32="308"), "powershell"),
    ],
    ids=["PowerShell's prompt", "cmd's prompt", "the last prompt", "a package of Windows"],
)
def test_a_prompt_or_a_package_of_windows_chooses_the_shell(cue, shell):
    fix = fix_for(
        f"The GPU is not used with CUDA_VISIBLE_DEVICES=1\n{cue}\nAssertionError: Torch not compiled with CUDA enabled"
    )
    assert fix.shell == shell


def test_the_plan_is_data_too():
    assert fix_for(old_torchvision()).to_json()["plan"] == [
        {
            "kind": "install",
            "package": "torchvision",
            "specifier": "==0.22.1",
            "version": "0.22.1",
            "previous": "0.21.0+cu126",
            "variant": "cu128",
            "index": "https://download.pytorch.org/whl/cu128",
            "how": "resolve",
        }
    ]


@pytest.mark.parametrize(
    ("step", "call", "has_dry_run"),
    [
        (Step("pip", "uninstall", ("x",)), "/p/.venv/py -m pip uninstall x", False),
        (Step("uv pip", "install", ("x",)), "uv pip install --python /p/.venv/py x", True),
        (Step("uv", "lock", ("x",)), "uv lock --project /p x", True),
        (Step("conda", "install", ("x",)), "conda install --prefix /p/.venv x", True),
    ],
)
def test_a_step_names_its_environment(step, call, has_dry_run):
    assert " ".join(step.argv("/p/.venv/py", "/p/.venv")) == call
    assert bool(step.dry_run("/p/.venv/py", "/p/.venv")) == has_dry_run
