import json

from click.testing import CliRunner

from envtriage.cli import main
from tests.support.reports import SAMPLES, torch_report


def diff(tmp_path, left, right, *options):
    paths = []
    for name, side in (("a", left), ("b", right)):
        paths.append(SAMPLES / side if "\n" not in side else tmp_path / name)
        if "\n" in side:
            paths[-1].write_text(side)
    return CliRunner().invoke(main, ["diff", *options, *map(str, paths)], catch_exceptions=False)


def rows(tmp_path, left, right):
    return [tuple(row.values()) for row in json.loads(diff(tmp_path, left, right, "--json").stdout)["differences"]]


def test_only_what_differs_is_shown_most_suspect_first(tmp_path):
    left = torch_report(packages=["pillow==10.0.0", "triton==3.3.1"])
    right = torch_report(
        available=False,
        driver="470.82.01",
        nvcc="11.4.152",
        packages=["pillow==11.0.0", "triton==3.2.0", "xformers==0.0.30"],
    )
    assert rows(tmp_path, left, right) == [
        ("GPU usable by torch", "yes", "no"),
        ("driver", "560.35.05", "470.82.01"),
        ("xformers", None, "0.0.30"),
        ("triton", "3.3.1", "3.2.0"),
        ("CUDA (on disk, PATH)", "12.6.85", "11.4.152"),
        ("pillow", "10.0.0", "11.0.0"),
    ]


def test_one_machine_in_two_formats_does_not_differ(tmp_path):
    assert rows(tmp_path, "torch-healthy.txt", "cudnn-healthy.json") == []
    assert "Nothing differs" in diff(tmp_path, "torch-healthy.txt", "collector/healthy.md").stdout


def test_the_loaded_library_leads_across_formats(tmp_path):
    assert rows(tmp_path, "collector/healthy.md", "cudnn-old-cudnn-on-path.txt")[0][0] == "cuDNN (loaded)"


def test_a_text_without_exactly_one_report_is_named(tmp_path):
    empty = diff(tmp_path, "torch-healthy.txt", "Hello.\n")
    two = diff(tmp_path, torch_report() + torch_report(driver="570.86.15"), "torch-healthy.txt")
    assert (empty.exit_code, two.exit_code) == (2, 2)
    assert "holds no environment report" in empty.stderr
    assert "several reports (at lines 3 and 18)" in two.stderr


def test_reports_with_nothing_in_common_get_no_all_clear(tmp_path):
    result = diff(tmp_path, "nvcc-12.txt", "pip-list.txt")
    assert (result.exit_code, "nothing in common" in result.stderr) == (2, True)


def test_rocm_against_cuda_is_a_difference(tmp_path):
    assert ("accelerator", "rocm", "cuda") in rows(tmp_path, "formats/vllm-rocm.txt", "torch-healthy.txt")
