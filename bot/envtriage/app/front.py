"""Stands between the sockets and Flask, so that no client can keep a delivery waiting.

Requests are read on an event loop, where a slow client costs no thread. Flask gets them whole, in one of three
lanes that share neither threads nor memory.
"""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import unquote

from flask import Flask, Response, json
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, RequestTimeout, ServiceUnavailable

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

MAX_DELIVERY_BYTES = 25 << 20
"""GitHub sends nothing larger."""
MAX_CHECK_BYTES = 1 << 20

_SMALL_BYTES = 256 << 10
_LARGE_BODIES_AT_ONCE = 4
_READ_SECONDS = 20
_ANSWER_SECONDS = 8
"""GitHub hangs up after ten."""


class _Lane:
    def __init__(self, threads: int, max_bytes: int) -> None:
        self.threads = ThreadPoolExecutor(threads)
        self.max_bytes = max_bytes
        self.large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)


class _Body:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._data = bytearray()
        self._more = True

    async def read(self, lane: _Lane, held: AsyncExitStack) -> bytes:
        await self._read_past(min(_SMALL_BYTES, lane.max_bytes))
        if len(self._data) > _SMALL_BYTES:
            await held.enter_async_context(lane.large_bodies)
            await self._read_past(lane.max_bytes)
        data, self._data = bytes(self._data), bytearray()
        if len(data) > lane.max_bytes:
            raise _too_large(lane)
        return data

    async def discard(self) -> None:
        self._data = bytearray()
        while self._more:
            self._more = (await self._receive()).get("more_body", False)

    async def _read_past(self, size: int) -> None:
        while self._more and len(self._data) <= size:
            message = await self._receive()
            self._more = message.get("more_body", False)
            if message["type"] == "http.disconnect":
                raise RequestTimeout
            self._data += message.get("body", b"")


class Front:
    """An ASGI application."""

    def __init__(self, app: Flask) -> None:
        self._app = app
        self._lanes = {"/webhook": _Lane(32, MAX_DELIVERY_BYTES), "/api/check": _Lane(2, MAX_CHECK_BYTES)}
        self._other = _Lane(4, 0)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        body = _Body(receive)
        try:
            response = await self._respond(scope, body)
        except HTTPException as error:
            response = error_response(error)
        headers = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in response.headers]
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        await send({"type": "http.response.body", "body": b"".join(response.iter_encoded()), "more_body": True})
        # Closing on a client that is still sending would reset the connection before it reads the refusal.
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(body.discard(), _ANSWER_SECONDS)
        await send({"type": "http.response.body"})

    async def _respond(self, scope: Message, body: _Body) -> Response:
        lane = self._lanes.get(scope["path"], self._other)
        if 0 < lane.max_bytes < int(dict(scope["headers"]).get(b"content-length", 0)):
            raise _too_large(lane)
        async with AsyncExitStack() as held:
            try:
                # A delivery to a wrong path must not get a 413, which would keep it from being asked for again.
                data = await asyncio.wait_for(body.read(lane, held), _READ_SECONDS) if lane.max_bytes else b""
            except asyncio.TimeoutError:
                raise RequestTimeout(f"The request did not arrive within {_READ_SECONDS} seconds.") from None
            answer = lane.threads.submit(Response.from_app, self._app, _environ(scope, data), buffered=True)
            try:
                return await asyncio.wait_for(asyncio.wrap_future(answer), _ANSWER_SECONDS)  # type: ignore[arg-type]
            except asyncio.TimeoutError:
                raise ServiceUnavailable("The service is busy. Try again in a moment.", retry_after=5) from None


def error_response(error: HTTPException) -> Response:
    response = Response(json.dumps({"schema": 1, "error": error.description}), error.code, error.get_headers())
    response.content_type = "application/json"
    return response


def _too_large(lane: _Lane) -> HTTPException:
    return RequestEntityTooLarge(f"The request is over the limit of {lane.max_bytes >> 20} MiB.")


def _environ(scope: Message, body: bytes) -> dict[str, object]:
    headers: dict[str, str] = {}
    for name, value in scope["headers"]:
        key = "HTTP_" + name.decode("latin-1").upper().replace("-", "_")
        if b"_" not in name:
            headers[key] = (f"{headers[key]}," if key in headers else "") + value.decode("latin-1")
    return {
        **headers,
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": unquote(scope["raw_path"].decode("latin-1"), "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "CONTENT_TYPE": headers.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
        "REMOTE_ADDR": scope["client"][0],
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": io.BytesIO(body),
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
    }
