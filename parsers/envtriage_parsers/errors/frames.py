"""A line of a traceback that names a file, and what that file's path tells."""

import re
from dataclasses import dataclass

_PATH = r"(?:[A-Za-z]:|[~.\w</\\])[^\n\"]{0,400}?"
FRAME = re.compile(
    rf"""File\ "(?P<python>[^"\n]{{1,400}})",\ line\ \d+(?:,\ in\ (?P<function>[\w<>.]{{1,200}}))?
    | File\ (?P<ipython>{_PATH}\.pyx?):\d+                          # IPython 8 and later
    | (?P<bare>{_PATH}\.pyx?)(?::\d+:?)?\ in\ (?=[\w<])             # IPython 7, rich and pytest
    | \[(?P<linked>{_PATH}\.pyx?)\]\(\S{{1,300}}\)\ in\                # Colab, whose paths are copied as links
    | (?P<cell>Cell\ In\ ?\[\d*\]|<ipython-input-[\w-]{{1,40}}>)
    """,
    re.VERBOSE,
)

_INSTALLED = re.compile(r"(.*?)(?:/lib(?:64)?(?:/python[\d.]*t?)?)?/(?:site|dist)-packages/(?:[^/]*\.egg/)?(\w+)", re.I)
# A checkout keeps its package in a folder of its own name, or in src/ or python/.
_CHECKOUT = re.compile(r"/(?:([A-Za-z]\w{1,60})/\1|(?:src|python)/([A-Za-z]\w{1,60}))/(?!.*/(?:src|python)/)")
_ISOLATED_BUILD = re.compile(r"/pip-build-env-|/builds-v\d/[^/]+/lib|/build-env-", re.IGNORECASE)
_BUILD_BACKEND = re.compile(r"(?:^|/)setup\.py$|/_?in_process\.py$|/build_meta\.py$|/scikit_build_core/")


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    """With forward slashes, also from Windows."""
    line: int
    """Of the text, not of the file."""
    function: str = ""

    @property
    def package(self) -> str | None:
        """The import name of the installed package or the checkout that holds the file."""
        if installed := _INSTALLED.match(self.path):
            return installed[2]
        checkout = _CHECKOUT.search(self.path)
        return checkout and (checkout[1] or checkout[2])

    @property
    def environment(self) -> str | None:
        """The prefix of the Python environment that holds the file. None outside site-packages."""
        installed = _INSTALLED.match(self.path)
        return installed and installed[1]

    @property
    def is_in_isolated_build(self) -> bool:
        return bool(_ISOLATED_BUILD.search(self.path))

    @property
    def is_build_backend(self) -> bool:
        return bool(_BUILD_BACKEND.search(self.path))


def frame_in(text: str, line: int) -> Frame | None:
    found = FRAME.match(text)
    if not found:
        return None
    path = found["python"] or found["ipython"] or found["bare"] or found["linked"] or found["cell"]
    function = found["function"] or ("<module>" if text.endswith("<module>") else "")
    return Frame(path.replace("\\\\", "/").replace("\\", "/"), line, function)
