"""uv.lock."""

from envtriage.project_files.kinds.toml_file import each_of, read_toml, table_at
from envtriage_parsers.versions import package_name


def locked_in(text: str) -> frozenset[str] | None:
    """The names of the locked packages. None where the file cannot be read."""
    if not (lock := read_toml(text)):
        return None
    names = (table_at(package).get("name") for package in each_of(lock.get("package")))
    return frozenset(package_name(name) for name in names if isinstance(name, str))
