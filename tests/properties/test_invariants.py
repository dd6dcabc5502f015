"""The verdict does not hang on how an issue is worded, or on what else its log holds."""

import random

import pytest

from envtriage.triage.verdict import judge
from tests.support.reports import SITE, tensorflow_form, torch_report

SEEDS = range(40)

# Each of these looks wrong, and breaks nothing that the topics below are about.
ODD_MACHINES = {
    "old-torchaudio": torch_report(packages=["torchaudio==2.5.1"]),
    "old-torchvision-and-triton": torch_report(packages=["torchvision==0.20.1", "triton==3.1.0"]),
    "numpy-2-beside-old-torch": torch_report(torch="2.1.0+cu121", cuda="12.1", packages=["numpy==2.1.0"]),
    "old-nvcc": torch_report(nvcc="11.5.119"),
    "cpu-build": torch_report(torch="2.7.1+cpu", cuda="None", available=False),
    "old-driver": torch_report(torch="2.9.0+cu130", cuda="13.0", driver="550.54.15", available=False),
    "both-onnxruntimes": torch_report(packages=["onnxruntime==1.20.1", "onnxruntime-gpu==1.20.1"]),
    "tensorflow-on-windows": tensorflow_form("2.15.0", system="Windows 11"),
}
# Sentences are made of a subject and a predicate, in one language.
TOPICS = [
    (
        ["Decoding", "The progress bar", "Saving a checkpoint", "My tokenizer", "The second epoch", "Export to JSON"],
        ["got slower", "takes twice as long", "is broken", "does not work", "fails", "gives an error", "hangs", "crashes",
         "ignores the seed", "cannot be stopped", "is not found", "differs from the last version", "returns nothing"],
    ),
    (["Die Ausgabe", "Das Speichern"], ["ist langsam", "funktioniert nicht", "bricht mit einem Fehler ab"]),
    (["Le décodage", "La sauvegarde"], ["est deux fois plus lent", "ne marche pas", "donne une erreur"]),
    (["Декодирование", "Сохранение"], ["стало медленнее", "не работает", "выдаёт ошибку"]),
    (["解码", "保存模型"], ["变慢了", "失败", "报错", "无法使用"]),
    (["デコード", "保存"], ["が遅い", "に失敗する"]),
    (["فك الترميز"], ["بطيء", "لا يعمل"]),
]  # fmt: skip
FORMS = [
    "{title}\n\n{story}\n{report}",
    "[Bug]: {title}\n\n### Your current environment\n{report}\n### Describe the bug\n\n{story}\n",
    "{title}\n{report}\n{story}\n\n- [x] I have searched the issues.",
    "{title}\n\n**Describe the bug**\n{story}\n\n<details>\n{report}\n</details>",
]

ERRORS = {
    "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory": "missing-library",
    "AssertionError: Torch not compiled with CUDA enabled": "cpu-only-build",
    "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).": "driver-too-old",
    "RuntimeError: CUDA error: CUDA driver is a stub library": "stub-driver",
    "RuntimeError: operator torchvision::nms does not exist": "companion-mismatch",
    "ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88 from PyObject": "numpy-abi-mismatch",
    f"ImportError: {SITE}/flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi": "extension-abi-mismatch",
    "ImportError: /lib64/libc.so.6: version `GLIBC_2.32' not found (required by /srv/ext.so)": "system-runtime-too-old",
    "KeyError: 'lm_head.weight'": None,
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.": None,
}
NOISE = [
    "INFO 10-06 10:12:01 [loader.py:41] Loading weights took 3.1 seconds",
    "Loading checkpoint shards: 100%|██████████| 4/4 [00:03<00:00,  1.21it/s]",
    f"{SITE}/timm/layers.py:48: FutureWarning: Importing from timm.models.layers is deprecated",
    "2024-03-01 10:00:00.1: E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been registered",
    "2024-03-01 10:00:00.2: W py_utils.cc:38] TF-TRT Warning: Could not find TensorRT",
    "2024-03-01 10:00:00.3: W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: cannot open shared object file: No such file or directory",
    "WARNING 10-06 10:12:02 [ops.py:18] Failed to import from vllm._C with ModuleNotFoundError(\"No module named 'vllm._C'\")",
    "[rank0]:[W1006 10:12:03.1 ProcessGroupNCCL.cpp:1250] Warning: WARNING: process group has NOT been destroyed",
    "WARNING: Running pip as the 'root' user can result in broken permissions",
    "Requirement already satisfied: numpy in /srv/venv/lib/python3.12/site-packages (1.26.4)",
]


def lead_of(text):
    return next((finding.cause for finding in judge(text).suspected), None)


def sentence(dice):
    subjects, predicates = dice.choice(TOPICS)
    return f"{dice.choice(subjects)} {dice.choice(predicates)}"


def issue_with(error, title="It stops", before=(), after=()):
    traceback = ["Traceback (most recent call last):", '  File "/srv/app/run.py", line 3, in <module>', error]
    return "\n".join([title, "", "It stops at once.", "```", *before, *traceback, *after, "```"])


@pytest.mark.parametrize("machine", ODD_MACHINES.values(), ids=ODD_MACHINES)
def test_no_wording_of_another_topic_turns_silence_into_a_diagnosis(machine):
    for seed in SEEDS:
        dice = random.Random(seed)
        story = " ".join(f"{sentence(dice)}." for _ in range(dice.randint(1, 6)))
        text = dice.choice(FORMS).format(title=sentence(dice), story=story, report=machine)
        assert lead_of(text) is None, text


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: error[:50])
def test_the_error_in_the_title_does_not_change_the_lead(error):
    for seed in SEEDS:
        dice = random.Random(seed)
        quoted = dice.choice([error, error.partition(": ")[2]])[: dice.choice([30, 45, 60, 256])]
        title = dice.choice(["{}", "[Bug]: {}", "`{}` when I start", 'Getting "{}" on Linux']).format(quoted)
        assert lead_of(issue_with(error, title)) == ERRORS[error], title


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: error[:50])
def test_harmless_noise_does_not_change_the_lead(error):
    for seed in SEEDS:
        dice = random.Random(seed)
        text = issue_with(
            error, before=dice.sample(NOISE, dice.randint(0, 5)), after=dice.sample(NOISE, dice.randint(0, 2))
        )
        assert lead_of(text) == ERRORS[error], text
