"""The routes."""

from importlib.resources import files

import sqlalchemy as sa
import structlog
from flask import Flask, Response, render_template, request
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address
from prometheus_client import CONTENT_TYPE_LATEST
from werkzeug.exceptions import HTTPException, ServiceUnavailable
from werkzeug.middleware.proxy_fix import ProxyFix

from envtriage.app import database, metrics, webhook
from envtriage.app.checker import Checker, CheckFailed
from envtriage.app.front import MAX_CHECK_BYTES, error_response
from envtriage.app.job import Store
from envtriage.app.settings import Settings
from envtriage.project import __version__
from envtriage.triage.links import Links

log = structlog.get_logger(__name__)

_PER_ADDRESS = "120 per minute"
_TOO_OFTEN = "Too many requests from your address. Try again in a minute."
_PLATFORMS = {"Linux or WSL": "linux", "Windows": "windows", "macOS": "macos"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__)
    proxies = settings.trusted_proxies
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=proxies)  # type: ignore[method-assign]
    app.register_error_handler(HTTPException, error_response)
    app.after_request(_add_headers)
    _add_service_routes(app, settings)
    _add_reporter_routes(app, settings)
    return app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _add_service_routes(app: Flask, settings: Settings) -> None:
    store = Store(database.connect(settings.database_url.get_secret_value()))
    secret = settings.webhook_secret.get_secret_value().encode(errors="surrogateescape")

    @app.post("/webhook")
    def deliver() -> tuple[dict[str, str], int]:
        return webhook.receive(secret, store)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        if not store.reachable():
            raise ServiceUnavailable("The database cannot be reached.")
        return {"status": "ok"}

    @app.get("/metrics")
    def measure() -> Response:
        try:
            unfinished = store.unfinished()
        except sa.exc.SQLAlchemyError:
            unfinished = {}
        return Response(metrics.exposition(unfinished), content_type=CONTENT_TYPE_LATEST)


def _add_reporter_routes(app: Flask, settings: Settings) -> None:
    limiter = Limiter(get_remote_address, app=app, storage_uri="memory://", headers_enabled=True)
    limited = limiter.limit(_PER_ADDRESS, error_message=_TOO_OFTEN)
    checker = Checker(Links(collector=settings.collector_url))
    collector = files("envtriage").joinpath("assets/collect_env.py").read_bytes()

    @app.get("/")
    @limited
    def page() -> str:
        links = Links(collector=settings.collector_url or f"{request.url_root}collect_env.py")
        commands = {name: "\n".join(links.collector_commands(platform)) for name, platform in _PLATFORMS.items()}
        return render_template("index.html", commands=commands, max_bytes=MAX_CHECK_BYTES, version=__version__)

    @app.get("/collect_env.py")
    def serve_collector() -> Response:
        return Response(collector, mimetype="text/plain")

    @app.post("/api/check")
    @limited
    def check() -> Response:
        try:
            answer = checker.check(request.get_data())
        except CheckFailed as error:
            log.error("check failed", reason=str(error))
            raise ServiceUnavailable("The text could not be checked. Try only the report and the error.") from None
        metrics.CHECKS.inc()
        return Response(answer, mimetype="application/json")
