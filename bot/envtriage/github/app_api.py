"""What an App does in its own name: get tokens, look after its deliveries, and come into being."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote

import jwt
from github import Auth
from jwt.algorithms import RSAAlgorithm

from envtriage.github.client import Client

EVENTS = ("issues", "issue_comment")
PERMISSIONS = {"issues": "write", "contents": "read", "metadata": "read"}
"""Contents is for the settings file."""

_RENEW_EARLY = 300
"""Seconds that a token must have left, so that it lasts for a whole pass."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """One attempt. The attempts to deliver one event share a `guid`."""

    id: int
    guid: str
    event: str
    status: int
    at: float


@dataclass(frozen=True, slots=True)
class Registration:
    id: int
    page: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)


def check_private_key(key: str) -> None:
    try:
        _auth("1", key).create_jwt()
    except Exception:
        # PyJWT and cryptography raise several kinds, some of which quote the text.
        raise ValueError("the file holds no RSA private key in PEM form, or the key has a passphrase") from None


class GitHubApp:
    """Safe to share between threads."""

    def __init__(self, api_url: str, app_id: str, private_key: str) -> None:
        self._api_url = api_url
        self._auth = _auth(app_id, private_key)
        self._login: str | None = None
        self._tokens: dict[int, tuple[str, float]] = {}
        self._renewing: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def login(self) -> str:
        if self._login is None:
            with self._client() as client:
                self._login = f"{client.request('GET', '/app')['slug']}[bot]"
        return self._login

    def client_for(self, installation: int) -> Client:
        with self._renewing[installation]:
            token, expiry = self._tokens.get(installation, ("", 0))
            if time.time() > expiry - _RENEW_EARLY:
                with self._client() as client:
                    data = client.request("POST", f"/app/installations/{installation}/access_tokens")
                token = data["token"]
                self._tokens[installation] = token, _seconds(data["expires_at"])
        return Client(self._api_url, token)

    def forget_token(self, installation: int) -> None:
        self._tokens.pop(installation, None)

    def deliveries(self, since: float) -> Iterator[Delivery]:
        """The newest first."""
        with self._client() as client:
            for data in client.pages("/app/hook/deliveries"):
                if (at := _seconds(data["delivered_at"])) < since:
                    return
                yield Delivery(data["id"], data["guid"], data["event"], data["status_code"] or 0, at)

    def redeliver(self, delivery: Delivery) -> None:
        with self._client() as client:
            client.request("POST", f"/app/hook/deliveries/{delivery.id}/attempts")

    def _client(self) -> "closing[Client]":
        return closing(Client(self._api_url, self._auth))


def finish_registration(api_url: str, code: str) -> Registration:
    with closing(Client(api_url, None)) as client:
        data = client.request("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    return Registration(data["id"], data["html_url"], data["pem"], data["webhook_secret"])


def _auth(app_id: str, private_key: str) -> Auth.AppAuth:
    # PyGithub would load the key for every request, which holds up all threads for a tenth of a second.
    key: Any = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(private_key)
    return Auth.AppAuth(app_id, sign_func=lambda claims: jwt.encode(claims, key, "RS256"))


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
