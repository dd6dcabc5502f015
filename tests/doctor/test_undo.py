import json
import os
import shlex
import sys
import venv

import pytest

from envtriage.doctor.examination import Environment
from envtriage.doctor.inventory import CondaPackage, Inventory, Wheel, take_inventory, without_a_source
from envtriage.doctor.undo import undo_installs


def undo(before, after, owner="venv"):
    def inventory(packages):
        return Inventory(*(frozenset(p for p in packages if isinstance(p, kind)) for kind in (Wheel, CondaPackage)))

    environment = Environment("python", "/env", owner, "micromamba")
    return list(map(shlex.join, undo_installs(inventory(before), inventory(after), environment)))


def test_what_came_goes_first_and_what_stayed_is_not_named():
    kept = Wheel("scipy", "1.13")
    assert undo([kept, Wheel("numpy", "2.2")], [kept, Wheel("numpy", "1.26"), Wheel("six", "1.17")]) == [
        "python -m pip uninstall --yes six",
        "python -m pip install --no-deps numpy==2.2",
    ]


@pytest.mark.parametrize(
    ("wheel", "arguments"),
    [
        (Wheel("torch", "2.5.1+cu118"), "--index-url https://download.pytorch.org/whl/cu118 torch==2.5.1+cu118"),
        (Wheel("torch", "2.5.1+cu118", "file:///t.whl"), "'torch @ file:///t.whl'"),
        (Wheel("jaxlib", "0.4.38", in_user_site=True), "--user jaxlib==0.4.38"),
        (Wheel("vllm", "0.9", "file:///src/vllm", is_editable=True), "--editable file:///src/vllm"),
    ],
)
def test_a_wheel_comes_back_from_where_it_came(wheel, arguments):
    assert undo([wheel], []) == [f"python -m pip install --no-deps {arguments}"]


def test_condas_packages_go_before_a_wheel_comes_back():
    before = [Wheel("torchvision", "0.20.1"), CondaPackage("libgcc", "11", "file:///libgcc-11.conda")]
    after = [CondaPackage("torchvision", "0.20.1", "file:///v.conda"), CondaPackage("libgcc", "15", "file:///g.conda")]
    assert undo(before, after, "conda") == [
        "micromamba remove --yes --prefix /env --force torchvision",
        "micromamba install --yes --prefix /env file:///libgcc-11.conda",
        "python -m pip install --no-deps torchvision==0.20.1",
    ]


def test_the_inventory_knows_origins_and_passes_over_damaged_records(tmp_path):
    venv.create(tmp_path, symlinks=True)
    site = f"lib/python3.{sys.version_info.minor}/site-packages"
    origin = {"url": "https://example.invalid/a", "vcs_info": {"vcs": "git", "commit_id": "c0"}, "subdirectory": "py"}
    for path, text in {
        f"{site}/A_b-1.dist-info/METADATA": "Name: A_b\nVersion: 1",
        f"{site}/A_b-1.dist-info/direct_url.json": json.dumps(origin),
        f"{site}/c-1.dist-info/METADATA": "Name: c\nVersion: 1",
        f"{site}/c-1.dist-info/INSTALLER": "conda\n",
        f"{site}/d-1.dist-info/RECORD": "",
        f"{site}/~e-1.dist-info/METADATA": "Name: e\nVersion: 1",
        "conda-meta/c-1-0.json": json.dumps({"name": "c", "version": "1", "url": "file:///c.conda"}),
        "conda-meta/f-1-0.json": '{"name": "f", ',
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    assert take_inventory(f"{tmp_path}/bin/python", str(tmp_path), {}) == Inventory(
        {Wheel("a-b", "1", "git+https://example.invalid/a@c0#subdirectory=py")},
        {CondaPackage("c", "1", "file:///c.conda")},
    )


def test_a_conda_packages_address_loses_only_its_credentials(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    url = "https://bob:pw@conda.test/t/ab-12/main/linux-64/jpeg-9e-h5eee18b_3.conda"
    (tmp_path / "conda-meta/jpeg.json").write_text(json.dumps({"name": "jpeg", "version": "9e", "url": url}))
    (package,) = take_inventory(sys.executable, str(tmp_path), dict(os.environ)).conda
    assert package.url == "https://conda.test/main/linux-64/jpeg-9e-h5eee18b_3.conda"


def test_a_package_whose_file_is_gone_cannot_be_put_back(tmp_path):
    wheels = {Wheel("gone", "1", (tmp_path / "gone.whl").as_uri()), Wheel("here", "1", tmp_path.as_uri())}
    assert without_a_source(Inventory(frozenset(wheels), frozenset()), ["gone", "here"]) == ["gone"]
