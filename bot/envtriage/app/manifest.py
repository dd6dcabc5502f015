"""Registers the App through GitHub's manifest flow, in which the operator's browser carries the messages."""

import hmac
import json
import logging
import os
import secrets
import shlex
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from flask import Flask, Response, abort, make_response, render_template, request
from werkzeug.serving import make_server

from envtriage.github.app_api import EVENTS, PERMISSIONS, Registration

_KEY_FILE = "private-key.pem"
ENV_FILE = "envtriage.env"


def manifest(name: str, public_url: str) -> dict[str, object]:
    return {
        "name": name,
        "description": "Finds the version confusion behind GPU bug reports, and says so on the issue.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }


def ask_for_code(app_manifest: dict[str, object], form_url: str, port: int, show: Callable[[str], None]) -> str:
    """Serve a page that hands the manifest to GitHub, and return the code that GitHub sends back."""
    app = Flask(__name__)
    state = secrets.token_urlsafe()
    codes: SimpleQueue[str] = SimpleQueue()

    @app.before_request
    def check_state() -> None:
        if request.endpoint != "static" and not hmac.compare_digest(
            request.args.get("state", "").encode(), state.encode()
        ):
            abort(403, "Open the address that `envtriage register` printed.")

    @app.get("/")
    def form() -> str:
        filled = json.dumps({**app_manifest, "redirect_url": f"{request.url_root}created"})
        return render_template("register.html", action=f"{form_url}?state={state}", manifest=filled)

    @app.get("/created")
    def created() -> Response:
        code = request.args["code"]
        response = make_response("Go back to the terminal: it shows the next steps.", {"Content-Type": "text/plain"})
        response.call_on_close(lambda: codes.put(code))
        return response

    # The request log would show the code, which can be traded for the private key.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", port, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    show(f"http://127.0.0.1:{server.port}/?state={state}")
    return codes.get()


def save(registration: Registration, folder: Path, public_url: str, api_url: str) -> None:
    variables = {
        "APP_ID": str(registration.id),
        "PRIVATE_KEY_FILE": str(folder.resolve() / _KEY_FILE),
        "WEBHOOK_SECRET": registration.webhook_secret,
        "GITHUB_API_URL": api_url,
        "PUBLIC_URL": public_url,
    }
    _write_private(folder / _KEY_FILE, registration.private_key)
    _write_private(folder / ENV_FILE, "".join(f"ENVTRIAGE_{k}={shlex.quote(v)}\n" for k, v in variables.items()))
    (folder / ".gitignore").write_text("*\n")


def _write_private(path: Path, text: str) -> None:
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
