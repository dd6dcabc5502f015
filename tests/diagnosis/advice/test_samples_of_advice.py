"""Reports on which a fix was once harmful, impossible or useless. Their index says what the advice must be."""

import json
import re

import pytest

from envtriage.triage.verdict import judge
from tests.support.reports import sample

ROWS = [
    {**row, "file": f"{folder}/{row['file']}"}
    for folder in ("advice", "harm", "gpu")
    for row in json.loads(sample(f"{folder}/index.json"))
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_the_advice_is_what_the_index_wants(row):
    suspected = judge(sample(row["file"])).suspected
    commands = "\n".join(line for finding in suspected for line in finding.fix.commands)
    words = "\n".join([*(f"{finding.summary} {finding.fix.text}" for finding in suspected), commands])
    assert (suspected[0].cause if suspected else None) in (row["expect"] or [None, *row.get("allow", ())])
    assert "never" not in row or not re.search(row["never"], commands, re.MULTILINE)
    assert re.search(row.get("runs", ""), commands)
    assert re.search(row.get("needs", ""), words, re.IGNORECASE)
    assert "unsaid" not in row or not re.search(row["unsaid"], words)
