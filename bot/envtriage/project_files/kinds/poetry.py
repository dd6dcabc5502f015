"""Poetry's tables in pyproject.toml: https://python-poetry.org/docs/dependency-specification/"""

import re

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envtriage.project_files.kinds.toml_file import Table, each_of, table_at
from envtriage.project_files.limits import LONGEST_ENTRY
from envtriage.project_files.statement import Statement, all_of

_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=|[<>=])?\s*([\w*][^\s,]*)")
_SOURCES = ("git", "path", "url", "file", "source")
_OPTIONAL = "optional"
"""The group of an optional dependency that no extra lists."""


def read(poetry: Table, statement: Statement, *, has_standard_list: bool) -> None:
    """Beside `project.dependencies`, Poetry's own list only says where those come from."""
    main = dict(table_at(poetry, "dependencies"))
    statement.set_name(poetry.get("name"))
    statement.set_pythons(_specifier(main.pop("python", None)))
    extras: dict[str, str] = {}
    for extra, names in table_at(poetry, "extras").items():
        for name in each_of(names):
            extras.setdefault(canonicalize_name(str(name)), extra)
    groups = ((name, table_at(group, "dependencies")) for name, group in table_at(poetry, "group").items())
    for group, table in (("", main), ("dev", table_at(poetry, "dev-dependencies")), *groups):
        for name, entries in table.items():
            # Each of a name's entries repeats it.
            for entry in each_of(entries) if len(name) <= LONGEST_ENTRY else ():
                details = entry if isinstance(entry, dict) else {"version": entry}
                if any(key in details for key in _SOURCES) and str(details.get("source")).lower() != "pypi":
                    statement.add_source_for(name)
                if group or not has_standard_list:
                    its_extra = extras.get(canonicalize_name(name), _OPTIONAL) if details.get("optional") else ""
                    _require(name, details, group or its_extra, statement)
    for source in each_of(poetry.get("source")):
        statement.add_index(table_at(source).get("url"))


def _require(name: str, details: Table, group: str, statement: Statement) -> None:
    specifier, marker = _specifier(details.get("version", "*")), _marker(details)
    if specifier is not None and marker is not None:
        extras = ",".join(map(str, each_of(details.get("extras"))))
        statement.require(f"{name}[{extras}]{specifier}", group, marker=marker)


def _marker(details: Table) -> str | None:
    """None where the condition cannot be read."""
    markers = [str(details["markers"])] if "markers" in details else []
    if "platform" in details:
        markers.append(f'sys_platform == "{details["platform"]}"')
    choices = [_specifier(choice) for choice in re.split(r"\|\|?", str(details.get("python", "*")))]
    if None in choices:
        return None
    if all(choices):
        markers.append(" or ".join(_python_marker(choice) for choice in choices if choice))
    return all_of(markers)


def _python_marker(specifier: str) -> str:
    return " and ".join(
        f'{"python_full_version" if one.version.count(".") > 1 else "python_version"} {one.operator} "{one.version}"'
        for one in sorted(SpecifierSet(specifier), key=str)
    )


def _specifier(constraint: object) -> str | None:
    """A constraint in the form of PEP 440, which has no `||`, so that those bound nothing. None if it is unreadable."""
    if not isinstance(constraint, str) or len(constraint) > LONGEST_ENTRY:
        return None
    if "|" in constraint:
        return ""
    try:
        return str(SpecifierSet(",".join(_clause(*one) for one in _CLAUSE.findall(constraint) if one[1] != "*")))
    except ValueError:
        return None


def _clause(operator: str, text: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{text}"
    version = Version(text)
    release = version.release
    first_nonzero = next((place for place, number in enumerate(release) if number), len(release) - 1)
    raised = first_nonzero if operator == "^" else min(1, len(release) - 1)
    return f">={version.public},<{'.'.join(map(str, (*release[:raised], release[raised] + 1)))}"
