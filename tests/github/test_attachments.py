import gzip
import socket
import threading
import time

import pytest

from envtriage.github import AttachmentUnavailable, Client, Options, TooCostly, triage_issue
from envtriage.github.attachments import MOST_BYTES, MOST_FILES, with_attachments
from tests.support.fake_github import TOKEN, FakeGitHub
from tests.support.issue_texts import DRIVER_LABELS, FAILURE_ALONE, OLD_DRIVER


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


def serve(github, path, *answer):
    github.route("GET", path, lambda request: answer, public=True, described=False)
    return github.url + path


def attach(github, name, data, headers=None):
    """As on GitHub, the link leads to a redirect."""
    stored = serve(github, f"/storage/{name}", 200, data, headers or {})
    return f"[{name}]({serve(github, f'/user-attachments/files/7/{name}', 302, None, {'Location': stored})})"


def triage(github, issue, **options):
    return triage_issue(Client(github.api_url, TOKEN), issue.repo.name, issue.number, None, Options(**options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_attached_report_is_read_without_credentials(github, tmp_path, monkeypatch, encoding):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    issue = github.repo().open(attach(github, "env.txt", OLD_DRIVER.encode(encoding)))
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS
    downloads = [request for request in github.requests if request.path.endswith("env.txt")]
    assert ["authorization" in request.headers for request in downloads] == [False, False]


def test_a_bystanders_file_is_not_fetched(github):
    issue = github.repo().open("It is slow.")
    issue.comment(attach(github, "env.txt", OLD_DRIVER.encode()), by="bystander")
    triage(github, issue)
    assert not any("env.txt" in request.path for request in github.requests)


def test_a_file_that_cannot_be_read_is_said_so_and_the_rest_goes_on(github):
    private = serve(github, "/acme/lib/files/1/private.log", 404, None)
    issue = github.repo().open(f"{private}\n{attach(github, 'env.txt', OLD_DRIVER.encode())}")
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS
    assert "`private.log` could not be read: it is private or gone" in issue.comments[0].body


def test_a_failed_download_changes_no_closed_issue(github):
    issue = github.repo().open(attach(github, "env.txt", OLD_DRIVER.encode()))
    triage(github, issue)
    issue.state = "closed"
    github.fail("GET", "/storage/", 503, times=99)
    assert triage(github, issue).writes == triage(github, issue).writes == ()


def test_a_failed_download_does_not_retract_a_diagnosis(github):
    issue = github.repo().open(FAILURE_ALONE + "\n" + attach(github, "env.txt", OLD_DRIVER.encode()))
    triage(github, issue)
    written = github.writes
    github.fail("GET", "/storage/", 503, times=99)
    with pytest.raises(AttachmentUnavailable):
        triage(github, issue, attempts=1)
    assert github.writes == written


@pytest.mark.parametrize("times", [1, 4], ids=["once", "for a whole attempt"])
def test_a_download_that_fails_for_a_while_is_tried_again(github, times):
    issue = github.repo().open(FAILURE_ALONE + "\n" + attach(github, "env.txt", OLD_DRIVER.encode()))
    github.fail("GET", "/storage/", 503, times=times)
    triage(github, issue, sleep=lambda seconds: None)
    assert issue.labels == DRIVER_LABELS
    assert "could not be read" not in issue.comments[0].body


@pytest.mark.parametrize(("name", "others"), [("output.txt", 6), ("env.txt", MOST_FILES + 5)])
def test_later_files_do_not_displace_the_report(github, name, others):
    issue = github.repo().open(FAILURE_ALONE)
    issue.comment(attach(github, name, OLD_DRIVER.encode()))
    issue.comment("\n".join(attach(github, f"rank{index}.log", b"step 1") for index in range(others)))
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS


def test_a_small_file_is_read_when_large_ones_have_used_the_room(github):
    logs = [attach(github, f"{index}.log", b"x" * (MOST_BYTES - 10)) for index in range(6)]
    attached = with_attachments([" ".join([attach(github, "a.txt", b"small"), *logs])], github.url)
    assert [file.text for file in attached.files][:1] == ["small"]
    assert "over 25 MiB in all" in attached.remarks[0]


def test_a_log_of_very_many_lines_keeps_its_ends_and_its_longer_lines(github):
    error, filler = "RuntimeError: No CUDA GPUs are available", "1\n" * 500_000
    (file,) = with_attachments(
        [attach(github, "a.log", f"first\n{filler}{error}\n{filler}last".encode())], github.url
    ).files
    assert [line for line in file.text.split("\n") if line != "1"] == ["first", error, "last"]
    assert file.text.count("\n") == 20_000


@pytest.mark.parametrize("failure", [TooCostly, MemoryError])
def test_a_file_that_is_too_costly_is_left_out_and_the_rest_is_judged(github, failure):
    def contain(work):
        if "x" * 9000 in str(work.args[0]):
            raise failure
        return work()

    files = [attach(github, "huge.log", b"x" * 90_000), attach(github, "env.txt", OLD_DRIVER.encode())]
    issue = github.repo().open("\n".join([FAILURE_ALONE, *files]))
    triage(github, issue, contain=contain)
    assert issue.labels == DRIVER_LABELS
    assert "`huge.log` could not be read: it takes too long to judge" in issue.comments[0].body


@pytest.mark.parametrize("name", ["a.png", "a.zip", "a.txt.exe", "a.log.gz", "a.txt/more"])
def test_only_text_files_are_fetched(github, name):
    attached = with_attachments([f"{github.url}/user-attachments/files/7/{name}"], github.url)
    assert (attached.remarks, github.requests) == ((), [])


def test_another_server_is_reached_by_no_link_and_no_redirect(github):
    with FakeGitHub() as other:
        there = serve(other, "/user-attachments/files/7/a.txt", 200, b"text")
        host = other.url.removeprefix("http:")
        for index, location in enumerate([there, f"{host}/a.txt", f"{github.url}@{host[2:]}/a.txt", "http://["]):
            hop = serve(github, f"/hop/{index}", 302, None, {"Location": location})
            link = serve(github, f"/user-attachments/files/{index}/a.txt", 302, None, {"Location": hop})
            (remark,) = with_attachments([f"{there} {link}"], github.url).remarks
            assert "leads away from GitHub" in remark
        assert other.requests == []


def test_a_loop_of_redirects_ends(github):
    link = serve(github, "/user-attachments/files/7/a.txt", 302, None, {"Location": "a.txt"})
    assert "too often" in with_attachments([link], github.url).remarks[0]


@pytest.mark.parametrize("packed", [False, True])
def test_size_is_capped_after_unpacking(github, packed):
    data = b"x" * (MOST_BYTES + 1)
    link = attach(github, "a.log", *((gzip.compress(data), {"Content-Encoding": "gzip"}) if packed else (data,)))
    attached = with_attachments([link], github.url)
    assert attached.texts == ("",)
    assert "over 5 MiB" in attached.remarks[0]


def test_of_too_many_files_the_opening_posts_and_the_newest_are_read(github):
    links = [attach(github, f"{index}.log", b"content") for index in range(MOST_FILES + 2)]
    attached = with_attachments(links, github.url)
    assert [text.endswith("content") for text in attached.texts] == [True, False, False] + [True] * (MOST_FILES - 1)
    assert len(attached.remarks) == 1


def test_an_endless_trickle_is_given_up():
    def trickle(server):
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while connection.send(b"x"):
                time.sleep(0.02)

    def until_closed(server):
        with pytest.raises(ConnectionError):
            trickle(server)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=until_closed, args=(server,), daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        assert with_attachments([f"{url}/user-attachments/files/7/a.log"], url, seconds=0.3).interrupted


def test_a_file_that_keeps_failing_does_not_hold_up_a_later_report_or_a_recheck(github):
    issue = github.repo().open(FAILURE_ALONE)
    triage(github, issue)
    issue.comment(attach(github, "env.txt", b""))
    github.fail("GET", "/storage/", 500, times=999)
    issue.comment("/recheck", by="maintainer")
    triage(github, issue, attempts=1)
    assert any("could not be read" in comment.body for comment in issue.comments)
    issue.comment(OLD_DRIVER)
    triage(github, issue, attempts=1)
    assert issue.labels == DRIVER_LABELS


def test_a_report_in_the_middle_of_a_very_long_log_is_read(github):
    steps = "".join(f"step {number}\n" for number in range(40_000))
    issue = github.repo().open(attach(github, "log.txt", f"{steps}{OLD_DRIVER}\n{steps}".encode()))
    assert triage(github, issue).verdict.diagnosis.has_report


def test_the_newest_file_is_not_displaced_by_the_opening_posts(github):
    logs = "\n".join(attach(github, f"rank{number}.log", b"step 1") for number in range(20))
    issue = github.repo().open(f"{FAILURE_ALONE}\n{logs}")
    issue.comment(attach(github, "output.txt", OLD_DRIVER.encode()))
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS
