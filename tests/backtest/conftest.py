import pytest

from tests.backtest.past import github_with_history


@pytest.fixture
def github(tmp_path):
    with github_with_history(tmp_path / "cache") as github:
        yield github
