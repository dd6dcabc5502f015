import json
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs

import pytest
import requests

from tests.support.browser import open_page
from tests.support.fake_app import APP_ID, private_key
from tests.support.fake_github import FakeGitHub
from tests.support.github_spec import filled


@pytest.fixture
def github():
    def create(request):
        github.manifest = json.loads(parse_qs(request.body.decode())["manifest"][0])
        return 302, None, {"Location": f"{github.manifest['redirect_url']}?code=c0de&state={request.query['state']}"}

    def convert(request):
        given = {"pem": private_key(), "webhook_secret": "it's $ecret", "client_id": "id", "client_secret": "unused"}
        return 201, filled("integration", id=APP_ID, html_url=f"{github.url}/apps/envtriage-acme") | given

    with FakeGitHub() as github:
        github.route("POST", "/organizations/acme/settings/apps/new", create, public=True, described=False)
        github.route("POST", "/app-manifests/c0de/conversions", convert, public=True)
        yield github


@contextmanager
def register(github, folder, public_url="https://triage.example/"):
    command = [
        sys.executable,
        "-m",
        "envtriage",
        "register",
        public_url,
        "--org",
        "acme",
        "--github-api-url",
        github.api_url,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"BROWSER": "true"}, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def printed_address(process):
    return next(line.strip() for line in process.stdout if "http://127.0.0.1" in line)


def test_one_command_and_a_browser_make_the_app(github, tmp_path):
    with register(github, tmp_path) as process, open_page() as page:
        page.goto(printed_address(process))
        page.get_by_text("Go back to the terminal").wait_for()
        said = process.stdout.read()
        assert process.wait() == 0
    assert github.manifest["hook_attributes"] == {"url": "https://triage.example/webhook"}
    assert github.manifest["default_permissions"] == {"issues": "write", "contents": "read", "metadata": "read"}
    assert github.manifest["default_events"] == ["issues", "issue_comment"]
    assert f"{github.url}/apps/envtriage-acme/installations/new" in said
    assert "$ecret" not in said
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "credentials").glob("[!.]*")} == {0o600}
    show = "from envtriage.app.settings import read_settings as r; print(r().app_id, r().webhook_secret.get_secret_value())"
    [start] = [line for line in said.splitlines() if line.endswith("envtriage serve")]
    script = start.replace("envtriage serve", '"$0" -c "$1"')
    assert subprocess.check_output(["sh", "-c", script, sys.executable, show], text=True) == f"{APP_ID} it's $ecret\n"


def test_a_code_with_another_state_is_not_used(github, tmp_path):
    with register(github, tmp_path) as process:
        root, _, state = printed_address(process).partition("?")
        assert requests.get(f"{root}created?code=planted&state=guess", timeout=30).status_code == 403
        assert requests.get(root, timeout=30).status_code == 403
        github.fail("POST", "/conversions", 404)
        requests.get(f"{root}created?code=c0de&{state}", timeout=30)
        said = process.stdout.read()
        assert process.wait() == 1
    assert github.writes == ["POST /app-manifests/c0de/conversions"]
    assert "404" in said
    assert "c0de" not in said


def test_earlier_credentials_are_not_overwritten(github, tmp_path):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/private-key.pem").write_text("the only copy")
    with register(github, tmp_path) as process:
        assert "is not empty" in process.stdout.read()
        assert process.wait() == 2
