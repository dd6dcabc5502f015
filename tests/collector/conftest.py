import sys

import pytest

from tests.collector.miniature import Machine, Workshop


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"))


@pytest.fixture
def bare(tmp_path, workshop):
    """A machine with no package at all."""
    return Machine(tmp_path / "mallory", workshop, sys.executable)


@pytest.fixture
def machine(bare):
    """A machine with a healthy torch and one GPU."""
    bare.install_torch()
    return bare
