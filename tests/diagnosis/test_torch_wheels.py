import pytest

from envtriage.atlas import Platform
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.knowledge.torch_wheels import default_wheel, torch_wheels
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from envtriage.diagnosis.queries.wheels.torch import fitting_wheels, installed_wheel
from tests.support.reports import diagnosed, smi, torch_report


def case_of(text):
    return Case(diagnosed(text).machines[0], ())


def offered(text):
    case = case_of(text)
    return [wheel.version for wheel in fitting_wheels(case, case.gpu_vendor)]


@pytest.mark.parametrize(
    ("machine", "has", "lacks"),
    [
        ("GTX 1080 Ti on Windows 11", "2.8.0+cu128", "2.9.0+cu128"),
        ("GTX 1080 Ti", "2.8.0+cu126", "2.8.0+cu128"),
        ("GTX 970", "2.8.0+cu126", "2.15.0+cu132"),
        ("GTX 970 on Windows 11", "2.6.0+cu126", "2.8.0+cu126"),
        ("RTX 5090, Python 3.9", "2.8.0+cu128", "2.9.0+cu128"),
        ("RTX 4090" + smi("570.86.15", "12.8"), "2.14.1+cu126", "2.14.1+cu130"),
        ("RX 9070 XT", "2.8.0+rocm6.4", "2.6.0+rocm6.2.4"),
        ("Strix Halo", "2.11.0+rocm7.2", "2.9.1+rocm6.4"),
        ("Arc A770 on Windows 11", "2.8.0+xpu", "2.4.1+xpu"),
        ("MacBook Pro M2", "2.8.0", "2.8.0+cpu"),
    ],
)
def test_a_wheel_is_offered_only_where_it_runs(machine, has, lacks):
    assert has in offered(machine)
    assert lacks not in offered(machine)


@pytest.mark.parametrize("machine", ["RX 7900 XTX on Windows 11", "RX 6600", "Jetson Orin Nano"])
def test_some_machines_have_no_official_wheel(machine):
    assert offered(machine) == []


@pytest.mark.parametrize("variant", ["cu128", "rocm6.2.4", "xpu", "cpu"])
def test_the_installed_wheel_knows_its_index(variant):
    assert installed_wheel(case_of(f"torch 2.7.0+{variant}")).index == f"https://download.pytorch.org/whl/{variant}"


@pytest.mark.parametrize("version", ["2.7.0", "2.7.0a0+ecf3bae.nv25.02", "2.9.0.dev20250801+cu128"])
def test_other_builds_are_no_official_wheel(version):
    assert installed_wheel(case_of(f"torch {version}")) is None


@pytest.mark.parametrize("vendor", [Vendor.NVIDIA, Vendor.AMD])
@pytest.mark.parametrize("platform", [Platform.LINUX_X86_64, Platform.WINDOWS_X86_64])
def test_every_wheel_that_a_fix_can_name_has_known_targets(platform, vendor):
    assert [wheel for wheel in torch_wheels(platform, vendor) if not wheel.targets] == []


@pytest.mark.parametrize(
    ("release", "platform", "variant"),
    [
        ("2.6.0", Platform.LINUX_X86_64, "cu124"),
        ("2.13.0", Platform.LINUX_X86_64, "cu130"),
        ("2.15.0", Platform.LINUX_X86_64, "cu132"),
        ("2.10.0", Platform.LINUX_AARCH64, "cpu"),
        ("2.14.1", Platform.WINDOWS_X86_64, "cpu"),
    ],
)
def test_the_default_wheel_differs_by_platform(release, platform, variant):
    wheel = default_wheel(release, platform)
    assert wheel.variant == variant
    assert default_wheel("9.0.0", platform) is None


@pytest.mark.parametrize("label", ["cu0", "cu", "custom", "cu12345"])
def test_a_label_that_names_no_cuda_is_no_official_wheel(label):
    report = torch_report(f"2.4.1+{label}", "None", False)
    assert diagnosed(f"AssertionError: Torch not compiled with CUDA enabled\n{report}").suspected
