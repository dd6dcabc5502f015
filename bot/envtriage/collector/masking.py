"""Masks what is private in any text. It knows nothing of this machine, and its time is linear in the text."""

from __future__ import annotations

import re
from typing import Iterable

from envtriage.collector.named_secrets import Span, assigned_secrets, secrets_in_prose
from envtriage.collector.placed_secrets import opaque_tokens, secrets_in_addresses, secrets_in_commands, vendors_tokens

MASK = "***"

# Every line that holds a secret has one of these, in some case, or `OPAQUE_CUE`. They are far quicker to look for.
CUES = (
    *(
        "://",
        "@",
        "url: /",
        "?",
        "command",
        "cmd",
        "args=",
        "-u",
        "-p",
        "ran: ",
        "directory: '",
        "pw",
        "token",
        "secret",
        "pass",
        "pat=",
        "pat:",
        "pat =",
    ),
    *("credential", "auth", "cookie", "key", "bearer", "basic"),
    *("hf_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat", "glpat-", "nvapi-", "sk-", "xox", "pypi-", "npm_"),
    *("gsk_", "r8_", "wandb_v1_", "ya29.", "akia", "aiza", "eyj", "asia", "abia", "acca"),
)
_IDENTITIES = (
    (r"(?i)\b(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*", rf"\1-{MASK}"),
    # Not a versioned symbol, such as cudnnCreate@libcudnn.so.9.
    (r"(?<![\w.+-])[\w.+-]+@(?!lib[\w+-]+\.so\b)[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b", MASK),
    (r"\b\d{1,3}(?:\.\d{1,3}){3}(?=:\d|<\d|\]:\d|', \d)", MASK),
    (
        r"""((?:^|[\s:;='"(`]|/mnt/[a-z])(?:/home|/Users|\\{1,2}Users)[/\\]{1,2})(?!\$USER|linuxbrew)[^/\\\s:;'"]+""",
        rf"\1{MASK}",
    ),
)


def mask_secrets(text: str) -> str:
    """Without passwords, tokens and keys, the private parts of URLs, and the arguments of quoted commands."""
    return masked(text, [*vendors_tokens(text), *possible_secrets(text)])


def possible_secrets(text: str) -> list[Span]:
    """What may be a secret by its name, its place or its look. `vendors_tokens` finds what certainly is one."""
    finders = (assigned_secrets, secrets_in_prose, secrets_in_addresses, secrets_in_commands, opaque_tokens)
    return [span for find in finders for span in find(text)]


def masked(text: str, spans: Iterable[Span]) -> str:
    """The text with one mask for each stretch that the spans cover."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return MASK.join([*kept, text[position:]])


def mask_identities(text: str) -> str:
    """Without e-mail addresses, network addresses, GPU UUIDs and the names of home folders."""
    for pattern, replacement in _IDENTITIES:
        text = re.sub(pattern, replacement, text)
    return text
