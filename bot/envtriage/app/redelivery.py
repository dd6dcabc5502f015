"""Asks GitHub to send failed deliveries again, which it never does by itself."""

import time
from collections.abc import Iterable

import structlog

from envtriage.app import metrics
from envtriage.github import Refused
from envtriage.github.app_api import EVENTS, Delivery, GitHubApp

log = structlog.get_logger(__name__)

_OVERLAP = 300
"""Seconds that are listed twice, since GitHub may record a delivery late."""
_BETWEEN_REQUESTS = 0.35
"""Seconds between requests, since an endpoint takes 180 writes a minute."""
_HOPELESS = (400, 413)
"""The statuses that are not worth a repeat, since the same body would get the same answer."""


class Redelivery:
    def __init__(self, app: GitHubApp) -> None:
        self._app = app
        self._since = 0.0

    def ask(self) -> None:
        """Ask for each failed delivery to be sent again.

        The first call looks at all that GitHub remembers, and later ones at what is new. A failed repeat is itself new.
        """
        deliveries = list(self._app.deliveries(self._since))
        for delivery in undelivered(deliveries):
            try:
                self._app.redeliver(delivery)
            except Refused as error:
                log.warning("redelivery refused", delivery=delivery.guid, reason=str(error))
            else:
                metrics.REDELIVERIES.inc()
                log.info("redelivery requested", delivery=delivery.guid)
            time.sleep(_BETWEEN_REQUESTS)
        self._since = max((delivery.at - _OVERLAP for delivery in deliveries), default=self._since)


def undelivered(attempts: Iterable[Delivery]) -> list[Delivery]:
    """One attempt for each event that never arrived."""
    settled = set()
    failed: dict[str, Delivery] = {}
    for attempt in attempts:
        if 200 <= attempt.status < 300 or attempt.status in _HOPELESS:
            settled.add(attempt.guid)
        elif attempt.event in EVENTS:
            failed.setdefault(attempt.guid, attempt)
    return [attempt for guid, attempt in failed.items() if guid not in settled]
