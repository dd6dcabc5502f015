import pytest

from tests.support.causes import assert_leads
from tests.support.reports import sample, suspected, tensorflow_form

CONFLICT = "Found two conflicting CUDA versions:\nV{} in '/usr/local/cuda/include' and\nV{} in '/usr/include'"
TRIGGERS = {
    "build-fails-with-two-toolkits": (
        "ninja: build stopped: subcommand failed.\n" + sample("collector/two-toolkits.md"),
        "Point PATH and CUDA_HOME at one toolkit",
    ),
    "two-versions-in-a-form": ("The build fails." + tensorflow_form(cuda="11.2 and 12.3"), "which -a nvcc"),
    "compiler-and-headers-differ": (
        'error: #error "CUDA compiler and CUDA toolkit headers are incompatible, please check your include paths"',
        "which -a nvcc",
    ),
    "conflicting-headers": (CONFLICT.format("12.1.105", "11.5.119"), "which -a nvcc"),
}
LOOK_ALIKES = {
    "no-build-fails": sample("collector/two-toolkits.md"),
    "two-versions-in-words": "The build fails with CUDA 11.8 and with CUDA 12.1.",
    "two-versions-tried": "The build fails." + tensorflow_form(cuda="tried 11.2 and 12.3"),
    "headers-differ-by-a-patch": CONFLICT.format("12.1.105", "12.1.66"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("multiple-toolkits", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
