"""Starts `emulate`, a GitHub emulator by other people, so that the tests do not rest on our own reading alone."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


@contextmanager
def emulator(folder, seed):
    """Yield the address of an emulator that holds `seed`."""
    program = shutil.which("emulate")
    if not program:
        pytest.skip("emulate is not installed; .ci/install-tools puts it in .tools/bin")
    (folder / "seed.json").write_text(json.dumps(seed))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = f"start --service github --host 127.0.0.1 --port {port} --base-url {url} --seed seed.json"
    with subprocess.Popen([program, *options.split()], cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            _wait_for(port, process)
            yield url
        finally:
            process.kill()


def _wait_for(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("emulate did not start")
