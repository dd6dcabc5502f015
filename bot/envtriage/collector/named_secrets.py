"""Finds the secrets that a name gives away: `password=...`, `--token ...`, "invalid API key ..."."""

from __future__ import annotations

import re
from typing import Iterator, TypeAlias

from envtriage.collector.shapes import VERSION_VALUE, is_opaque, is_path, is_technical

Span: TypeAlias = "tuple[int, int]"

# A name may hold a secret if it has one of these in it. `pass` and `key` count only as words, unlike in `bypass`.
SECRET_NAME = r"""(?x)
    (?i: token | secret | passw | pwd | passphrase | credential | auth | cookie | (?:api|access|private|license)key )
    | (?<![A-Za-z]) (?: (?i: pass | pw | key | api_keys ) | PAT | (?<=_) pat ) (?![A-Za-z])
    | (?<=[a-z]) (?: Pass | Key ) (?![a-z]) | (?<=[A-Z]) (?<!BY) (?<!COM) (?: PASS | KEY ) (?![A-Za-z])
"""
_PLAIN_NAME = r"""(?ix)
    (?: error | exception | warning ) $ | ^ tiktoken (?: _ext )? $
    | ^ (?: bos | eos | pad | unk | sep | cls | mask ) _token | token_(?: ids? | type\w{0,9} ) $
"""
_PASSWORD_NAME = r"(?i)(?:pass|pwd)(?!lib)"
# These name a secret in any sentence. Errors also speak of tokens, keys and passes that are none.
_CERTAIN_NAME = r"(?i)passw|passphrase|pwd|secret|authorization|cookie|(?:api|access|private|auth|hf)[_-]?(?:key|token)"
_FAILED_TO = r"""(?ix)
    \b (?: (?: failed | unable ) [ ] to | could [ ] not | couldn't | cannot
        | (?: error | while | when | failed ) [ ] (?: [a-z]+ing | in | during ) ) [ ] [a-z ]* $
"""
# A whole name, then `=`, `==`, `:`, a call's bracket, or the space after an option. A colon may also join two paths.
_ASSIGNMENT = r"""(?x)
    (?<![\w-]) (?P<name> [\w-]+ ) (?P<quote> \\? ['"] \]? )?
    (?P<sign> [ \t]* (?: => | := | ==? | : [ ] (?: str | bytes ) [ ] = | : (?![:/~]) ) | (?<=Auth) (?= \( )
        | > (?= [^<>\n]{1,400} </ ) | (?<![ \t]) ['",]{0,3} (?= [ \t] ) ) [ \t]*
"""
_TRIPLE_QUOTED = r"""["]{3}(?:(?!"{3})[^\n])*(?:"{3})?|'{3}(?:(?!'{3})[^\n])*(?:'{3})?"""
_QUOTED = _TRIPLE_QUOTED + r"""|\\"(?:(?!\\")[^\n])*(?:\\")?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
# A comma or a semicolon ends it only before a space or the next name.
_BARE_VALUE = r"(?:[^\s,;&]|[,;&](?!\s|$|[\w-]{1,40}=))+"
_SCHEME_AND_VALUE = r"""(?:[A-Za-z][\w-]{0,20} +)?[^\s'"]+"""
_REST_OF_LINE = r"""[^\n'"]+"""

# A secret that a sentence names, as in "invalid API key 5f1c2a9e".
_NAMED_IN_PROSE = r"""(?ix)
    \b (?P<name> (?P<certain> (?: api | access | secret | auth ) [ _-]? (?: key | token ) | bearer )
        | basic | token | passw(?:or)?d | passphrase | secret )
    (?: [ ] (?: is | was | provided ) )? :? [ \t]+ ['"`]? (?= (?P<value> [\w.~+/=-]{6,4096} ) )
"""
_NEXT_WORD = (
    r"[A-Z]?[a-z]{1,12}(?:ed|ing|ion|ly|ment|able|er|al|ss)|(?i:invalid|should|cannot|doesn|before|through|because"
    r"|instead|without|either|exists|expires|format|length|please|secret|tokens?|unknown|absent|incorrect|mismatch)"
)


def is_secret_name(name: str) -> bool:
    return bool(re.search(SECRET_NAME, re.sub(r"(?i)tokeniz|author(?!iz)", "", name))) and not re.search(
        _PLAIN_NAME, name
    )


def assigned_secrets(text: str) -> Iterator[Span]:
    assignment, position = re.compile(_ASSIGNMENT), 0
    while found := assignment.search(text, position):
        name, sign, position = found["name"], found["sign"].strip(" \t'\","), found.end()
        is_given_a_value = sign or name.startswith("--") or text.startswith("(", found.end("name"))
        if not (is_given_a_value or _is_first_of_a_pair(found)) or not is_secret_name(name):
            continue
        ahead, is_in_prose = text[position : position + 240], sign == ":" and not found["quote"]
        if _is_plain_value(name, sign, ahead) or (is_in_prose and _goes_on_as_a_message(name, ahead)):
            continue
        if is_in_prose and _gives_a_reason(text[max(found.start() - 60, 0) : found.start()], ahead):
            continue
        starts_a_line = not text[max(found.start() - 12, 0) : found.start()].rpartition("\n")[2].strip(" \t-")
        end = _end_of_value(text, position, name, is_entry=is_in_prose and starts_a_line)
        if end > position:
            yield position, end
            position = end


def _is_first_of_a_pair(found: re.Match[str]) -> bool:
    """As in `("HF_TOKEN", "...")`."""
    text = found.string
    is_pair = text.endswith(("('", '("'), 0, found.start()) and text.startswith(("'", '"'), found.end())
    return is_pair and bool(re.search(_CERTAIN_NAME, found["name"]))


def _gives_a_reason(before: str, value: str) -> bool:
    """Whether the name ends a clause such as "Failed to get the token", and more than one word follows it."""
    is_a_failure = re.search(_FAILED_TO, before) and not re.search(r"\b(?:with|using|as|is)\b[\w ]*$", before)
    goes_on = re.match(r"""[\[('"`]*[A-Za-z][A-Za-z_.'-]*[,:'"`\])]* +\S""", value)
    return bool(is_a_failure and (goes_on or is_path(value.partition(" ")[0])))


def _end_of_value(text: str, start: int, name: str, is_entry: bool) -> int:
    """Where its closing delimiter ends. The password of an entry such as `password: two words` takes the whole line."""
    opening = re.compile(r"[\w.]{0,40}[(\[{]").match(text, start)
    if opening and re.compile(r"""[\w ,=.]{0,80}['"\\]""").match(text, opening.end()):
        return _end_of_brackets(text, opening.end())
    if text.endswith(">", 0, start) and not text.endswith("=>", 0, start):
        bare = "[^<]+"
    elif name.lower().endswith("authorization"):
        bare = _SCHEME_AND_VALUE
    elif name.lower() in ("cookie", "set-cookie") or (is_entry and re.search(r"(?i)passw|passphrase", name)):
        bare = _REST_OF_LINE
    else:
        bare = _BARE_VALUE
    value = re.compile(rf"[bfru]{{0,2}}(?:{_QUOTED})|{bare}").match(text, start)
    return value.end() if value else start


def _end_of_brackets(text: str, start: int) -> int:
    depth = 1
    for part in re.compile(rf"{_QUOTED}|[()\[\]{{}}\n]").finditer(text, start):
        if part[0] == "\n":
            return part.start()
        depth += (part[0] in "([{") - (part[0] in ")]}")
        if not depth:
            return part.end()
    return len(text)


def _is_plain_value(name: str, sign: str, value: str) -> bool:
    """Whether the start of a value shows that it is no secret, whatever its name suggests."""
    if re.match(r"\*\*\*(?![\w*])|(?:None|True|False|null|true|false)(?![\w-])", value):
        return True
    if not sign and value.startswith("--"):
        return True
    if name in ("PWD", "OLDPWD"):
        return value.startswith(("/", "~"))
    if re.search(_PASSWORD_NAME, name):
        return False
    is_count = re.search(r"(?i)tokens|heads", name) and re.match(r"\d{1,7}\b", value)
    return bool(is_count or re.match(VERSION_VALUE, value.lstrip("'\"")))


def _goes_on_as_a_message(name: str, value: str) -> bool:
    """Whether the colon after the name is a sentence's, as in "Error generating tokens: out of memory"."""
    if is_technical(value) and not re.match(VERSION_VALUE, value):
        return True
    if re.search(_CERTAIN_NAME, name) or (name.isupper() and name != "PASS"):
        return False
    word = re.split(r"[\s,;:]", value, maxsplit=1)[0]
    if is_path(word) or re.fullmatch(r"""['"]?[a-z_]+(?:\.(?:[a-z_]+\d?|\d+))+['"]?\.?""", word):
        return True
    is_a_word = re.fullmatch(r"[\[(]?(?:[A-Z]?[a-z']+|[A-Z]+)\.?", word)
    return bool(is_a_word and (re.match(r"\S+ +[\w'\[(]", value) or name.lower() in ("key", "keys", "pass")))


def secrets_in_prose(text: str) -> Iterator[Span]:
    named, position = re.compile(_NAMED_IN_PROSE), 0
    while found := named.search(text, position):
        value, position = found["value"].rstrip("."), found.end()
        before, ahead = text[max(found.start() - 60, 0) : found.start()], text[position : position + 240]
        if ":" in found[0] and _gives_a_reason(before, ahead):
            continue
        if _looks_generated(value, is_expected=bool(found["certain"])):
            position += len(value)
            yield found.end(), position


def _looks_generated(value: str, is_expected: bool) -> bool:
    """Tells a credential from the next word of a sentence. After "API key", most things are taken for one."""
    if re.fullmatch(_NEXT_WORD, value) or is_technical(value) or (is_path(value) and not is_opaque(value)):
        return False
    return is_expected or (len(value) >= 8 and bool(re.search(r"\d|=$|[a-z][A-Z].*[a-z][A-Z]", value[:200])))
