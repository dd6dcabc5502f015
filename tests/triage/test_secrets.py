import json

import pytest

from envtriage.triage.thread.secrets import read_masked
from envtriage.triage.verdict import judge
from envtriage.triage.writes.outcome import Outcome
from tests.support.issue_texts import OLD_DRIVER, fenced, sample

SECRET = "Zq7x9Kp2Lm4Vb8Nc"
ERROR = "Failed to initialize NVML: Driver/library version mismatch"


def all_written(verdict):
    return json.dumps(verdict.to_json("-")) + Outcome(verdict).summary() + repr(verdict.readings)


@pytest.mark.parametrize(
    "leak",
    [
        f"hf_{SECRET}",
        f"hf\\_{SECRET}",
        f"https://me:{SECRET}@hub.example/simple",
        f"https://hub.example/model?signature={SECRET}",
        f"Authorization: Token {SECRET}",
        f"--api-key {SECRET}",
        f"\x1b[33mpassword\x1b[0m=\x1b[32m{SECRET}\x1b[0m",
        f"{{&quot;token&quot;: &quot;{SECRET}&quot;}}",
    ],
    ids=ascii,
)
@pytest.mark.parametrize("padding", [0, 190], ids=["whole", "cut short"])
def test_no_part_of_a_secret_is_repeated(leak, padding):
    verdict = judge(fenced(f"{ERROR} {'.' * padding} {leak} and so on"))
    assert verdict.suspected
    assert SECRET[:4] not in all_written(verdict)
    assert SECRET[-4:] not in all_written(verdict)


def test_a_secret_in_a_reports_value_is_masked_in_its_fact():
    verdict = judge(sample("cudnn-old-cudnn-on-path.txt").replace("/opt/vendor", f"/opt/ghp_{SECRET}"))
    assert verdict.suspected[0].cause == "shadowed-library"
    assert SECRET not in all_written(verdict)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_stays_readable(indent):
    report = json.loads(sample("cudnn-old-cudnn-on-path.json"))
    secrets = {"token": SECRET, "password": 987654, "auth": {"run": f"a --key {SECRET}"}}
    verdict = judge(json.dumps({**report, "extra": secrets}, indent=indent))
    assert (verdict.suspected[0].cause, verdict.reading_problems) == ("shadowed-library", [])
    assert SECRET not in all_written(verdict)
    assert "987654" not in all_written(verdict)


def test_an_option_in_a_json_list_names_its_secret():
    assert read_masked(f'["--token", "{SECRET}", "x"]').lines == ['["--token", "***", "x"]']


def test_a_private_key_goes_and_every_line_keeps_its_number():
    lines = ["-----BEGIN PRIVATE KEY-----", SECRET * 4, "Zq7x==", "-----END PRIVATE KEY-----", "a" * 20]
    assert read_masked("\n".join(lines)).lines == [lines[0], "***", "***", *lines[3:]]


@pytest.mark.parametrize("before", ["<!-- Leave out your token: -->", f"```\nlogin\ntoken={SECRET}```"])
def test_masking_takes_no_markup_with_it(before):
    assert judge(f"No CUDA GPUs are available\n\n{before}\n{OLD_DRIVER}").suspected[0].cause == "driver-too-old"


@pytest.mark.parametrize("lead_in", ["Error generating tokens: ", "password=", "api_key: ", "secret ", "auth=('x', '"])
@pytest.mark.parametrize(
    "error",
    [
        "libcudnn.so.8: cannot open shared object file: No such file or directory",
        "operator torchvision::nms does not exist",
        "The NVIDIA driver on your system is too old (found version 11040).",
    ],
)
def test_masking_changes_no_verdict(lead_in, error):
    plain, named = (judge(fenced(f"RuntimeError: {words}{error}")) for words in ("while loading: ", lead_in))
    assert [one.summary for one in named.suspected] == [one.summary for one in plain.suspected] != []


def test_a_secret_beside_a_known_error_in_one_value_still_goes():
    verdict = judge(fenced(f"RuntimeError: auth=('zebra', '{ERROR}', 'zebra')"))
    assert verdict.suspected
    assert "zebra" not in all_written(verdict)


def test_a_secret_in_an_escaped_string_leaves_its_json_whole():
    line = json.dumps({"error": 'login(password="zebra") and token=zebra', "python": "3.11.7"}, separators=",:")
    assert json.loads(read_masked(line).lines[0]) == {"error": "login(password=***) and token=***", "python": "3.11.7"}
