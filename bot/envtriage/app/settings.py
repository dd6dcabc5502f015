"""The App's settings, read from the ENVTRIAGE_* variables."""

import re
from pathlib import Path
from typing import Annotated

import sqlalchemy as sa
from pydantic import AfterValidator, Field, HttpUrl, NonNegativeInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from envtriage.github.app_api import check_private_key
from envtriage_parsers import decode

_PREFIX = "ENVTRIAGE_"


class CannotStart(Exception):
    """The App cannot start. The message names what the operator has to change, and holds no secret."""


def web_address(value: str) -> str:
    try:
        url = HttpUrl(value)
    except ValidationError:
        raise ValueError("expected an address that starts with https:// or http://") from None
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("expected an address without credentials, query or fragment")
    return str(url).rstrip("/")


def _app_id(value: str) -> str:
    if not re.fullmatch(r"[\w.]+", value.strip()):
        raise ValueError("expected the App's id or client id, from its settings on GitHub")
    return value.strip()


def _key_in_file(path: SecretStr) -> SecretStr:
    # The path stays out of the messages: people put the key itself into this variable.
    try:
        key = decode(Path(path.get_secret_value()).read_bytes())
    except OSError as error:
        raise ValueError(f"cannot read the file that it names: {error.strerror}") from None
    check_private_key(key)
    return SecretStr(key)


def _database_address(value: SecretStr) -> SecretStr:
    try:
        url = sa.make_url(value.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() in ("postgresql", "postgres") and url.database:
        url = url.set(drivername="postgresql+psycopg")
    elif url.drivername != "sqlite" or not url.database or url.database == ":memory:":
        raise ValueError("expected postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE")
    elif not Path(url.database).parent.is_dir():
        raise ValueError(f"the folder of {url.database!r} does not exist")
    return SecretStr(url.render_as_string(hide_password=False))


WebAddress = Annotated[str, AfterValidator(web_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    app_id: Annotated[str, AfterValidator(_app_id)]
    private_key: Annotated[SecretStr, AfterValidator(_key_in_file), Field(alias=f"{_PREFIX}PRIVATE_KEY_FILE")]
    webhook_secret: SecretStr
    database_url: Annotated[SecretStr, AfterValidator(_database_address)] = SecretStr("sqlite:///envtriage.sqlite")
    github_api_url: WebAddress = "https://api.github.com"
    public_url: WebAddress | None = None
    trusted_proxies: NonNegativeInt = 0

    @property
    def collector_url(self) -> str | None:
        return f"{self.public_url}/collect_env.py" if self.public_url else None


def read_settings() -> Settings:
    try:
        return Settings()  # type: ignore[call-arg]  # The values come from the environment.
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            variable = _PREFIX + str(fault["loc"][0]).upper().removeprefix(_PREFIX)
            problem = "not set" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
            lines.append(f"{variable}: {problem}")
        raise CannotStart("\n".join(lines)) from None
