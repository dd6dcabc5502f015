"""Fetches the text files that are attached to an issue. No token is ever sent."""

import re
import time
from collections import Counter
from dataclasses import dataclass, replace
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envtriage.collector.masking import mask_secrets
from envtriage.diagnosis.findings import quote
from envtriage.triage.links import GITHUB
from envtriage_parsers import decode
from envtriage_parsers.text.cleaning import split_lines

MOST_FILES = 20
MOST_BYTES = 5 * 1024 * 1024
MOST_BYTES_IN_ALL = 5 * MOST_BYTES
MOST_SECONDS = 20.0
_MOST_REDIRECTS = 3
_RETRY = urllib3.Retry(
    total=2,
    connect=0,
    read=0,
    backoff_factor=0.25,
    status_forcelist=(429, 500, 502, 503, 504),
    respect_retry_after_header=False,
)
_NAME_OF_A_REPORT = re.compile(r"env|report|collect|freeze|version|smi", re.IGNORECASE)
# Reading costs by the line. A file with more lines than this loses the short ones that repeat in its middle.
_MOST_LINES, _LINES_OF_AN_END, _SHORTEST_KEPT, _MOST_REPEATS = 60_000, 10_000, 30, 100
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_GITHUB_STORAGE = (
    "https://objects.githubusercontent.com",
    "https://github-production-repository-file-5c1aeb.s3.amazonaws.com",
)
_PATH = (
    r"/(?:user-attachments|[\w-]{1,100}/(?!\.\.?/)[\w.-]{1,100})/files/\d{1,20}/"
    r"[\w.%+~-]{1,255}\.(?:txt|log|json|md)(?![\w%+~/-]|\.\w)"
)


class _Unreadable(Exception):
    def __init__(self, reason: str, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """Masked, and quoted for a sentence."""
    text: str
    linked_in: int
    """The index of the text that links it."""


@dataclass(frozen=True, slots=True)
class Attached:
    own_texts: tuple[str, ...]
    """Without the links, which are none of the author's words."""
    files: tuple[File, ...]
    remarks: tuple[str, ...]
    interrupted_in: int | None
    """The index of the newest text with a file that could not be fetched this time, but may be the next."""

    @property
    def interrupted(self) -> bool:
        return self.interrupted_in is not None

    @property
    def texts(self) -> tuple[str, ...]:
        """Each text with its files appended, since a log and the report beside it describe one machine."""
        return tuple(
            "\n\n".join([text, *(file.text for file in self.files if file.linked_in == index)])
            for index, text in enumerate(self.own_texts)
        )

    def without_largest(self) -> "Attached":
        """Without the largest file and those of nearly its size, so that a few tries find what can be judged."""
        limit = max(len(file.text) for file in self.files) // 4
        left_out = (_remark(file.name, "it takes too long to judge") for file in self.files if len(file.text) >= limit)
        kept = tuple(file for file in self.files if len(file.text) < limit)
        return replace(self, files=kept, remarks=(*self.remarks, *left_out))


def attachment_origins(server_url: str) -> tuple[str, ...]:
    """Where a download may be redirected to. An Enterprise Server keeps files on itself or on its `media` host."""
    return (server_url, *(_GITHUB_STORAGE if server_url == GITHUB else [server_url.replace("://", "://media.", 1)]))


def with_attachments(texts: list[str], server_url: str, seconds: float = MOST_SECONDS) -> Attached:
    link = re.compile(re.escape(server_url) + _PATH, re.IGNORECASE | re.ASCII)
    first_in: dict[str, int] = {}
    for index, text in enumerate(texts):
        for url in link.findall(text):
            first_in.setdefault(url, index)
    by_worth = list(reversed(first_in))
    # A name that suggests a report comes first, then the newest file, then the opening post's.
    newest = by_worth[:1]
    by_worth.sort(key=lambda url: (not _NAME_OF_A_REPORT.search(_name(url)), url not in newest, first_in[url] > 0))
    remarks = [f"Only {MOST_FILES} of the attached files were read."] if len(first_in) > MOST_FILES else []
    deadline, room = time.monotonic() + seconds, MOST_BYTES_IN_ALL
    own_texts, files, interrupted = list(texts), {}, []
    for url in by_worth[:MOST_FILES]:
        index, name = first_in[url], quote(mask_secrets(_name(url)))
        own_texts[index] = re.sub(rf"(?:\[[^\[\]\s]{{1,255}}\]\()?{re.escape(url)}\)?", "", own_texts[index])
        try:
            data = _download(url, attachment_origins(server_url), deadline)
            if len(data) > room:
                raise _Unreadable(f"the files are over {MOST_BYTES_IN_ALL >> 20} MiB in all")
            room -= len(data)
            files[url] = File(name, _thinned(decode(data)), index)
        except _Unreadable as error:
            remarks.append(_remark(name, str(error)))
            interrupted += [index] * error.passing
    return Attached(
        tuple(own_texts),
        tuple(files[url] for url in first_in if url in files),
        tuple(remarks),
        max(interrupted, default=None),
    )


def _name(url: str) -> str:
    return unquote(url.rpartition("/")[2])


def _remark(name: str, reason: str) -> str:
    return f"The attached file {name} could not be read: {reason}. Please paste the part that matters."


def _thinned(text: str) -> str:
    lines = split_lines(text)
    if len(lines) <= _MOST_LINES:
        return text
    inner = lines[_LINES_OF_AN_END:-_LINES_OF_AN_END]
    shapes = "\n".join(inner).translate(_WITHOUT_DIGITS).split("\n")
    counts = Counter(shapes)
    # A blank line may end a report, so it goes by the line above.
    middle = [
        line
        for line, shape, above in zip(inner, shapes, ["", *shapes], strict=False)
        if len(line) >= _SHORTEST_KEPT or counts[shape if line else above] <= _MOST_REPEATS
    ]
    return "\n".join([*lines[:_LINES_OF_AN_END], *middle, *lines[-_LINES_OF_AN_END:]])


def _download(url: str, origins: tuple[str, ...], deadline: float) -> bytes:
    try:
        with requests.Session() as session:
            session.mount("https://", adapter := HTTPAdapter(max_retries=_RETRY))
            session.mount("http://", adapter)
            # With no `auth`, requests would send what it finds in .netrc.
            session.auth = lambda request: request
            for _ in range(_MOST_REDIRECTS + 1):
                # The slash after the host keeps out other ports, longer names and `host@elsewhere`.
                if not url.lower().startswith(tuple(f"{origin.lower()}/" for origin in origins)):
                    raise _Unreadable("it leads away from GitHub")
                with session.get(url, allow_redirects=False, stream=True, timeout=_time_left(deadline)) as response:
                    if not response.is_redirect:
                        return _content_of(response, deadline)
                    url = urljoin(url, response.headers["location"])
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise _Unreadable("the download failed", passing=True) from None
    except ValueError:
        raise _Unreadable("it leads away from GitHub") from None
    raise _Unreadable("it is redirected too often")


def _content_of(response: requests.Response, deadline: float) -> bytes:
    if response.status_code >= 500:
        raise _Unreadable("the download failed", passing=True)
    if response.status_code != 200 or urlsplit(response.url).path.startswith("/login"):
        raise _Unreadable("it is private or gone")
    data = bytearray()
    # read1 returns what has arrived, so a trickle cannot outlast the deadline. The cap is on unpacked bytes.
    while chunk := response.raw.read1(64 * 1024, decode_content=True):
        data += chunk
        if len(data) > MOST_BYTES:
            raise _Unreadable(f"it is over {MOST_BYTES >> 20} MiB")
        _time_left(deadline)
    return bytes(data)


def _time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise _Unreadable("the download failed", passing=True)
    return min(left, 10)
