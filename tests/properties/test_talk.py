"""Talk in a later comment, and what people copy around a report, change no verdict."""

import json
import random
import textwrap

import pytest

from envtriage.triage.verdict import judge
from tests.support.samples import SAMPLES, text_of

ISSUES = sorted([*SAMPLES.glob("advice/*.md"), *SAMPLES.glob("gpu/*-pasted.md")])
REPORTS = sorted([*SAMPLES.glob("*.txt"), *SAMPLES.glob("collector/*.md")])
OPENERS = ("", "No, ", "Thanks. ", "Update: ", "Hmm, ", "@someone ")
REMARKS = (
    *("I still haven't tried it", "for now I use device='cpu'", "it works on my other laptop", "any news?", "+1"),
    *("I fixed it by rebooting", "the same error comes back", "I only run it on the CPU", "my GPU is not detected"),
    *("the cause is that the driver is too old", "it fails to build too", "I cannot import it", "I have a Radeon too"),
    *("this is inside Docker", "is it solved?", "as a workaround I set `--device cpu`", "now I get nothing at all"),
    *("would numpy 1.23.5 work?", "my colleague has an RX 7900 XTX", "I will try torch 2.1.0 on my MacBook M2"),
)
FRAMES = {
    "bash": "(venv) someone@host:~/work$ python -m torch.utils.collect_env\n{}\n(venv) someone@host:~/work$",
    "root": "root@4f2a1c:/workspace# python collect_env.py\n{}\nroot@4f2a1c:/workspace#",
    "cluster": "[someone@node07 ~]$ python collect_env.py\n{}",
    "dollar": "$ python collect_env.py\n{}",
    "zsh": "someone@host work % python collect_env.py\n{}",
    "fish": "someone@host ~/work (main)> python collect_env.py\n{}",
    "git bash": "someone@host MINGW64 ~/work\n$ uv run python -m torch.utils.collect_env\n{}",
    "html": "<h3>Environment</h3>\n\n{}",
    "no prompt": "python -m torch.utils.collect_env\n{}",
    "notebook": "!python collect_env.py\n{}",
    "form": "### Environment\n\n{}\n\n### Expected behaviour\n\n_No response_\n\n### Anything else?\n\nN/A",
    "own headings": "## My setup\n\n{}\n\n## Notes\n",
    "label": "Output:\n\n{}",
    "fold": "<details><summary>Click here for the whole thing</summary>\n\n{}\n\n</details>",
}
LOGGERS = {
    "80 columns": lambda line: [line[start : start + 80] for start in range(0, len(line), 80)],
    "120 columns": lambda line: [line[start : start + 120] for start in range(0, len(line), 120)],
    "words at 80": lambda line: textwrap.wrap(line, 80),
    "docker": lambda line: [json.dumps({"log": f"{line}\n", "stream": "stderr", "time": "2026-10-06T10:12:13Z"})],
    "srun": lambda line: [f" 3: {line}"],
}


def gist(texts):
    verdict = judge(texts)
    return [(finding.cause, finding.confidence, finding.fix.plan) for finding in verdict.suspected], verdict.asks


@pytest.mark.parametrize("sample", [*ISSUES, *REPORTS], ids=lambda path: path.name)
def test_talk_in_later_comments_changes_no_verdict(sample):
    choose = random.Random(sample.name).choice
    comments = [f"{choose(OPENERS)}{choose(REMARKS)}. Also, {choose(REMARKS)}." for _ in range(4)]
    assert gist([text_of(sample), *comments]) == gist([text_of(sample)])


@pytest.mark.parametrize("sample", REPORTS, ids=lambda path: path.name)
def test_a_prompt_or_a_heading_around_a_report_changes_no_verdict(sample):
    plain = gist(text_of(sample))
    assert [name for name, frame in FRAMES.items() if gist(frame.format(text_of(sample))) != plain] == []


def with_logs_rewritten(text, rewrite):
    pieces = text.split("```")
    for index in range(1, len(pieces), 2):
        language, *lines = pieces[index].splitlines()
        pieces[index] = "\n".join([language, *(piece for line in lines for piece in rewrite(line) or [""]), ""])
    return "```".join(pieces)


@pytest.mark.parametrize("sample", ISSUES, ids=lambda path: path.name)
def test_a_wrapped_or_prefixed_log_has_the_same_causes(sample):
    def causes(text):
        return [finding.cause for finding in judge(text).suspected]

    text = text_of(sample)
    assert [name for name, log in LOGGERS.items() if causes(with_logs_rewritten(text, log)) != causes(text)] == []
