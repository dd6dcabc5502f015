import pytest

from tests.support.reports import diagnosed, suspected, torch_report, traceback

BUILD_SITE = "/tmp/pip-build-env-k2/overlay/lib/python3.12/site-packages"
NO_IMPORTER = traceback(
    "AttributeError: module 'pkgutil' has no attribute 'ImpImporter'", "setuptools/__init__.py", site=BUILD_SITE
).strip("`\n")
RETRY = "WARNING: Retrying (Retry(total=4, connect=None)) after connection broken by 'NewConnectionError'\n"
CU121 = "Looking in indexes: https://download.pytorch.org/whl/cu121\n"
FROM_2_2 = "2.2.0, 2.2.1, 2.2.2, 2.3.0, 2.3.1"
UP_TO_2_2 = "2.0.0, 2.0.1, 2.1.0, 2.1.1, 2.1.2, 2.2.0, 2.2.1, 2.2.2"


def pip(wanted, listed="none"):
    return (
        f"ERROR: Could not find a version that satisfies the requirement {wanted} (from versions: {listed})\n"
        f"ERROR: No matching distribution found for {wanted}\n"
    )


def on(python, system="Ubuntu 22.04.5 LTS (x86_64)"):
    return torch_report("N/A", system=system).replace("Libc", f"Python version: {python} (64-bit runtime)\nLibc")


def ignored(*pairs):
    listed = "; ".join(f"{version} Requires-Python {pythons}" for version, pythons in pairs)
    return f"ERROR: Ignored the following versions that require a different python version: {listed}\n"


NO_RUST = "It stops.\n```\nDownloading tokenizers-0.13.3.tar.gz (314 kB)\nerror: can't find Rust compiler\n"
OF_3_9 = "/v/lib/python3.9/site-packages"
NO_DISTUTILS = "ModuleNotFoundError: No module named 'distutils'"
NO_UNION = "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"
MUTABLE = "ValueError: mutable default <class '{}'> for field a is not allowed: use default_factory"
TRIGGERS = {
    "pip-lists-only-later-releases": (pip("torch==2.0.1", FROM_2_2), "`torch==2.0.1` has no wheel for"),
    "python-3.12-in-a-report": (
        pip("torch==2.1.2", FROM_2_2) + on("3.12.3"),
        "no wheel for Python 3.12. It has them for Python 3.8 to 3.11.",
    ),
    "cuda-variant": (pip("torch==2.0.1+cu118", "2.2.0+cu118, 2.2.1+cu118"), "has no wheel for"),
    "wrapped-list": (pip("torch==2.1.2", FROM_2_2).replace("2.2.1, 2.2", "2.2.1, 2.\n2"), "has no wheel for"),
    "intel-mac": (pip("torch>=2.4", UP_TO_2_2), "an Intel Mac"),
    "early-torch": (pip("torch==1.7.1", FROM_2_2), "`torch==1.7.1` has no wheel"),
    "requirement-with-an-extra": (
        pip("tensorflow[and-cuda]==2.15.0", "2.16.0rc0, 2.16.1, 2.16.2"),
        "`tensorflow==2.15.0` has no wheel",
    ),
    "apple-silicon": (pip("onnxruntime-gpu") + on("3.11.4", "macOS 14.2 (arm64)"), "no wheel for Apple silicon"),
    "triton-on-windows": (pip("triton") + on("3.11.4", "Windows 11"), "no wheel for Windows"),
    "cu121-index": (CU121 + pip("torch") + on("3.14.0"), "on the `cu121` index"),
    "pip-ignored-the-release": (
        ignored(("5.1.0", ">=3.10")) + pip("mylib==5.1.0", "4.0.0"),
        "`mylib==5.1.0` needs Python `>=3.10`.",
    ),
    "pip-ignored-the-range": (
        ignored(("1.26.0", ">=3.9,<3.13")) + pip("numpy>=1.25.5", "1.24.4"),
        "needs Python `>=3.9,<3.13`",
    ),
    "requires-a-different-python": (
        "ERROR: Package 'mylib' requires a different Python: 3.8.10 not in '>=3.10'",
        "`mylib` does not support",
    ),
    "wheel-file-of-another-platform": (
        "ERROR: a_b-2.7.4+cu12-cp310-cp310-linux_x86_64.whl is not a supported wheel on this platform.",
        "a_b-2.7.4",
    ),
    "uv-abi-tag": (
        "Because mylib==1.0.0 has no wheels with a matching Python ABI tag and you require it",
        "`mylib==1.0.0`",
    ),
    "uv-platform-tag": (
        "Because all versions of mylib have no wheels with a matching platform tag",
        "`mylib` has no wheel",
    ),
    "uv-requirement-with-a-marker": (
        "Because torch{os_name == 'posix'}==2.9.0 has no wheels with a matching platform tag",
        "A package has no",
    ),
    "uv-locked-distribution": (
        "error: Distribution `torch==2.1.0 @ registry+https://example.org/simple` can't be installed because it doesn't have a source distribution or wheel for the current platform"
        + on("3.13.1"),
        "no wheel for Python 3.13",
    ),
    "uv-python-too-old": (
        "Because the current Python version (3.9.6) does not satisfy Python>=3.10 and a depends on it",
        "`3.9.6`",
    ),
    "poetry": ("Unable to find installation candidates for torch (2.1.0)" + on("3.12.1"), "no wheel for Python 3.12"),
    "conda": (
        "UnsatisfiableError: The following specifications were found\nto be incompatible with the existing python installation in your environment:\n\nSpecifications:\n\n  - pytorch3d -> python[version='>=3.8,<3.9.0a0']",
        "`pytorch3d` does not support your Python.",
    ),
    "numpy-archive-fails": (
        f"```\nCollecting numpy==1.23.5\n  Downloading numpy-1.23.5.tar.gz (10.7 MB)\n{NO_IMPORTER}\n```",
        "`numpy==1.23.5` is built from source, because it has no wheel for Python 3.12.",
    ),
    "one-of-two-archives-fails": (
        "I cannot install it.\n```\nUsing cached tokenizers-0.13.3.tar.gz (314 kB)\nUsing cached own-1.0.tar.gz (1 kB)\nERROR: Failed building wheel for tokenizers\n```"
        + on("3.12.1"),
        "`tokenizers==0.13.3` is built from source",
    ),
    "mach-o-architecture": (
        "ImportError: dlopen(/v/core.so): (mach-o file, but is an incompatible architecture (have 'arm64', need 'x86_64'))",
        "is built for `arm64`, but your Python runs as `x86_64`.",
    ),
    "windows-in-words": ("I cannot install it on Windows 11.\n" + pip("triton==2.1.0"), "no wheel for Windows"),
    "python-in-words": ("I cannot install it with Python 3.13.\n" + pip("numpy~=1.21.4"), "no wheel for Python 3.13"),
    "cuda-wheel-on-a-mac": (
        pip("nvidia-cublas-cu12==12.1.3.1", "0.0.1.dev5") + on("3.11.4", "macOS 14.2 (arm64)"),
        "Apple silicon",
    ),
    "tensorflow-gpu-1": (
        pip("tensorflow-gpu==1.14", "2.8.0, 2.8.1, 2.9.0, 2.12.0"),
        "`tensorflow-gpu==1.14` has no wheel",
    ),
    "pip-inside-conda": (
        pip("torch==2.0.1", FROM_2_2) + "CondaEnvException: Pip failed",
        "`torch==2.0.1` has no wheel",
    ),
    "setup-refuses-the-python": (
        "RuntimeError: Cannot install on Python version 3.13.0; only versions >=3.9,<3.13 are supported.",
        "`3.13.0`",
    ),
    "no-rust-for-the-wheel": (NO_RUST + "ERROR: Failed building wheel for tokenizers\n```", "no wheel for your Python"),
    "no-rust-for-the-metadata": (
        NO_RUST + "error: metadata-generation-failed\n```" + on("3.12.1"),
        "no wheel for Python 3.12",
    ),
    "uv-build-fails": (
        "```\n× Failed to build `numpy==1.23.5`\n├─▶ The build backend returned an error\n```" + on("3.12.1"),
        "3.12",
    ),
    "distutils-in-a-library": (
        traceback(NO_DISTUTILS, "oldlib/a.py"),
        "`oldlib` uses `distutils`, which Python removed in 3.12.",
    ),
    "distutils-in-a-build": (
        traceback(NO_DISTUTILS, "/tmp/x/setup.py") + on("3.12.1"),
        "The package that is being built uses `distutils`",
    ),
    "typing-self-on-3.9": (
        traceback("ImportError: cannot import name 'Self' from 'typing'", "a/b.py", site=OF_3_9),
        "added in 3.11",
    ),
    "union-operator-on-3.9": (
        traceback(NO_UNION, "newlib/a.py", site=OF_3_9),
        "`newlib` uses `|` between types, which Python added in 3.10.",
    ),
    "unhashable-dataclass-default": (
        traceback(MUTABLE.format("a.Config"), "a/b.py", "/usr/lib/python3.12/dataclasses.py"),
        "`a` uses unhashable",
    ),
}
LOOK_ALIKES = {
    "typo": pip("pytorch==2.0.1") + on("3.13.1"),
    "never-released": pip("torch==1.14.0", "1.13.0, 1.13.1, 2.0.0"),
    "never-released-long-ago": pip("torch==1.8.5", "1.7.1, 1.8.0, 1.8.1, 1.9.0, 1.10.2, 1.11.0"),
    "not-yet-released": pip("torch==9.0.0", FROM_2_2),
    "python-unknown": pip("torch"),
    "wheel-exists": pip("torch") + on("3.12.3"),
    "no-network": RETRY + pip("triton") + on("3.11.4", "Windows 11"),
    "variant-of-another-index": pip("torch==2.2.1+cu118", FROM_2_2),
    "release-of-another-index": pip("torch==2.1.2", "2.4.0+cu124, 2.4.1+cu124"),
    "early-release-of-another-index": pip("torch==1.7.1", "2.2.0+cu118"),
    "mirror-lags": pip("torch==2.6.0", UP_TO_2_2) + on("3.11.4"),
    "index-has-it": CU121 + pip("torch") + on("3.11.4"),
    "beyond-the-atlas": pip("mylib==1.0.0", "2.0.0, 2.1.0"),
    "another-packages-releases": ignored(("1.21.2", ">=3.7,<3.11")) + pip("mylib>=1.0", "0.9"),
    "uv-asks-another-index": "Because torch==2.5.1 has no wheels with a matching Python ABI tag" + on("3.12.1"),
    "poetry-may-have-a-stale-cache": "Unable to find installation candidates for torch (2.5.1)" + on("3.12.1"),
    "archive-builds": "```\nDownloading numpy-1.23.5.tar.gz (10.7 MB)\nKeyError: 'x'\n```" + on("3.12.1"),
    "another-archive-fails": f"```\nDownloading numpy-1.23.5.tar.gz (1 MB)\nDownloading own-1.0.tar.gz (1 MB)\n{NO_IMPORTER.replace('pkgutil', 'own')}\n```",
    "built-on-purpose": f"pip install --no-binary tokenizers\n{NO_RUST}error: metadata-generation-failed\n```",
    "this-python-has-the-wheel": NO_RUST + "error: metadata-generation-failed\n```" + on("3.11.4"),
    "another-wheel-fails": NO_RUST + "ERROR: Failed building wheel for own\n```" + on("3.12.1"),
    "pip-lists-it": pip("triton", "3.0.0") + on("3.11.4", "Windows 11"),
    "later-error-of-another-kind": f"```\n{pip('torch==2.0.1', FROM_2_2)}KeyError: 'x'\n```",
    "checkout-needs-porting": traceback(NO_DISTUTILS, "/app/main.py") + on("3.12.1"),
    "debian-ships-it-apart": traceback(NO_DISTUTILS, "a/b.py", site=OF_3_9),
    "debian-may-ship-it-apart": traceback(NO_DISTUTILS, "a/b.py", site="/usr/lib/python3/dist-packages"),
    "this-python-has-unions": traceback(NO_UNION, "a/b.py"),
    "never-a-valid-default": traceback(MUTABLE.format("list"), "a/b.py"),
    "archive-without-a-version": NO_RUST.replace("tokenizers-0.13.3", "main")
    + "error: metadata-generation-failed\n```"
    + on("3.12.1"),
    "only-ever-an-archive": pip("jax==0.4.13") + on("3.11.4"),
    "mirror-lacks-the-archive": pip("jax==0.4.13", "0.4.30, 0.4.31") + on("3.11.4"),
    "poetry-misses-the-archive": "Unable to find installation candidates for jax (0.4.13)" + on("3.11.4"),
    "archive-is-built-everywhere": NO_RUST.replace("tokenizers-0.13.3", "jax-0.4.13")
    + "error: metadata-generation-failed\n```"
    + on("3.11.4"),
}


@pytest.mark.parametrize(("text", "summary"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_says_what_has_no_wheel(text, summary):
    assert suspected(text)[:1] == ["unsupported-python"]
    assert summary in diagnosed(text).findings[0].summary


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_not_blamed_on_the_python(text):
    assert "unsupported-python" not in suspected(text)
