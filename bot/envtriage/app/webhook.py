"""POST /webhook: check the signature, store the job, answer."""

import hmac
import json
import re
import time
from typing import Annotated, Any
from urllib.parse import parse_qs

import sqlalchemy as sa
import structlog
from flask import request
from pydantic import AliasPath, BaseModel, Field, ValidationError
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable, Unauthorized

from envtriage.app import database, metrics
from envtriage.app.job import Job
from envtriage.app.store import Store
from envtriage.github.app_api import EVENTS
from envtriage.triage.thread.events import reason_to_ignore

log = structlog.get_logger(__name__)

_Id = Annotated[int, Field(strict=True, gt=0, lt=2**63)]
_DELIVERY_ID = re.compile(r"[!-~]{1,200}")


class _Subject(BaseModel):
    installation: _Id = Field(validation_alias=AliasPath("installation", "id"))
    repository: str = Field(
        validation_alias=AliasPath("repository", "full_name"), pattern=r"^[\w-][\w.-]*/\.*[\w-][\w.-]*$"
    )
    repository_id: _Id = Field(validation_alias=AliasPath("repository", "id"))
    issue: _Id = Field(validation_alias=AliasPath("issue", "number"))


def receive(secret: bytes, store: Store) -> tuple[dict[str, str], int]:
    try:
        outcome = _take(secret, store)
    except HTTPException as error:
        metrics.DELIVERIES.labels("not_stored" if isinstance(error, ServiceUnavailable) else "refused").inc()
        log.warning("delivery refused", status=error.code, reason=error.description)
        raise
    metrics.DELIVERIES.labels(outcome).inc()
    return {"outcome": outcome}, 202


def _take(secret: bytes, store: Store) -> str:
    if not hmac.compare_digest(_signature(secret), request.headers.get("X-Hub-Signature-256", "").encode()):
        raise Unauthorized("The signature is missing or wrong.")
    payload = _payload(request.get_data())
    event = request.headers.get("X-GitHub-Event", "")
    # One of our events without an issue is malformed, not uninteresting.
    if event not in EVENTS or (isinstance(payload.get("issue"), dict) and reason_to_ignore(event, payload)):
        return "ignored"
    job = _job(payload)
    try:
        store.add(job)
    except sa.exc.SQLAlchemyError as error:
        log.error("job not stored", delivery=job.delivery, reason=database.reason(error))
        raise ServiceUnavailable("The job could not be stored.") from None
    return "accepted"


def _signature(secret: bytes) -> bytes:
    """The signature that the request's body should have.

    The server keeps a large body in a file, which is read in pieces so that a stranger's never fills the memory.
    """
    digest = hmac.new(secret, digestmod="sha256")
    while piece := request.input_stream.read(1 << 16):
        digest.update(piece)
    request.input_stream.seek(0)
    return f"sha256={digest.hexdigest()}".encode()


def _payload(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode()
        if request.mimetype == "application/x-www-form-urlencoded" and not text.startswith("{"):
            text = parse_qs(text, max_num_fields=100).get("payload", [""])[0]
        payload = json.loads(text)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadRequest("The payload is not a JSON object.")
    return payload


def _job(payload: dict[str, Any]) -> Job:
    delivery = request.headers.get("X-GitHub-Delivery", "")
    if not _DELIVERY_ID.fullmatch(delivery):
        raise BadRequest("X-GitHub-Delivery is missing or malformed.")
    try:
        subject = _Subject.model_validate(payload)
    except ValidationError as error:
        path = ".".join(map(str, error.errors()[0]["loc"]))
        raise BadRequest(f"The payload's {path} is missing or malformed.") from None
    return Job(delivery=delivery, received_at=time.time(), **subject.model_dump())
