"""What the reporter says in words: that the GPU is unused, that a build fails, or that something else is wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from envtriage_parsers.model import Report, Symptom
from envtriage_parsers.page import Page

_GPU = r"(?:gpus?|cuda(?: devices?)?|(?:graphics|video) cards?|(?:my|the) card|rtx ?\d{4})"
_NOT = r"(?:not|n't|never|no longer|cannot|cant|unable to|fails? to|failed to|failing to)"
_WORD = r"(?:[\w.+-]{1,30} )"
# "The GPU is not used" is a complaint; "does not use the GPU memory fully" is not.
_WHOLE = (
    r"\b(?![ -](?:memory|mem|graphs?|streams?|kernels?|ops?|\d|index|ids?|util|tensors?|cache|delegate|direct|home))"
)

_COMPLAINTS = {
    ("gpu-unused", "gpu"): (
        rf"{_NOT} (?:be able to |able to |seem to )?(?:detect|see|find|us|recogni[sz]|utili[sz]|access|register|pick up)"
        rf"(?:e|s|es|ed|ing)? (?:my |the |any |a |our |this |nvidia ){{0,3}}{_GPU}{_WHOLE}",
        rf"\b{_GPU}(?: support)? (?:is |are |was |still |being )*?(?:not|isn't|aren't|never|no longer) (?:being |getting )?"
        r"(?:detected|found|used|recogni[sz]ed|available|visible|seen|utili[sz]ed|working)\b(?! (?:for|in|with|when|by))",
        rf"\bno {_GPU} (?:is |are |was )?(?:detected|found|available|visible)",
        rf"\b(?:skips|skipping|ignores|lost|loses) (?:my |the |our ){_GPU}{_WHOLE}",
        r"is_available\(\)`?(?: (?:always |still |now )?(?:returns?|returned|returning|is|gives|prints|says|==|->|=>) ?|\n+)`?false",
        r"list_physical_devices\(.gpu.\)\)?`?(?: returns| gives| is|\n+) ?(?:`?\[\]|(?:an )?empty)|num gpus available: ?0",
        r"\b(?:falls? back|fell back|stays|stuck) (?:to|on) (?:the )?cpu\b|\bon (?:the )?cpu instead of (?:the |my )?gpu",
        rf"\bwant {_WORD}{{0,4}}to use {_GPU}[^\n]{{0,80}}\bbut\b",
        r"(?:无法|不能|没有|未能?)(?:使用|识别|调用|检测到)到? ?(?:gpu|显卡|cuda)|(?:检测|识别|找)不到 ?(?:gpu|显卡|cuda)",
    ),
    ("build-fails", "build"): (
        r"\b(?:source build|build(?:ing)? from source|compil(?:e|ing) from source)|\./configure\b",
        rf"{_NOT} (?:build|compile)\b|\b(?:build|compilation) (?:fails|failed|failure|error)",
    ),
    ("import-fails", "import"): (
        rf"{_NOT} (?:be )?import(?:ed)?\b(?! (?:name|from))|\bimport(?:ing)? `?{_WORD}?(?:fails|failed|crashes|hangs)\b",
        r"导入不了|无法导入|导入失败",
    ),
    ("cpu-meant", "context"): (
        r"\bcpu[ -](?:only|backend)\b(?! (?:build|wheel|version|torch))|\b(?:on|for) (?:the |a )?cpu (?:on purpose|deliberately)",
        r"\b(?:i|we)(?: am|'m| are|'re)? (?:only |deliberately |intentionally )?(?:run|running|use|using|want|train|training)"
        rf" {_WORD}{{0,4}}(?:the )?cpu\b|\b(?:without|have no|has no|don't have|do not have) (?:a |an |any )?(?:nvidia )?gpu",
        r"--device[ =]cpu|\bdevice ?= ?[\"']cpu|vllm_target_device=(?:cpu|tpu|openvino)|(?<![\w-])--(?:use-)?cpu\b(?!-)",
    ),
    ("about-warning", "context"): (r"\b(?:this|these|following|a|the|that) warnings?\b|\bwarns?\b(?!\()|警告",),
    ("other-problem", "other"): (
        r"\b(?:wrong|incorrect|inconsistent|different|unexpected|garbage|garbled|bad)(?:ly)? (?:\w{1,20} )?"
        r"(?:results?|outputs?|values?|numbers?|gradients?|shapes?|strides?|answers?|text|dtypes?|behaviou?r)",
        r"\b(?:memory leak|out of memory|oom|nans?|accuracy|throughput|latency|deadlock|typo|feature request)\b",
        r"^\[(?:feature|docs?|rfc|performance|usage|new model)\]",
    ),
}
_PATTERNS = {key: re.compile("|".join(choices), re.MULTILINE) for key, choices in _COMPLAINTS.items()}
_FENCE = ("```", "~~~")
# Headings, checklists and the like come from the project's template, and the rest from a program.
_NOT_PROSE = re.compile(
    r"#|[-*] \[[ xX]\]|_No response_|<!--|[|+\[/]|\S*(?:Error|Warning|ERROR|WARNING)\b|\S+ \d\S* requires |File \"|\S+\.(?:py|cc):\d"
)
_SENTENCE = re.compile(r"(?:[A-Za-z][a-z']{0,20},? ){4}")
_STATEMENT = re.compile(r"(?:>>> )?(?:import \w|from [\w.]+ import |def \w+\(|[\w.]+ = [\w.]+\(|print\()")
_SUPPOSING = re.compile(r"\b(?:if|when|where|unless|whether|in case)\b[^,.;:]*$")
_WORDS_OF_A_STORY = 40
_STATEMENTS_OF_A_PROGRAM = 3
_MOST_TRIES = 20
# GitHub's limit for a comment. Past it, a text is a log.
_MOST_PROSE = 262_144


def find_complaints(page: Page, reports: Sequence[Report]) -> Iterator[Symptom]:
    """Also gives `story` where the reporter wrote at length, and `program` for code: then it is no bare report."""
    prose, in_code = _reporters_words(page, reports)
    text = "\n".join(prose).lower()
    for (kind, area), pattern in _PATTERNS.items():
        for found in islice(pattern.finditer(text), _MOST_TRIES):
            index = text.count("\n", 0, found.start())
            if (
                _SUPPOSING.search(text[max(found.start() - 30, 0) : found.start()].rpartition("\n")[2])
                and area == "gpu"
            ):
                continue
            # In code, only a call and its answer, or a chosen device, is the reporter speaking.
            if index not in in_code or re.search(r"[()=]|--|num gpus", found[0]):
                yield Symptom(kind, area, index + 1, index + 1 + found[0].count("\n"), found[0], {}, survived=False)
                break
    sentences = [index for index, line in enumerate(prose) if index not in in_code and _SENTENCE.search(line)]
    if sum(prose[index].count(" ") + 1 for index in sentences) >= _WORDS_OF_A_STORY:
        yield Symptom("story", "context", sentences[0] + 1, sentences[0] + 1, "", {}, survived=False)
    statements = [index for index, line in enumerate(prose) if _STATEMENT.match(line)]
    if len(statements) >= _STATEMENTS_OF_A_PROGRAM:
        yield Symptom("program", "context", statements[0] + 1, statements[0] + 1, "", {}, survived=False)


def _reporters_words(page: Page, reports: Sequence[Report]) -> tuple[list[str], set[int]]:
    """The lines, blank where a template or a report speaks; and the indexes of those in fences."""
    prose: list[str] = []
    in_code: set[int] = set()
    fenced = hidden = False
    room = _MOST_PROSE
    for index, line in enumerate(page.lines):
        if line.startswith(_FENCE) and line.count("```") < 2:
            fenced = not fenced
        hidden = (hidden or (line.startswith("<!--") and not fenced)) and "-->" not in line
        if fenced:
            in_code.add(index)
        title = index == 0 and not line.startswith("#")
        skip = hidden or line.endswith("-->") or (not title and _NOT_PROSE.match(line))
        prose.append("" if skip else line[:room])
        room -= len(prose[-1]) + 1
        if room <= 0:
            break
    for report in reports:
        if report.whole and report.line < report.last_line:
            span = slice(report.line - 1, report.last_line)
            prose[span] = [""] * len(prose[span])
    return prose, in_code
