"""`envtriage serve` as a real process."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.app.launch import Forked, InProcess
from tests.support.fake_app import APP_ID, SECRET, private_key
from tests.support.waiting import eventually

SAMPLES = Path(__file__).parents[1] / "samples"
BROKEN = (SAMPLES / "torch-driver-535-bare.txt").read_text(encoding="utf-8")
BROKEN_LABELS = ["env: mismatch", "env: driver-too-old"]
ENVTRIAGE = [sys.executable, "-m", "envtriage"]
SHORT_WAITS = {
    "envtriage.github.CommentInDoubt.SECONDS_TO_SETTLE": 0.5,
    "envtriage.app.retries._FIRST_WAIT": 0.1,
    "envtriage.app.store._POLL_SECONDS": 0.05,
    "dbos._workflow_commands._BACKGROUND_JOBS_INTERVAL_SEC": 0.1,
    "envtriage.app.runner.RENEW_EVERY": 0.25,
    "envtriage.app.lease._WRITES_FOR": 1,
    "envtriage.app.lease._DEAD_AFTER": 4,
    "envtriage.app.checker._LONGEST_WAIT": 25,
    "envtriage.app.server._STOP_SECONDS": 25,
    # Beside other tests, a process of low priority would hardly run.
    "envtriage.app.server._JOBS_NICENESS": 0,
    "envtriage.app.checker._NICENESS": 0,
}
NO_POOL = SHORT_WAITS | {"envtriage.app.runner.Pool": InProcess}
QUICK = NO_POOL | {"envtriage.app.checker.LimitedProcess": InProcess}
ALONE = {"envtriage.app.lease._DEAD_AFTER": 1}
"""Where no living replica could be taken for dead."""


def free_port():
    """It is left in TIME_WAIT, in which a server can ask for it but no other test is given it by chance."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def freeze(*processes):
    """A signal takes effect only when its process is next scheduled."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
            eventually(lambda process=process: process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))


def other_release(program):
    """Its command. A PYTHONPATH that leads to this checkout would have it run our code."""
    return ["env", "-u", "PYTHONPATH", os.path.abspath(shutil.which(program) or program)]


def environment(folder, api_url, **variables):
    (folder / "key.pem").write_text(private_key())
    variables = {"index_url": os.environ["ENVTRIAGE_INDEX_URL"], **variables}
    ours = {"app_id": APP_ID, "private_key_file": folder / "key.pem", "webhook_secret": SECRET, **variables}
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("ENVTRIAGE_")},
        **{f"ENVTRIAGE_{name.upper()}": str(value) for name, value in ours.items() if value is not None},
        "ENVTRIAGE_GITHUB_API_URL": api_url,
        "TMPDIR": str(folder),
    }


class Replica:
    def __init__(self, folder, api_url, port=None, constants=QUICK, command=None, **variables):
        """With a `command`, it is started as an operator would: slowly, and with no constant changed."""
        self.folder, self._constants, self._command = folder, constants, command
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_file = folder / f"{self.port}.log"
        self._environment = environment(folder, api_url, **variables)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(self.log_file.read_text()[-8000:])

    def start(self):
        started = len(self.logged("running jobs"))
        arguments = ["serve", "--host", "127.0.0.1", "--port", str(self.port)]
        if self._command:
            with self.log_file.open("a") as log:
                command = [*self._command, *arguments]
                self.process = subprocess.Popen(
                    command, cwd=self.folder, env=self._environment, stdout=log, stderr=log, start_new_session=True
                )
        else:
            self.process = Forked(arguments, self.folder, self._environment, self.log_file, self._constants)
        eventually(lambda: self.process.poll() is not None or len(self.logged("running jobs")) > started)
        assert self.process.poll() is None, self.log_file.read_text()

    def signal(self, number):
        """Signal every process of the replica."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()

    def processes(self):
        master = psutil.Process(self.process.pid)
        return [master, *master.children(recursive=True)]

    def workers(self):
        """The one for jobs and the one for requests."""
        return sorted(psutil.Process(self.process.pid).children(), key=self._listens)

    def _listens(self, process):
        return any(found.status == psutil.CONN_LISTEN for found in process.net_connections())

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=30, **options)

    def post(self, path, body, headers=None):
        return requests.post(self.url + path, data=body, headers=headers, timeout=30)

    def logged(self, event):
        lines = self.log_file.read_text().split("\n")[:-1] if self.log_file.exists() else []
        return [json.loads(line) for line in lines if json.dumps({"event": event})[1:-1] in line]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        samples = [s for family in text_string_to_metric_families(self.get("/metrics").text) for s in family.samples]
        return sum(s.value for s in samples if s.name == f"envtriage_{name}" and labels.items() <= s.labels.items())

    def wait_until_idle(self, seconds=60):
        eventually(lambda: time.sleep(0.03) or self.is_idle(), seconds)

    def is_idle(self):
        """The counts are missing, not zero, while the database does not answer."""
        counts = re.findall(r"^envtriage_unfinished_jobs\S* (\S+)", self.get("/metrics").text, re.MULTILINE)
        return set(map(float, counts)) == {0}
