"""Tells by its shape whether a word is a generated secret, or something that a diagnosis rests on."""

from __future__ import annotations

import re

VERSION_VALUE = r"v?\d{1,4}(?:\.(?:\d{1,8}|\*))+(?:[.+-]?[a-z]{1,4}\d{0,8}){0,3}(?![\w.])"
# What an error is made of: a library, a wheel or a source file, a symbol, a pin, an exception, or a part of the stack.
_TECHNICAL = rf"""(?x)
    (?: [\w.+-]{{1,200}} \. (?: so (?: \.\d+ )* | dll | dylib | pyd | whl | tar\.gz | py | c | cc | cpp | cu | h | o )
      | _Z [A-Z\d] [\w+]* | [A-Za-z][\w.\[\]-]{{0,60}} [<>=!~]=? {VERSION_VALUE} | {VERSION_VALUE}
      | (?: [a-z_]\w{{0,30}} \. ){{0,6}} [A-Z]\w{{0,60}} (?: Error | Exception | Warning )
      | CUDA | cuDNN | cuBLAS | CU(?: DA | DNN | BLAS )_[A-Z_]+ | NCCL | NVML | NVIDIA | HIP | ROCm | (?: Py )? [Tt]orch
    ) (?! [\w!#$%&*+/=?@^-] )
"""
_RUN_OF_LETTERS = r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{4,}"
_RUN_OF_A_KIND = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_LONGEST_LOOKED_AT = 200


def is_technical(text: str) -> bool:
    """Whether the text starts with a name that belongs to the error, whatever stands before it."""
    return bool(re.match(_TECHNICAL, text))


def is_path(word: str) -> bool:
    return bool(re.match(r"(?:-[IL])?(?:/|~[/\\]|\.\.?[/\\]|\\|[A-Za-z]:[/\\]|\$\w+/)", word)) or "-packages" in word


def is_opaque(word: str, shortest: int = 20) -> bool:
    """Whether the word holds a stretch of letters and digits that no person would have chosen.

    A name is mostly syllables, and changes between letters and digits now and then. Random text has few syllables
    and changes all the time. Below `shortest` characters, only a mixture of both cases and digits counts.
    """
    word = word[:_LONGEST_LOOKED_AT]
    # Base64 has two marks of its own, but far fewer of them than a name has separators.
    unbroken = re.sub(r"[+/_-]", "", word) if len(re.findall(r"[+/_-]", word)) * 8 <= len(word) else word
    for stretch in {stretch for form in (word, unbroken) for stretch in re.findall(r"[A-Za-z\d]{12,}", form)}:
        kinds = sum(bool(re.search(kind, stretch)) for kind in ("[a-z]", "[A-Z]", r"\d"))
        in_syllables = sum(len(run) for run in re.findall(_RUN_OF_LETTERS, stretch) if _is_syllabic(run)) / len(stretch)
        changes = len(re.findall(_RUN_OF_A_KIND, stretch)) / len(stretch)
        if len(stretch) >= shortest and kinds > 1 and changes >= 0.2 and in_syllables < 0.2 + changes:
            return True
        if kinds == 3 and changes >= 0.45 and in_syllables < 0.4:
            return True
    return False


def _is_syllabic(letters: str) -> bool:
    return bool(re.search(r"(?i)[aeiouy]", letters)) and not re.search(r"(?i)[^aeiouy]{5}", letters)
