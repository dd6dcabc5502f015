"""Dated boundaries against real imports and calls. Needs Linux on x86-64, Python 3.10 or 3.11, and 3 GB.

Each program really fails in one release. Its traceback is judged with the real index, and the program is then run on
both sides of the boundary that the verdict names, each with the dependencies of its time.
"""

import os
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envtriage.index.settling import UsersIndex
from envtriage.triage.verdict import judge

LAB = Path(os.environ.get("ENVTRIAGE_LAB", Path(__file__).parents[2] / ".lab")).resolve() / "wheels"
WHEELS_FOR_THIS_PYTHON = date(2023, 6, 1)

# A release, and a program that fails in it.
PROGRAMS = {
    "httpx-proxies": ("httpx==0.28.1", "import httpx\nhttpx.Client(proxies=None)"),
    "httpx-proxy": ("httpx==0.24.1", "import httpx\nhttpx.Client(proxy=None)"),
    "httpx-app": ("httpx==0.28.1", "import httpx\nhttpx.AsyncClient(app=None)"),
    "pillow-antialias": ("pillow==10.4.0", "from PIL import Image\nImage.ANTIALIAS"),
    "pillow-getsize": ("pillow==10.4.0", "from PIL import ImageFont\nImageFont.FreeTypeFont.getsize"),
    "pillow-textsize": (
        "pillow==11.0.0",
        "from PIL import Image, ImageDraw\nImageDraw.Draw(Image.new('L', (9, 9))).textsize('a')",
    ),
    "pillow-is-directory": ("pillow==11.0.0", "from PIL._util import is_directory"),
    "pandas-append": ("pandas==2.2.3", "import pandas as pd\npd.DataFrame().append([])"),
    "pandas-iteritems": ("pandas==2.2.3", "import pandas as pd\npd.Series([1]).iteritems()"),
    "pandas-map": ("pandas==2.0.3", "import pandas as pd\npd.DataFrame().map(str)"),
    "pandas-error-bad-lines": (
        "pandas==2.2.3",
        "import io, pandas as pd\npd.read_csv(io.StringIO('a'), error_bad_lines=False)",
    ),
    "networkx-matrix": ("networkx==3.2.1", "import networkx as nx\nnx.to_numpy_matrix"),
    "networkx-gpickle": ("networkx==3.2.1", "import networkx.readwrite.gpickle"),
    "sklearn-sparse": (
        "scikit-learn==1.5.2",
        "from sklearn.preprocessing import OneHotEncoder\nOneHotEncoder(sparse=False)",
    ),
    "sklearn-rmse": ("scikit-learn==1.3.2", "from sklearn.metrics import root_mean_squared_error"),
    "sklearn-squared": (
        "scikit-learn==1.6.1",
        "from sklearn.metrics import mean_squared_error\nmean_squared_error([1], [1], squared=False)",
    ),
    "sklearn-affinity": (
        "scikit-learn==1.5.2",
        "from sklearn.cluster import AgglomerativeClustering\nAgglomerativeClustering(affinity='euclidean')",
    ),
    "pydantic-field-validator": ("pydantic==1.10.13", "from pydantic import field_validator"),
    "pydantic-fail-fast": ("pydantic==2.5.3", "from pydantic import FailFast"),
    "werkzeug-url-quote": ("werkzeug==3.0.6", "from werkzeug.urls import url_quote"),
    "jinja2-markup": ("jinja2==3.1.4", "from jinja2 import Markup"),
    "markupsafe-soft-unicode": ("markupsafe==2.1.5", "from markupsafe import soft_unicode"),
    "yapf-verify": (
        "yapf==0.43.0",
        "from yapf.yapflib.yapf_api import FormatCode\nFormatCode('a = 1\\n', verify=False)",
    ),
    "trimesh-open3d": ("trimesh==4.5.3", "import trimesh\ntrimesh.Trimesh.as_open3d"),
    "moviepy-editor": ("moviepy==2.1.1", "import moviepy.editor"),
    "urllib3-whitelist": ("urllib3==2.2.3", "from urllib3.util import Retry\nRetry(method_whitelist=['GET'])"),
    "click-mix-stderr": ("click==8.2.1", "from click.testing import CliRunner\nCliRunner(mix_stderr=False)"),
    "librosa-mel": ("librosa==0.10.2.post1", "import librosa\nlibrosa.filters.mel(22050, 2048)"),
    "matplotlib-tostring": (
        "matplotlib==3.10.0",
        "from matplotlib.backends.backend_agg import FigureCanvasAgg\nFigureCanvasAgg.tostring_rgb",
    ),
    "hub-lazy-keyword": ("huggingface-hub==0.19.4", "from huggingface_hub import HfApi\nHfApi(headers={})"),
    "typing-extensions-typeis": ("typing-extensions==4.8.0", "from typing_extensions import TypeIs"),
    "openai-client": ("openai==0.28.1", "from openai import OpenAI"),
}


@pytest.fixture(scope="module")
def index():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ENVTRIAGE_INDEX_URL")
        users = UsersIndex(folder=LAB)
        yield users.shelf and users


def run(program, release):
    until = max(release.day + timedelta(days=7), WHEELS_FOR_THIS_PYTHON)
    uv = [sys.executable, "-m", "uv", "--quiet", "--cache-dir", LAB / "cache", "run", "--isolated", "--no-project"]
    options = [
        "--python",
        sys.executable,
        "--exclude-newer",
        str(until),
        "--with",
        f"{release.package}=={release.version}",
    ]
    return subprocess.run(
        [*uv, *options, "--with", "setuptools", "python", program], capture_output=True, text=True, cwd=program.parent
    )


@pytest.mark.parametrize(("installed", "code"), PROGRAMS.values(), ids=PROGRAMS)
def test_both_sides_of_a_boundary(index, tmp_path, installed, code):
    package, _, version = installed.partition("==")
    releases = {number: one.release for number, one in index.shelf.listing(package).items() if not one.release.yanked}
    program = tmp_path / "program.py"
    program.write_text(code)
    failed = run(program, releases[Version(version)])
    verdict = index.settle(judge(f"It fails\n\n```python\n{code}\n```\n\n```\n{failed.stderr}```\n"))
    assert verdict.suspected, f"{verdict.why}\n{failed.stderr}"

    bound = SpecifierSet(verdict.suspected[0].bound.removeprefix(package))
    inside = [number for number in releases if number in bound]
    if Version(version) > inside[-1]:
        working, failing = inside[-1], min(number for number in releases if number > inside[-1])
    else:
        working, failing = inside[0], max(number for number in releases if number < inside[0])
    passed, broken = run(program, releases[working]), run(program, releases[failing])
    assert passed.returncode == 0, f"{working}: {passed.stderr}"
    assert broken.stderr.splitlines()[-1].partition(":")[0] == failed.stderr.splitlines()[-1].partition(":")[0]
