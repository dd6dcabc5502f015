import json
from datetime import date

import pytest

from envtriage.backtest.export import read_export
from envtriage.backtest.records import Record
from tests.backtest.past import exported

ONE, TWO, THREE = (exported(number, f"body {number} \u2028é") for number in (1, 2, 3))


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


SHAPES = {
    "array": dumps([ONE, TWO, THREE]),
    "indented": dumps([ONE, TWO, THREE], indent=2).replace("\n", "\r\n"),
    "pages": dumps([ONE, TWO]) + dumps([THREE]) + "[]",
    "pages on lines": f"{dumps([ONE])}\n{dumps([TWO, THREE], indent=1)}\n",
    "slurped": dumps([[ONE, TWO], [THREE]]),
    "lines": "\r\n".join(map(dumps, (ONE, TWO, THREE))) + "\r\n\r\n",
    "indented objects": "\n".join(dumps(issue, indent=2) for issue in (ONE, TWO, THREE)),
    "search": dumps({"total_count": 3, "items": [ONE, TWO]}) + dumps({"total_count": 3, "items": [THREE]}),
    "slurped search": dumps([{"items": [ONE, TWO]}, {"items": [THREE]}]),
    "joined files": f"{dumps([ONE, TWO])}\n\ufeff{dumps([THREE])}",
    "overlapping pages": dumps([ONE, TWO]) + dumps([TWO, THREE]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_issues(shape):
    export = read_export(SHAPES[shape])
    assert export.problems == []
    assert [(record.number, record.body) for record in export.records] == [(n, f"body {n} \u2028é") for n in (1, 2, 3)]


def test_one_number_in_two_repositories_is_two_issues():
    issues = [exported(1, "", html_url=f"https://example.com/acme/{name}/issues/1") for name in ("a", "b")]
    assert len(read_export(dumps({"items": issues})).records) == 2


@pytest.mark.parametrize(
    ("text", "kept", "problem"),
    [
        ("", [], "the file is empty"),
        ("number,title\n1,x", [], "line 1, column 1: this is not JSON (Expecting value)"),
        (f'{dumps([ONE])}\n[{{"number": 2, "title": "cu', [1], "line 2, column 25: the JSON is cut short"),
        (f"{dumps(ONE)}\n{{oops\n{dumps(THREE)}", [1, 3], "line 2, column 2: this is not JSON"),
        (f'{dumps(ONE)}\n{{"title": "x"}}\n{dumps(THREE)}', [1, 3], "line 2: `number` is missing"),
        (dumps([ONE, {"number": 7, "body": ""}, THREE]), [1, 3], "row 2 (#7): `title` is missing"),
        (dumps([ONE, exported(7, ["x"])]), [1], "row 2 (#7): `body` should be a valid string"),
        (dumps([ONE, exported(7, "", createdAt="yesterday")]), [1], "row 2 (#7): `createdAt` should be a valid date"),
        (dumps([ONE, exported(7, "", comments=[{"body": 3}])]), [1], "row 2 (#7): `comments.0.body` should be"),
        (dumps([ONE, None]), [1], "row 2: this is not an issue"),
        (dumps([ONE]) + '{"message": "API rate limit exceeded"}', [1], "line 1: GitHub's error stands in place"),
        ('[{"number": 1, "title": "x"}]', [], "no issue has a `body`"),
        pytest.param("[" * 200_000, [], "line 1", id="nested"),
    ],
)
def test_a_fault_is_named_and_the_rest_is_read(text, kept, problem):
    export = read_export(text)
    assert [record.number for record in export.records] == kept
    assert [found[: len(problem)] for found in export.problems] == [problem]


def test_what_github_may_leave_empty():
    empty = dict.fromkeys(("user", "labels", "comments", "created_at", "state", "pull_request", "locked"))
    first, second = read_export(dumps([exported(1, None, **empty), {"number": 2, "title": "x"}])).records
    assert (first.body, first.user.name, first.is_pull_request, second.body) == ("", None, False, "")


@pytest.mark.parametrize(
    ("fields", "name", "is_bot"),
    [
        ({"user": {"login": "Ann", "type": "User"}}, "ann", False),
        ({"user": {"login": "Copilot", "type": "Bot"}}, "copilot", True),
        ({"user": {"login": "ghost"}}, None, False),
        ({"author": {"login": "app/renovate", "is_bot": True}}, "renovate[bot]", True),
        ({"author": {"login": "app/", "is_bot": True}}, None, False),
        ({"author": {"login": "robot", "is_bot": True}}, "robot", True),
        ({"author": "ann"}, "ann", False),
    ],
)
def test_authors(fields, name, is_bot):
    user = Record.model_validate(exported(1, "", **fields)).user
    assert (user.name, user.is_bot) == (name, is_bot)


@pytest.mark.parametrize("moment", ["2026-03-01T23:30:00Z", "2026-03-02T01:30:00+02:00", "2026-03-01"])
def test_days_are_in_utc(moment):
    assert Record.model_validate(exported(1, "", createdAt=moment)).day == date(2026, 3, 1)


@pytest.mark.parametrize("address", ["javascript:alert(1)//a/b/issues/1", "https://api.example.com/repos/a/b/issues/1"])
def test_only_an_issues_page_becomes_a_link(address):
    assert Record.model_validate(exported(1, "", url=address)).url is None
