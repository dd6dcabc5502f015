"""Which package index to read."""

import os
import sys
from configparser import Error, RawConfigParser
from contextlib import suppress
from pathlib import Path

from platformdirs import site_config_dir, user_config_dir

_FILE = "pip.ini" if os.name == "nt" else "pip.conf"


def index_url() -> str | None:
    """The index that is set for envtriage, else the one for pip. None stands for the client library's default."""
    named = (os.environ.get(name, "").strip() for name in ("ENVTRIAGE_INDEX_URL", "PIP_INDEX_URL"))
    return next(filter(None, named), None) or _in_pips_settings()


def _in_pips_settings() -> str | None:
    settings = RawConfigParser(strict=False)
    for path in _pips_files():
        with suppress(Error, UnicodeError):
            settings.read(path, encoding="utf-8-sig")
    keys = ((section, key) for section in ("install", "global") for key in ("index-url", "index_url"))
    return next(filter(None, (settings.get(*key, fallback=None) for key in keys)), None)


def _pips_files() -> list[Path]:
    """In the order in which pip loads them: https://pip.pypa.io/en/stable/topics/configuration/"""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    system = [*site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep), "/etc"]
    home = os.path.expanduser("~")
    user = [f"{home}/.pip", f"{home}/pip", f"{home}/.config/pip", user_config_dir("pip", False, roaming=True)]
    folders = [*system, *([] if chosen and os.path.exists(chosen) else user), sys.prefix]
    return [*(Path(folder, _FILE) for folder in folders), *([Path(chosen)] if chosen else [])]
