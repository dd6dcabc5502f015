import os

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.runner import Runner


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture
def repo(github):
    return github.repo()


@pytest.fixture(scope="session")
def runner_temp(tmp_path_factory):
    return tmp_path_factory.mktemp("runner")


@pytest.fixture
def runner(github, runner_temp):
    """With THROUGH_BASH=1, every test here runs action.yml's script as test_composite.py does. That takes minutes."""
    return Runner(github.api_url, runner_temp, shell="THROUGH_BASH" in os.environ)


@pytest.fixture
def settle(github, runner):
    """Run the Action twice, and see that the second pass writes nothing. Gives the first run."""

    def settle(issue, **inputs):
        run = runner.look_at(issue, **inputs)
        written = github.writes
        runner.look_at(issue, **inputs)
        assert github.writes == written
        return run

    return settle
