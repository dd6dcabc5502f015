"""Lists the names of every module of one release."""

import re
from functools import cache, lru_cache

from atlas_builder.contents import Contents
from atlas_builder.packages import Package
from atlas_builder.tables import Doubts, Entry, Reading
from envtriage.wheels.bindings import read_bindings
from envtriage.wheels.layout import Layout
from envtriage.wheels.namespaces import Complete, Namespaces

_bindings = lru_cache(maxsize=20_000)(read_bindings)


def read_names(package: Package, contents: Contents) -> Reading:
    native = frozenset(
        path for path in contents["words"] if re.fullmatch(package.native_names, path.rpartition("/")[2])
    )
    layout = Layout([*contents["sources"], *(path for path in contents["words"] if path not in native)])
    complete = Complete(package.complete, native, contents["dtypes"])
    namespaces = Namespaces(layout, lambda path: _bindings(contents["sources"][path]), complete)
    sources = {module: source for module in layout if (source := namespaces.source(module))}
    fallback_suffixes = tuple(suffix for source in sources.values() for suffix in source.fallback_suffixes)

    @cache
    def words_of(binaries: frozenset[str]) -> frozenset[str]:
        return frozenset(word for path in binaries for word in contents["words"][path])

    reading = {}
    for module in layout:
        is_ours = any(f"{module}.".startswith(f"{top}.") for top in package.modules)
        if is_ours and all(map(str.isidentifier, module.split("."))) and not namespaces.raises(module):
            namespace = namespaces.of(module)
            doubts = Doubts(
                words=words_of(namespace.binaries),
                only_of_stubs=module in package.complete,
                suffixes=fallback_suffixes if module in sources and sources[module].is_replaced else (),
            )
            reading[module] = Entry(namespaces.state(module), namespace.names, doubts)
    for module, source in sources.items():
        for folder in source.extra_folders:
            _overlay(reading, module, f"{module}.{folder}.")
    return reading


def _overlay(reading: Reading, package: str, prefix: str) -> None:
    """Keras adds its folder `api` to `__path__`, so keras/api/layers is also keras.layers."""
    for module in [module for module in reading if module.startswith(prefix)]:
        reading.setdefault(f"{package}.{module.removeprefix(prefix)}", reading[module])
