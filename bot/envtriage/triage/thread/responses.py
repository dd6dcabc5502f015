"""What an author says in a later comment: that the problem is solved, or that the bot's advice did not help.

Both are read clause by clause, in lower case. Wording that is not known here changes nothing.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from envtriage_parsers import Reading
from envtriage_parsers.text.structure import WORDS, Part

_LONGEST_ANSWER = 4000
_SENTENCE = re.compile(r"(?:[^.!?\n。！？]|\.(?=\w))+[?？]?")  # noqa: RUF001
_END_OF_CLAUSE = re.compile(r"[,;:] | [-–—(] ?| (?=(?:but|and|so|though|if|unless)\b)")  # noqa: RUF001
_UNSURE = re.compile(
    r"\b(?:if|unless|whether|hope|hopefully|maybe|might|would|will|should|thought|(?:not|don't) (?:think|sure))\b"
    r"|[?？]"  # noqa: RUF001
)
# `(?-x:` keeps their spaces inside a verbose pattern.
_FILLER = (
    r"(?-x:\W*(?:(?:thanks|thank you|thx|sorry|ok|okay|update|edit|no|nope|yes|hi|hmm|well|but|and|so|unfortunately"
    r"|sadly|never ?mind|nvm|please|@[\w-]+)\b\W*){0,4})"
)
_IT = r"(?-x:(?:the |this |my )?(?:problem|issue|error)|it|this|that|all|everything)"
_DID_NOT = r"(?-x:(?:did|does|has|is)(?: not|n'?t) (?:really |seem to (?:have )?)?)"
_STILL = (
    r"\bstill (?:\w+ )?(?:fail|crash|broken|get|see|hap|there|not\b|no\b|\w+n'?t\b|same)"
    r"|(?<!with the )\bsame (?:error|problem|issue|result|thing|crash)|\b(?:persists|remains)\b"
)

_SOLVED = re.compile(
    rf"""^{_FILLER}(?:
        (?:{_IT}(?:\ is|\ was|\ has|\ got|'s)?(?:\ now)?(?:\ been)?\ )?(?:now\ )?(?:solved|fixed|resolved|sorted)
            (?:\W*$|\ (?:now|by|after|with|in|on\ my|itself|thanks|thank\ you)\b)
      | (?:{_IT}(?:\ is|'s)?\ )?work(?:s|ing)\ (?:\w+\ )?(?:now|again)\b
      | (?:that|this|it)\ (?:worked|helped)\W*$
      | (?:never\ ?mind|nvm|all\ good(?:\ now)?|false\ alarm|user\ error)\W*$
      | (?:i'm\ |i\ am\ )?(?:closing(?:\ {_IT})?|(?:close|ignore)\ {_IT})(?:\W*$|\ (?:now|as|since)\b)
    )
    | \bcan\ be\ closed\b | \bno\ longer\ (?:happens|occurs|fails|an?\ (?:issue|problem))\b
    | (?:\bnot|n't|\bcannot)\ reproduce\ (?:\w+\ ){{0,2}}any\ ?more\b
    | (?<!not\ )(?<!n't\ )\b(?:
        (?:figured|sorted)\ (?:it|this)\ out | got\ it\ (?:working|running|to\ (?:work|run))
      | found\ (?:the|a)\ (?:solution|fix) | (?:managed|(?:was|were)\ able)\ to\ (?:fix|solve|resolve)
    )\b""",
    re.VERBOSE,
)
_NOT_SOLVED = re.compile(
    r"(?:\bnot|n't)(?: yet| been| really)? (?:solved|fixed|resolved)\b|\b(?:is|came|'s) back\b|\bpart(?:ial)?ly\b"
    r"|\b(?:error|problem|issue|crash) (?:stays|is the same)\b|^but (?:not|i can'?t)\b"
    rf"|{_STILL}|{_DID_NOT}(?:help|fix|solve)\b"
)

# These speak of an attempt. That something "does not work" may be said of the problem itself.
_NO_HELP = re.compile(
    rf"""(?<!\bi\ )(?<!\bwe\ )\b(?:
        {_DID_NOT}(?:help|fix|solve|resolve|(?:change|do)\ anything|make\ (?:any|a)\ difference)
      | did(?:\ not|n'?t)\ work(?!\ (?:before|until|yesterday|earlier))
      | (?:made|makes|had|has)\ no\ (?:difference|effect) | no\ (?:luck|dice)
      | (?:was\ |is\ )?(?:no\ help|not\ helpful) | none\ of\ (?:\w+\ ){{1,2}}(?:helped|worked)
    )
    | \b(?:that|this|fix|suggestion|advice)\ (?:above\ )?{_DID_NOT}work
    | \bthat(?:'s|\ is|\ was)(?:\ not|n't)\ (?:it\W*$|the\ (?:problem|cause|issue|reason))
    | \balready\ (?:tried|did)\ (?:that|this|it)\b | \b(?:bot|diagnosis)\ is\ wrong""",
    re.VERBOSE,
)
_NO_CHANGE = re.compile(rf"{_STILL}|{_DID_NOT}work|\bno(?:thing)? change")
# Said right after advice, these mean that it was tried.
_TRIED_IN_VAIN = re.compile(rf"^(?:nope|no|unfortunately|sadly)\W*$|^{_FILLER}(?:it )?still {_DID_NOT}work\W*$")
_NO_SUBJECT = re.compile(rf"{_FILLER}(?:that|this|it)? ?(?:still )?")
_ATTEMPT = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:tried|did(?! not)|done|ran|followed|applied|(?:up|down)graded|updated|"
    r"(?:re)?installed|after (?:\w+ing|(?=the (?:up|down|re))))\b(?P<of_it> (?:that|this|it)\b(?! (?:on|in|with) ))?"
)
_THE_ADVICE = re.compile(
    r"\b(?:bot|envtriage|suggest\w*|advice"
    r"|(?:the|your|that|this|these|those) (?:fix|commands?|steps|instructions|up(?:grade|date)|downgrade))\b"
)
_NAME = re.compile(r"[a-z][a-z_]{2,}")
_COMMON = (
    "the and but not for was are has any its you your this that with from does did than then same still after error"
    " problem issue work help fix run"
)


def is_solved(readings: Sequence[Reading]) -> bool:
    """Whether the newest word on the problem, in the texts after the first, is that it is gone."""
    for reading in reversed(readings[1:]):
        if _says_solved(reading):
            return True
        if _goes_on(reading) or any(one.area != "context" and not one.survived for one in reading.symptoms):
            return False
    return False


def did_not_help(readings: Sequence[Reading], advice: str) -> bool:
    """Whether the newest word on the advice, in the texts that followed it, is that it was of no use."""
    names = set(_NAME.findall(advice.lower())) - set(_COMMON.split())
    for reading in reversed(readings):
        if _rejects(reading, names):
            # Another attempt may have helped, and then no maintainer is needed.
            return not any(one.kind == "solved" for one in reading.symptoms)
        if _says_solved(reading):
            return False
    return False


def _says_solved(reading: Reading) -> bool:
    said = any(one.kind == "solved" for one in reading.symptoms) or any(map(_SOLVED.search, _clauses(reading)))
    return said and not _goes_on(reading)


def _goes_on(reading: Reading) -> bool:
    return any(one.kind == "moved-on" for one in reading.symptoms) or any(map(_NOT_SOLVED.search, _clauses(reading)))


def _rejects(reading: Reading, names: set[str]) -> bool:
    """That a reboot did not help says nothing about advice that was not to reboot."""
    has_followed = has_tried_else = False
    for clause in _clauses(reading):
        names_it = bool(_THE_ADVICE.search(clause) or names.intersection(_NAME.findall(clause)))
        if attempt := _ATTEMPT.search(clause):
            has_followed = has_followed or names_it or bool(attempt["of_it"])
            has_tried_else = not has_followed
        # A new report shows for itself whether the advice was followed.
        elif _TRIED_IN_VAIN.search(clause) and not (has_tried_else or reading.reports):
            has_followed = True
        if no_help := _NO_HELP.search(clause):
            is_of_the_advice = not has_tried_else and _NO_SUBJECT.fullmatch(clause[: no_help.start()])
            if has_followed or names_it or is_of_the_advice:
                return True
        if has_followed and _NO_CHANGE.search(clause):
            return True
    return False


def _clauses(reading: Reading) -> Iterator[str]:
    """The author's own statements. A question, a guess or a condition holds for the rest of its sentence."""
    lines = zip(reading.lines, reading.structure.parts, strict=True)
    words = "\n".join(line for line, part in lines if part in WORDS or part is Part.ANSWER)[:_LONGEST_ANSWER].lower()
    for sentence in _SENTENCE.findall(words):
        yield from takewhile(lambda clause: not _UNSURE.search(clause), map(str.strip, _END_OF_CLAUSE.split(sentence)))
