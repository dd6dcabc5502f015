import pytest

from envtriage_parsers import Role, scan


def complains(text):
    return "gpu-unused" in [symptom.kind for symptom in scan(text).symptoms]


@pytest.mark.parametrize(
    "text",
    [
        "GPU not detected",
        "TensorFlow doesn\u2019t see my GPU",
        "Training is not using the GPU.",
        "I am unable to use CUDA since the update",
        "torch.cuda.is_available() returns False",
        "```\n>>> torch.cuda.is_available()\nFalse\n```",
        "[Bug]: cannot find any CUDA devices",
        "When I start it, the GPU is not used",
        "Only CPU is used",
        "GPU utilization stays at 0%",
        "TF 2.17 fails to work with GPUs",
        "PyTorch doesn't run on my GPU",
        "The GPU isn't showing up",
        "GPU cannot be used",
        "tf.test.is_gpu_available() returns False",
        "It uses the CPU instead of the GPU",
    ],
)
def test_complaints(text):
    assert complains(text)


@pytest.mark.parametrize(
    "text",
    [
        "It does not use the GPU memory fully.",
        "This cannot use CUDA graphs.",
        "GPU usage is 0% between epochs",
        "torch.linalg.eig does not work on GPU",
        "I cannot get GPU memory statistics",
        "It should fall back if the GPU is not available.",
        "- [ ] My GPU is not detected",
        "<!--\nIf relevant: GPU not detected?\n-->",
        "```python\nprint('GPU not found')\n```",
        "torch.cuda.is_available() returns True",
    ],
)
def test_no_complaints(text):
    assert not complains(text)


def stated(text):
    facts = [fact for report in scan(text).reports for fact in report.facts if fact.role is Role.STATED]
    return [(fact.component, fact.version or fact.detail) for fact in facts]


@pytest.mark.parametrize("card", ["9070 XT", "7900XTX", "6750 GRE"])
def test_amds_cards_need_no_prefix(card):
    assert stated(f"It stops on my {card}.") == [("gpu", card)]


def test_typed_lists_are_stated_facts():
    assert stated("CUDA 12.1, torch 2.3, driver: 535.104.05, RTX 3060 on Windows 11") == [
        ("cuda", "12.1"),
        ("torch", "2.3"),
        ("driver", "535.104.05"),
        ("gpu", "RTX 3060"),
        ("os", "Windows 11"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "pip install torch==2.3.0",
        "see /usr/local/cuda-12.1/bin",
        "ValueError: needs torch 2.3",
        "sliding windows are slow",
        "CUDA_VERSION=12.4.1",
        "it cannot be run in\nNumPy 2.0.0 as it may crash",
        "nvidia-smi shows CUDA 12.4",
    ],
)
def test_commands_paths_and_messages_state_nothing(text):
    assert stated(text) == []
