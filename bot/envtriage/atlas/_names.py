"""Python modules, their attributes, and transformers' model types."""

from functools import lru_cache

from envtriage.atlas import _files
from envtriage.atlas._files import ABSENT, DOUBTFUL, MORE_MODULES, MORE_NAMES, MORE_OF_BOTH, PRESENT
from envtriage.atlas._history import History


def provider(path: str) -> str | None:
    """The distribution whose modules a dotted path begins with, or None where the atlas holds no such names."""
    module = _top_module(path)
    return _files.contents()["modules"][module] if module else None


def python_name(path: str) -> History | None:
    """The releases in which `from a.b import c`, or the expression `a.b.c`, finds the name.

    None where the atlas holds no such package.
    """
    return _look_up(path, as_module=False)


def python_module(path: str) -> History | None:
    """The releases in which `import a.b.c` finds a module. An attribute of that name is not enough."""
    return _look_up(path, as_module=True)


def needs_its_own_import(path: str) -> bool:
    """Whether the path is a submodule that the newest release does not bind, so `a.b` fails until `import a.b`."""
    package, (parent, _, name) = provider(path), path.rpartition(".")
    if package is None:
        return False
    table = _files.table("names", package)
    module, listing = table.section(path), table.section(parent)
    return bool(module and listing and module.states[-1] != ABSENT and listing.states_of(name)[-1] == ABSENT)


@lru_cache(maxsize=256)
def modules_with(package: str, name: str) -> list[str]:
    """The package's modules that have this name in some release: those named for it first, then the shallowest."""
    if package not in _files.contents()["modules"].values():
        return []
    squashed = name.lower().replace("_", "")

    def rank(module: str) -> tuple[bool, int]:
        return not squashed.startswith(
            module.rpartition(".")[2].removeprefix("modeling").replace("_", "")
        ), module.count(".")

    return sorted((one for one in _files.table("names", package).titles_with(name) if "dummy" not in one), key=rank)


def model_type(name: str) -> History:
    """The releases of transformers that know a checkpoint's `model_type`."""
    table = _files.table("models", "transformers")
    (section,) = table.sections()
    return History("transformers", table.releases, section.states_of(name))


def _top_module(path: str) -> str | None:
    return next((module for module in _files.contents()["modules"] if f"{path}.".startswith(f"{module}.")), None)


# Each machine of a thread, and each plan that is tried out, asks for the same names.
@lru_cache(maxsize=1024)
def _look_up(path: str, as_module: bool) -> History | None:
    top = _top_module(path)
    if top is None:
        return None
    package = _files.contents()["modules"][top]
    table = _files.table("names", package)
    parts = path.split(".")
    # An attribute such as torch.ops may be a module that other code registers, unless it was once a file.
    was_a_file = table.section(path) is not None

    # Walk down the path. In each release, the deepest module that exists has the last word.
    states = [ABSENT] * len(table.releases)
    may_alias = [False] * len(table.releases)
    for depth in range(top.count(".") + 1, len(parts) + 1):
        module = table.section(".".join(parts[:depth]))
        if module is None:
            break
        rest = parts[depth:]
        next_part = module.states_of(rest[0] if rest else "")
        for position, module_state in enumerate(module.states):
            if module_state == ABSENT:
                continue
            may_alias[position] |= module_state in (MORE_MODULES, MORE_OF_BOTH)
            if not rest or module_state == DOUBTFUL:
                states[position] = DOUBTFUL if module_state == DOUBTFUL else PRESENT
            elif as_module:
                states[position] = _lacking(may_alias[position] or (next_part[position] != ABSENT and not was_a_file))
            else:
                states[position] = _attribute(module_state, next_part[position], rest, may_alias[position])
    return History(package, table.releases, "".join(states))


def _attribute(module_state: str, listed_state: str, rest: list[str], may_alias: bool) -> str:
    # Python itself gives a module names such as __file__.
    may_be_unlisted = module_state in (MORE_NAMES, MORE_OF_BOTH) or rest[0].startswith("__")
    if len(rest) > 1:
        # The atlas does not look inside classes and other objects.
        return _lacking(listed_state != ABSENT or may_be_unlisted or may_alias)
    return _lacking(may_be_unlisted) if listed_state == ABSENT else listed_state


def _lacking(in_doubt: bool) -> str:
    return DOUBTFUL if in_doubt else ABSENT
