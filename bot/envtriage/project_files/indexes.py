"""Tells a public package index from one that may be private."""

from contextlib import suppress
from urllib.parse import urlsplit

# The vendors whose indexes are open to all, by the ending of their domains.
_OPERATORS = {
    "org": ("pytorch", "pyg"),
    "com": ("nvidia", "amd", "radeon", "intel", "openmmlab", "fbaipublicfiles"),
    "ai": ("dgl", "flashinfer", "vllm"),
    "org.cn": ("paddlepaddle",),
}
_DOMAINS = tuple(f".{name}.{ending}" for ending, names in _OPERATORS.items() for name in names)
# JAX's wheels lie on a host that anybody can store files on.
_JAX = "storage.googleapis.com/jax-releases/"


def is_public(address: str) -> bool:
    """Whether it is the general index or a well-known vendor's. A folder is not, and neither is an unknown mirror."""
    with suppress(ValueError):
        parts = urlsplit(address)
        host = parts.hostname or ""
        is_a_vendors = f".{host}".endswith(_DOMAINS) or f"{host}{parts.path}".startswith(_JAX)
        return not parts.username and (is_a_vendors or (bool(host) and host == _general_host()))
    return False


def _general_host() -> str | None:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # It is slow to import, and few projects name an index.

    return urlsplit(PYPI_SIMPLE_ENDPOINT).hostname
