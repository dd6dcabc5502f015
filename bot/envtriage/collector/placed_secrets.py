"""Finds the secrets that no name gives away, by where they stand: in an address, in a command line, or alone."""

from __future__ import annotations

import re
from typing import Iterator

from envtriage.collector.named_secrets import Span
from envtriage.collector.shapes import is_opaque, is_path, is_technical

# urllib3 prints an address without its scheme and host.
_ADDRESS = r"""(?:://|\burl: (?=/))[^\s"<>]+"""
_QUERY = r"""(?<=[\w/])\?(?P<query>[\w%.\[\]-]{1,100}=[^\s'"<>]+)"""
_USER_AND_PASSWORD = r"""(?<![\w-])(?:-u|--(?:proxy-)?user)[ =]['"]?[^\s:'"]{1,100}:(?P<password>(?!\d+\b)[^\s'"]+)"""
_LOGIN_AT_A_HOST = r"(?<![\w:/.-])[\w.-]{1,60}:(?P<password>[^\s:/@'\"]{1,100})@(?!sha256)[\w-]{1,60}[.:/]"
# How subprocess and its like quote a command that failed: as a list, or as one string.
_ITEMS = r"""(?: [ ]? (?: \w{1,20}\( )? (?: b? '[^'\n]*' | b? "[^"\n]*" | \*\*\* | [\d.]{1,9} | None ) \)? ,? )+"""
_COMMAND = rf"""(?x)
    \b (?: (?i: command ) :? [ ] | (?: cmd | args ) = (?= \[ ) )
    (?: ['"`]? (?P<list> [\[(] {_ITEMS} )
      | ['"`] (?P<with_quotes> (?: (?! [Cc]ommand [ ] ['"`] ) [^\n] )+? )
        ['"`] [ ] (?: returned | timed | died | failed )
      | (?P<quote> ['"`] ) (?P<line> (?: (?! (?P=quote) ) [^\n] )+ ) )
    | \b (?: cmdline | RAN | [Cc]ommand [ ] failed (?= : [ ] [^\n]{{1,200}} [ ]- ) ) : [ ]
      (?P<rest> (?: (?! \\n ) [^\n] )+ )
    | directory: [ ] ' (?P<as_a_file> [^'\n]{{1,200}} [ ]- [^'\n]+ )
    | (?P<with_an_option> \[ (?= '[^'\n]{{1,200}}' , [^\]\n]{{0,200}} '-[puP]' , ) {_ITEMS} )
"""
_FORMS = ("list", "with_quotes", "line", "rest", "as_a_file", "with_an_option")
# Folders on Windows have spaces in their names.
_WINDOWS_PATH = r"(?:-[IL])?[A-Za-z]:(?:[\\/]+[\w.()+~$-]+(?: [\w(][\w.()+-]*){0,5}(?=[\\/]))*[\\/]\S*"
# Programs commonly take a password, a user or a key after these.
_RISKY_OPTION = "-[puPUaktw]"
_HARMLESS_ARGUMENT = rf"""(?x)
    \*\*\* | \d{{1,5}} | \. | [|&;<>]{{1,2}}
    | (?: (?: arch | code ) = | (?: sm_ | compute_ | gfx ) \d{{2,4}} [a-f]? | [,;\[\]] )+
    | -- [A-Za-z][\w-]* | -[A-Za-z] | -pthread | -pipe | (?! {_RISKY_OPTION} ) -[\w+,.=-]+
"""
_VENDORS_TOKEN = r"""(?x)
    \b (?: hf_ | gh[pousr]_ | github_pat_ | glpat- | nvapi- | sk- | xox[a-z]- | pypi- | npm_ | gsk_ | r8_ | dckr_pat_
        | wandb_v1_ | ya29\. | AKIA | AIza | eyJ | (?: ASIA | ABIA | ACCA ) (?= [A-Z\d]{10} ) ) (?P<rest> [\w.-]{10,} )
"""
# Such as cache_llama3, or transfer-0.1.9-cp38-abi3-linux_x86_64.whl.
_WORDS_AND_NUMBERS = r"(?:(?:[A-Za-z][a-z]{0,19}\d{0,4}|\d{1,4}[a-z]?)(?:[_.-]|$))+"
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<material>(?:[\w+/=\s\\:,]|-(?!----))+)"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Every token that `opaque_tokens` finds holds this.
OPAQUE_CUE = r"[A-Za-z\d](?:(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d|(?<=[a-z])[A-Z]{2})[A-Za-z\d+/]{7}|-[0-9a-f]{12}"
_PUBLIC_HASH = r"(?i)(?:commit|sha|hash|digest|rev|build|version|git|uuid|\bid\b)[^\n]{0,24}\Z|[+@]\Z"


def url_password(url: str) -> str:
    """The password in what follows `://`. People leave slashes in it unescaped, so it runs to the last `@`."""
    user, _, password = url.rpartition("@")[0].partition(":")
    is_port = ("." in user or user == "localhost") and re.match(r"\d{1,5}/", password)
    return "" if is_port or "/" in user or user.startswith("[") else password


def secrets_in_addresses(text: str) -> Iterator[Span]:
    """Credentials, queries, and the opaque parts of paths."""
    yield from (found.span("query") for found in re.finditer(_QUERY, text))
    yield from (found.span("password") for found in re.finditer(_USER_AND_PASSWORD, text))
    yield from (found.span("password") for found in re.finditer(_LOGIN_AT_A_HOST, text))
    for found in re.finditer(_ADDRESS, text):
        start, is_a_file = found.start(), text.endswith("file", 0, found.start())
        for url in found[0].split("://"):  # One URL can hold another.
            at = url.rfind("@") if url_password(url) else url.partition("/")[0].rfind("@")
            if at > 0:
                yield start, start + at
            if query := re.compile(r"(?:\?|[#;](?=\w{1,30}=)(?!egg=|subdirectory=|sha256=))([^']+)").search(
                url, max(at, 0)
            ):
                yield start + query.start(1), start + query.end(1)
            for part in () if is_a_file else re.finditer(r"(?<=/)[^/?#@')]+", url):
                if is_opaque(part[0], shortest=12) and not _is_versioned_name(part[0]):
                    yield start + part.start(), start + part.end()
            start += len(url) + len("://")


def _is_versioned_name(word: str) -> bool:
    is_a_conda_build = re.search(r"h[0-9a-f]{7,8}_\d{1,5}(?:\.conda|\.tar\.bz2)?$", word[-40:])
    return bool(is_a_conda_build) or is_technical(word) or bool(re.match(r"(?:[\w-]+-)?v?\d+\.\d", word))


def secrets_in_commands(text: str) -> Iterator[Span]:
    """Any program may take a password in any place, so an argument stays only if it is plainly something else."""
    for found in re.finditer(_COMMAND, text):
        form = next(name for name in _FORMS if found[name])
        yield from _in_arguments(text, found.span(form), is_list=form in ("list", "with_an_option"))


def _in_arguments(text: str, command: Span, is_list: bool, may_nest: bool = True) -> Iterator[Span]:
    pattern = r"""'([^'\n]*)'|"([^"\n]*)"|(\*\*\*)""" + ("" if is_list else rf"|({_WINDOWS_PATH}|\S+)")
    earlier: list[str] = []
    for start, end in (match.span(match.lastindex or 0) for match in re.compile(pattern).finditer(text, *command)):
        argument = text[start:end]
        option = re.match(r"(?:--?|-D)?[A-Za-z][\w.-]*=(?!=)", argument)
        value = argument[option.end() :] if option else argument
        if may_nest and " " in argument and (is_path(argument) or not earlier):
            # A shell's whole line, given as one argument.
            yield from _in_arguments(text, (start, end), is_list=False, may_nest=False)
        elif value and not (_is_plain(value) if option else not earlier or _is_harmless(value, earlier)):
            yield end - len(value), end
        earlier = [*earlier[:4], *earlier[4:][-1:], argument]


def _is_harmless(argument: str, earlier: list[str]) -> bool:
    """`earlier` has the command's first words and the one before this."""
    if re.fullmatch(_RISKY_OPTION, earlier[-1]) and not is_path(argument) and not argument.endswith(".py"):
        return False
    # A subcommand, the module after -m, or what is being installed.
    may_be_a_name = len(earlier) == 1 or (len(earlier) < 4 and earlier[1] == "-m") or "install" in earlier
    is_a_name = may_be_a_name and re.fullmatch(r"[a-z][a-z_.+-]*\d?(?:\[[\w,]+\])?", argument)
    return bool(is_a_name) or _is_plain(argument)


def _is_plain(argument: str) -> bool:
    is_plain = re.fullmatch(_HARMLESS_ARGUMENT, argument) or is_path(argument) or re.match(r"[a-z+]+://\S+$", argument)
    return bool(is_plain or (is_technical(argument) and " " not in argument))


def vendors_tokens(text: str) -> Iterator[Span]:
    """Private keys, and tokens that start as a known service's do."""
    yield from (found.span("material") for found in re.finditer(_PRIVATE_KEY, text))
    for found in re.finditer(_VENDORS_TOKEN, text):
        if not re.fullmatch(_WORDS_AND_NUMBERS, found["rest"][:200]):
            yield found.span()


def opaque_tokens(text: str) -> Iterator[Span]:
    """Generated words that stand alone. A file's path may hold a hash, and so may a version."""
    for found in re.finditer(r"[\w+/\\.~$-]{12,}={0,2}", text):
        word = found[0].rstrip(".")
        if is_path(word) or "\\" in word or _is_versioned_name(word) or word.startswith(("0x", "GPU-", "MIG-")):
            continue
        is_hex = re.fullmatch(rf"[0-9a-f]{{32,}}|{_UUID}", word)
        if is_hex and re.search(_PUBLIC_HASH, text[max(found.start() - 32, 0) : found.start()]):
            continue
        # Without a dot or a second slash, slashes are base64's.
        parts = word.split("/") if "." in word or word.count("/") * 12 > len(word) else [word]
        if is_hex or any(is_opaque(part) and not is_technical(part) for part in parts):
            yield found.start(), found.start() + len(word)
