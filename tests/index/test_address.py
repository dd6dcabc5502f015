import os

import pytest

from envtriage.index.address import index_url


@pytest.fixture
def user_file(monkeypatch, tmp_path):
    for name in ("ENVTRIAGE_INDEX_URL", "PIP_INDEX_URL", "PIP_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    (tmp_path / "settings/pip").mkdir(parents=True)
    path = tmp_path / "settings/pip/pip.conf"
    path.write_text("[global]\nindex-url = https://user.example/100%25/simple\n")
    return path


def test_our_variable_beats_pips_which_beats_its_files(user_file, monkeypatch):
    assert index_url() == "https://user.example/100%25/simple"
    monkeypatch.setenv("PIP_INDEX_URL", "https://pip.example")
    assert index_url() == "https://pip.example"
    monkeypatch.setenv("ENVTRIAGE_INDEX_URL", "https://ours.example")
    assert index_url() == "https://ours.example"


def test_the_section_for_installs_beats_the_global_one(user_file):
    user_file.write_text("\ufeff[install]\nindex_url = https://install.example\n" + user_file.read_text())
    assert index_url() == "https://install.example"


def test_a_chosen_file_replaces_the_users_and_the_null_device_all(user_file, monkeypatch, tmp_path):
    (tmp_path / "chosen.conf").write_text("[global]\nindex-url = https://chosen.example")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "chosen.conf"))
    assert index_url() == "https://chosen.example"
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert index_url() is None
