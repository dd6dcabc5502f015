"""envtriage's interface is its commands, routes and files. Its Python modules are internal."""

from envtriage.project import __version__

__all__ = ["__version__"]
