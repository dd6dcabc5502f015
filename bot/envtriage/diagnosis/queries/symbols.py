"""Whose a native symbol is, and which releases have it."""

from envtriage import atlas
from envtriage.diagnosis.case.signs import Sign
from envtriage_parsers.symbols import is_named_like_tensorflows, is_named_like_torchs


def framework_of(undefined: Sign) -> str | None:
    symbol = undefined.value("symbol")
    # Abseil is in many libraries besides TensorFlow's.
    if is_named_like_tensorflows(symbol) and ("absl" not in symbol[:12] or undefined.has("names-tensorflow")):
        return "tensorflow"
    return "torch" if is_torchs(symbol) else None


def is_torchs(symbol: str) -> bool:
    if is_named_like_torchs(symbol):
        return True
    # Any extension may begin a function of its own so.
    return symbol.startswith("torch_") and bool(atlas.native_symbol(symbol))


def releases_with(history: atlas.History) -> str:
    """Such as "2.3 to 2.7", "2.4 or later" or "2.3 or earlier"."""
    first, last = (f"{release.major}.{release.minor}" for release in (history.releases[0], history.releases[-1]))
    if history.releases[-1] == history.read[-1]:
        return f"{first} or later"
    if history.releases[0] == history.read[0]:
        return f"{last} or earlier"
    return first if first == last else f"{first} to {last}"


def first_release_with(symbol: str) -> str | None:
    """The release of one of NVIDIA's libraries that added it. Each CUDA major has a wheel of its own."""
    histories = [one.history for one in atlas.native_symbol(symbol) if one.package != "torch"]
    oldest = min(histories, key=lambda history: (history.releases[0], not history.added), default=None)
    return oldest.added.release if oldest and oldest.added else None
