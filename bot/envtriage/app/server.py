"""The processes of one replica: gunicorn's master, a worker for requests and a worker for jobs.

They are apart so that a long job does not compete with the webhook for one interpreter.
"""

import os
import resource
import threading
import time

import structlog
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from gunicorn.workers.base import Worker
from gunicorn.workers.gasgi import ASGIWorker

from envtriage.app import database, runner
from envtriage.app.front import Front
from envtriage.app.logs import log_as_json
from envtriage.app.settings import Settings
from envtriage.app.web import create_app
from envtriage.project import __version__

log = structlog.get_logger(__name__)

_STOP_SECONDS = 8
"""Docker kills after ten."""


class _WebWorker(ASGIWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        # It waits this long for idle connections too, and a proxy always has some.
        self.cfg.set("graceful_timeout", 2)
        super().init_process()


class _JobWorker(Worker):  # type: ignore[misc]
    def load_wsgi(self) -> None:
        for listener in self.sockets:
            listener.close()

    def run(self) -> None:
        # When the processor is short, a job can wait and a delivery cannot.
        os.nice(5)
        with runner.running(self.app.settings, seconds_to_finish=_STOP_SECONDS - 2):
            while self.alive:
                self.notify()
                time.sleep(0.2)


class _Master(Arbiter):  # type: ignore[misc]
    def spawn_worker(self) -> object:
        kinds = [type(worker) for worker in self.WORKERS.values()]
        self.worker_class = min(_JobWorker, _WebWorker, key=kinds.count)
        return super().spawn_worker()


class _RootLogger(Logger):  # type: ignore[misc]
    def setup(self, _config: object) -> None:
        self.error_log.propagate = True
        # Every stop behind a proxy meets idle connections, and closing them is no cause for alarm.
        self.error_log.addFilter(lambda record: not str(record.msg).startswith("Forcing close of"))


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, options: dict[str, object]) -> None:
        self.settings = settings
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Front:
        return Front(create_app(self.settings))


def serve(settings: Settings, host: str, port: int) -> None:
    log_as_json()
    database.prepare(settings.database_url.get_secret_value())
    # An idle connection costs a descriptor and little else, and the usual limit of 1,024 is soon reached.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_240), most))
    lifeline = os.pipe()
    options: dict[str, object] = {
        "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        "workers": 2,
        "worker_class": _WebWorker,
        "asgi_lifespan": "off",
        "keepalive": 75,
        "graceful_timeout": _STOP_SECONDS,
        "control_socket_disable": True,
        "logger_class": _RootLogger,
        "when_ready": lambda master: log.info("listening", address=str(master.LISTENERS[0]), version=__version__),
        "post_fork": lambda _master, _worker: _die_with_master(*lifeline),
    }
    _Master(_Application(settings, options)).run()


def _die_with_master(reader: int, writer: int) -> None:
    """A worker that outlived a killed master would keep the port from its successor."""

    def watch() -> None:
        os.read(reader, 1)
        os._exit(1)

    os.close(writer)
    threading.Thread(target=watch, daemon=True).start()
