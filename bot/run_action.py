"""What action.yml runs: installs the pinned dependencies in a private folder, then starts `envtriage action`.

Python runs it with -I -S, so that neither the caller's packages nor a checked-out file can be imported.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements/action.txt"
# Compiling every module takes longer than one run spends on those that it imports.
PIP = "-I -m pip install --quiet --require-hashes --only-binary :all: --no-deps --no-compile"
PIP_SETTINGS = {
    "PIP_USER": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_ROOT_USER_ACTION": "ignore",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


def install() -> Path:
    key = hashlib.sha256(REQUIREMENTS.read_bytes() + sys.version.encode()).hexdigest()[:16]
    folder = Path(os.environ["RUNNER_TEMP"], f"envtriage-{key}")
    if folder.exists():
        return folder
    env = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"} | PIP_SETTINGS
    # The folder gets its name only when it is complete, since a later step of the job will use it as it is.
    staging = tempfile.mkdtemp(dir=folder.parent)
    if subprocess.call([sys.executable, *PIP.split(), "--target", staging, "-r", str(REQUIREMENTS)], env=env):
        print("::error title=envtriage::pip could not install the Action's dependencies. Its message is above.")
        sys.exit(1)
    return Path(staging).rename(folder)


if __name__ == "__main__":
    sys.path += [str(ROOT / "bot"), str(ROOT / "parsers"), str(install())]
    from envtriage.cli import main

    main(["action"], prog_name="envtriage")
