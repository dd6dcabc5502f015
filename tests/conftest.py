import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """.ci/run installs everything, so there a skipped test is a fault."""
    report = yield
    if report.skipped and os.environ.get("ENVTRIAGE_SKIP_NOTHING"):
        report.outcome = "failed"
    return report
