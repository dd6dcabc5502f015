"""What one back-test has gathered so far."""

from dataclasses import dataclass, field

from envtriage.backtest.rows import Bench, Row
from envtriage.triage.config import Config

_MODES = {
    "labels": "The mode is `labels`, so the bot would not comment.",
    "dry-run": "The mode is `dry-run`. This is what the bot would do once it may write.",
}


@dataclass
class Run:
    source: str
    settings: str | None
    bot_login: str | None
    with_json: bool
    rows: list[Row] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def bench(self, config: Config, origin: str) -> Bench:
        self.remarks += filter(None, [f"Settings: {origin}.", _MODES.get(config.mode)])
        return Bench(config, self.bot_login, self.with_json)
