"""Tells a public package index from one that may be private."""

from contextlib import suppress
from urllib.parse import urlsplit

# Who runs the general index, and the vendors whose indexes are open to all, by the ending of their domains.
_OPERATORS = {
    "org": ("pypi", "python", "pytorch", "pyg"),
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
        # The general index's twin for tests has other packages under the same names.
        is_known = f".{host}".endswith(_DOMAINS) and not host.startswith("test")
        return not parts.username and (is_known or f"{host}{parts.path}".startswith(_JAX))
    return False
