import os
import sys
from dataclasses import replace

import pytest

from envtriage.diagnosis.findings import Fix
from envtriage.diagnosis.plans import Driver, Image, Install, Plan, Rename, Step, UnsetVariable
from envtriage.doctor.examination import Environment
from envtriage.doctor.refusals import refusal

PIP = Step("pip", "install", ("numpy<2",))


def fix(*changes, steps=()):
    return Fix("Do it.", plan=Plan("Do it", changes), steps=steps)


@pytest.fixture
def why(tmp_path):
    (tmp_path / "python").touch(0o755)
    environment = Environment(sys.executable, str(tmp_path), "venv")
    return lambda fix, **changes: refusal(fix, replace(environment, **changes), {"PATH": str(tmp_path)})


def test_an_install_and_a_rename_are_carried_out(why, tmp_path):
    assert why(fix(Install("numpy"), Rename(f"{tmp_path}/a.py", f"{tmp_path}/b.py"), steps=(PIP,))) is None


@pytest.mark.parametrize(
    ("refused", "reason"),
    [
        (fix(Driver("570")), "driver, which doctor never touches"),
        (fix(Image()), "another image"),
        (fix(UnsetVariable("LD_PRELOAD")), "variable of your shell"),
        (fix(Install("numpy")), "what your project declares"),
        (Fix("Words."), "by hand"),
        (fix(Install("numpy"), steps=(replace(PIP, program="uv pip"),)), "needs `uv`, which is not on PATH"),
        (fix(Rename("a.py", os.devnull)), "overwrites nothing"),
    ],
)
def test_what_is_left_to_the_user_says_why(why, refused, reason):
    assert reason in why(refused)


@pytest.mark.parametrize("owner", ["system", "user-site"])
def test_beside_a_system_python_only_the_users_own_files_are_renamed(why, tmp_path, owner):
    assert "system Python" in why(fix(Install("numpy"), steps=(PIP,)), owner=owner)
    assert "system Python" in why(fix(Rename("/usr/lib/dist-packages/a", "/usr/lib/dist-packages/b")), owner=owner)
    assert why(fix(Rename(f"{tmp_path}/a.py", f"{tmp_path}/b.py")), owner=owner) is None


@pytest.mark.parametrize("refused", [fix(Install("numpy"), steps=(PIP,)), fix(Rename("/srv/a.py", "/srv/b.py"))])
def test_what_would_need_sudo_is_refused(why, monkeypatch, refused):
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    assert "never uses sudo" in why(refused)
