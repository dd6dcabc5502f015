"""The processes of one replica: a worker for requests, a worker for jobs, and a parent that replaces them.

The workers are apart so that jobs do not compete with the webhook for one interpreter.
"""

import gc
import multiprocessing
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import sqlalchemy as sa
import structlog
import waitress

from envtriage.app import database, metrics, runner, web
from envtriage.app.limited import die_with_parent
from envtriage.app.logs import log_as_json
from envtriage.app.pulse import Pulse
from envtriage.app.settings import CannotStart, Settings
from envtriage.project import __version__

log = structlog.get_logger(__name__)

_STOP_SECONDS = 8
"""Seconds that the workers get to stop. Docker kills them after ten."""
_SILENT_CLIENT_SECONDS = 20
_JOBS_NICENESS = 5
"""How far jobs yield the processor. When it is short, a job can wait and a delivery cannot."""
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def serve(settings: Settings, host: str, port: int) -> None:
    log_as_json()
    database.prepare(settings.database_url.get_secret_value())
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CannotStart(f"--host and --port: {error.strerror}") from None
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("listening", address=address, version=__version__)
    pulse = Pulse()
    # The workers share these pages, unless their garbage collectors write to them.
    gc.freeze()
    _supervise([partial(task, settings, listener, pulse) for task in (_run_jobs, _answer_requests)])


def _answer_requests(settings: Settings, listener: socket.socket, pulse: Pulse) -> None:
    # An idle connection costs a descriptor and little else, and the usual limit of 1,024 is soon reached.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    descriptors = min(most, 10_240)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, most))
    # Waitress takes in a whole request before it gives it a thread, so a slow client holds none.
    waitress.serve(
        web.create_app(settings, pulse),
        sockets=[listener],
        threads=web.THREADS,
        asyncore_use_poll=True,
        # Each may have a temporary file for either direction.
        connection_limit=descriptors // 3,
        channel_timeout=_SILENT_CLIENT_SECONDS,
        cleanup_interval=1,
        max_request_header_size=32 << 10,
        # Above the routes' own limits, whose refusals are JSON.
        max_request_body_size=32 << 20,
        # Past this mark, a thread would wait for a client that does not read.
        outbuf_high_watermark=1 << 30,
        # ProxyFix reads them.
        clear_untrusted_proxy_headers=False,
        log_socket_errors=False,
    )


def _run_jobs(settings: Settings, listener: socket.socket, pulse: Pulse) -> None:
    listener.close()
    os.nice(_JOBS_NICENESS)
    runner.run(settings, pulse, seconds_to_finish=_STOP_SECONDS - 2)


def _supervise(tasks: "list[partial[None]]") -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    workers: list[BaseProcess] = []
    try:
        workers += map(_start, tasks)
        while True:
            ended = wait([worker.sentinel for worker in workers])
            # A worker that cannot start must not keep a core busy.
            time.sleep(0.5)
            for index, worker in enumerate(workers):
                if worker.sentinel in ended:
                    log.warning("a worker ended and is replaced", status=worker.exitcode)
                    workers[index] = _start(tasks[index])
    finally:
        deadline = time.monotonic() + _STOP_SECONDS
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))
            worker.kill()


def _stop(*_: object) -> None:
    """Exit on the first signal to stop, and ignore later ones.

    The workers inherit this handler, and Ctrl-C reaches them twice: from the terminal, and through their parent.
    """
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    sys.exit(0)


def _start(task: Callable[[], None]) -> BaseProcess:
    def work() -> None:
        # A worker that outlived a killed parent would keep the port from its successor.
        die_with_parent()
        try:
            metrics.start_counting()
            task()
        except (CannotStart, sa.exc.SQLAlchemyError) as error:
            log.error("a worker cannot start", reason=database.reason(error))
        except Exception:
            log.exception("a worker failed")
        finally:
            # An ordinary exit would wait for the threads of unfinished jobs.
            os._exit(1)

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    return worker
