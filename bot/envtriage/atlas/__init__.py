"""What each release of the GPU stack's packages holds and requires. See docs/atlas.md.

Every lookup says where its knowledge ends. Data is read on first use, one package's file at a time.
"""

from envtriage.atlas._history import Answer, Change, History, public_version
from envtriage.atlas._names import model_type, modules_with, needs_its_own_import, provider, python_module, python_name
from envtriage.atlas._native import Abi, Symbol, library_file, native_symbol, torch_abi
from envtriage.atlas._releases import Platform, Release, markers, packages, release, releases

__all__ = [
    "Abi",
    "Answer",
    "Change",
    "History",
    "Platform",
    "Release",
    "Symbol",
    "library_file",
    "markers",
    "model_type",
    "modules_with",
    "native_symbol",
    "needs_its_own_import",
    "packages",
    "provider",
    "public_version",
    "python_module",
    "python_name",
    "release",
    "releases",
    "torch_abi",
]
