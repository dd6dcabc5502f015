import pytest

from tests.support.causes import assert_leads
from tests.support.reports import sample, suspected, torch_report

TRIGGERS = {
    "imported-version-differs": (
        sample("cudnn-healthy.txt").replace("cudnn-frontend              : 1.35.1", "cudnn-frontend : 1.30.0"),
        "--no-deps nvidia-cudnn-frontend==1.35.1",
    ),
    "two-dist-info-folders": ("numpy-1.26.4.dist-info  numpy-2.1.0.dist-info", "numpy==2.1.0"),
}
LOOK_ALIKES = {
    "only-the-suffix-differs": torch_report(packages=["torch==2.7.1"]),
    "list-may-be-another-environments": torch_report(packages=["torch==2.4.0"]),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("stale-package-metadata", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
