"""The REST operations of the loopback GitHub. A handler returns a status, a body and optionally headers."""

import base64
from pathlib import PurePosixPath
from urllib.parse import urlencode

from tests.support.github_spec import filled
from tests.support.github_state import next_id

REPO = "/repos/<owner>/<repo>"
ISSUE = REPO + "/issues/<int:issue>"
COMMENT = REPO + "/issues/comments/<int:comment>"
_PERMISSIONS = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}
_REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket")


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.answer = (status, {"message": message, **more}, headers or {})


def paged(request, items, to_json):
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    headers = {}
    if page * size < len(items):
        headers["Link"] = f'<{request.url_by_id}?{urlencode({**request.query, "page": page + 1})}>; rel="next"'
    return 200, [to_json(item) for item in items[(page - 1) * size : page * size]], headers


def user_json(login):
    return login and filled("simple-user", login=login, type="Bot" if login.endswith("[bot]") else "User")


def label_json(label):
    return filled("label", **label)


def issue_json(api_url, issue):
    links = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"))
    return filled(
        "issue",
        **{name: getattr(issue, name) for name in ("number", "title", "body", "state", "locked", "created_at")},
        **({"pull_request": links} if issue.pull_request else {}),
        **({"type": filled("issue-type", name=issue.type)} if issue.type else {}),
        author_association=issue.author_association,
        user=user_json(issue.user),
        labels=[label_json(issue.repo.labels[name.lower()]) for name in issue.labels],
        comments=len(issue.comments),
        reactions=_rollup(issue.reactions),
        repository_url=f"{api_url}/repos/{issue.repo.name}",
    )


def _rollup(reactions):
    counts = {content: sum(content == given for _, given in reactions) for content in _REACTIONS}
    return filled("reaction-rollup", total_count=len(reactions), **counts)


def comment_json(comment):
    return filled(
        "issue-comment",
        **({} if comment.body is None else {"body": comment.body}),
        id=comment.id,
        user=user_json(comment.user),
        author_association=comment.author_association,
        created_at=comment.created_at,
        updated_at=comment.edited_at or comment.created_at,
        **({"reactions": _rollup(comment.reactions)} if comment.lists_reactions else {}),
    )


def _event_json(event):
    kind, name, actor, at = event
    label = {"label": {"name": name, "color": "ededed"}} if name else {"rename": {"from": "a", "to": "b"}}
    return filled(f"{kind}-issue-event", event=kind, actor=user_json(actor), created_at=at, **label)


def _reaction_json(reaction):
    return filled("reaction", user=user_json(reaction[0]), content=reaction[1])


def get_user(request):
    if request.login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return 200, filled("private-user", login=request.login, user_view_type="private")


def get_repo(request, repo):
    return 200, filled("full-repository", id=repo.id, full_name=repo.name, archived=repo.archived, private=repo.private)


def get_permission(request, repo, login):
    role = repo.roles.get(login, "read")
    # A custom role's name ends in that of the role that it builds on.
    base = role.rpartition(" ")[2]
    rank = list(_PERMISSIONS).index(base)
    granted = {name: rank <= index for index, name in enumerate(("admin", "maintain", "push", "triage", "pull"))}
    user = {**user_json(login), "role_name": role, "permissions": granted}
    return 200, {"permission": _PERMISSIONS[base], "role_name": role, "user": user}


def _files_at(request, repo, ref):
    if not request.identity.reads_contents:
        raise Refusal(403, "Resource not accessible by integration")
    if ref != "HEAD" and ref not in repo.tags:
        raise Refusal(404, "Not Found")
    files = repo.tags.get(ref, repo.files)
    return {path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()}


def get_file(request, repo, path):
    files = _files_at(request, repo, request.query.get("ref", "HEAD"))
    if path not in files:
        raise Refusal(404, "Not Found")
    return 200, filled("content-file", path=path, encoding="base64", content=base64.encodebytes(files[path]).decode())


def get_tree(request, repo, ref):
    if not (files := _files_at(request, repo, ref)):
        raise Refusal(409, "Git Repository is empty.")
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents} - {"."}
    entries = {folder: {"mode": "040000", "type": "tree"} for folder in folders}
    entries |= {path: {"mode": "100644", "type": "blob", "size": len(data)} for path, data in files.items()}
    listed = [{"path": path, "sha": "0" * 40, **entries[path]} for path in sorted(entries)]
    if "recursive" not in request.query:
        return 200, filled("git-tree", tree=[one for one in listed if "/" not in one["path"]])
    return 200, filled("git-tree", tree=listed[: repo.longest_listing], truncated=len(listed) > repo.longest_listing)


def list_releases(request, repo):
    return paged(request, repo.releases, lambda release: filled("release", **release))


def get_label(request, repo, name):
    if name.lower() not in repo.labels:
        raise Refusal(404, "Not Found")
    return 200, label_json(repo.labels[name.lower()])


def create_label(request, repo):
    label = {"color": "ededed", "description": None, **request.json}
    if len(label["name"]) > 50 or len(label["description"] or "") > 100:
        raise Refusal(422, "Validation Failed", errors=[{"code": "invalid"}])
    if any(len(character.encode()) == 4 for character in label["description"] or ""):
        raise Refusal(422, "Validation Failed", errors=[{"code": "custom", "field": "description"}])
    if label["name"].lower() in repo.labels:
        raise Refusal(422, "Validation Failed", errors=[{"code": "already_exists"}])
    repo.labels[label["name"].lower()] = label
    return 201, label_json(label)


def get_issue(request, issue):
    return 200, issue_json(request.api_url, issue)


def list_comments(request, issue):
    return paged(request, issue.comments, comment_json)


def create_comment(request, issue):
    if issue.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    if len(request.json["body"].encode()) > 262_144:
        raise Refusal(422, "Validation Failed", errors=[{"code": "unprocessable"}])
    return 201, comment_json(issue.comment(request.json["body"], by=request.login))


def edit_comment(request, issue, comment):
    comment.edit(request.json["body"])
    return 200, comment_json(comment)


def delete_comment(request, issue, comment):
    issue.comments.remove(comment)
    return 204, None


def list_reactions(request, issue, comment=None):
    chosen = [one for one in (comment or issue).reactions if request.query.get("content") in (None, one[1])]
    return paged(request, chosen, _reaction_json)


def create_reaction(request, issue, comment=None):
    reaction = (request.login, request.json["content"])
    if new := reaction not in (comment or issue).reactions:
        (comment or issue).reactions.append(reaction)
    return 201 if new else 200, {**_reaction_json(reaction), "id": next_id()}


def list_events(request, issue):
    return paged(request, issue.events, _event_json)


def add_labels(request, issue):
    if any(issue.repo.labels.get(name.lower(), {}).get("archived_at") for name in request.json["labels"]):
        raise Refusal(422, "Validation Failed", errors=[{"code": "invalid"}])
    for name in request.json["labels"]:
        issue.label(name, by=request.login)
    return 200, issue_json(request.api_url, issue)["labels"]


def remove_label(request, issue, name):
    if name.lower() not in map(str.lower, issue.labels):
        raise Refusal(404, "Label does not exist")
    issue.unlabel(name, by=request.login)
    return 200, issue_json(request.api_url, issue)["labels"]


ROUTES = (
    ("GET", "/user", get_user),
    ("GET", REPO, get_repo),
    ("GET", REPO + "/collaborators/<login>/permission", get_permission),
    ("GET", REPO + "/contents/<path:path>", get_file),
    ("GET", REPO + "/git/trees/<path:ref>", get_tree),
    ("GET", REPO + "/labels/<path:name>", get_label),
    ("GET", REPO + "/releases", list_releases),
    ("POST", REPO + "/labels", create_label),
    ("GET", ISSUE, get_issue),
    ("GET", ISSUE + "/comments", list_comments),
    ("POST", ISSUE + "/comments", create_comment),
    ("GET", ISSUE + "/events", list_events),
    ("POST", ISSUE + "/labels", add_labels),
    ("DELETE", ISSUE + "/labels/<path:name>", remove_label),
    ("GET", ISSUE + "/reactions", list_reactions),
    ("POST", ISSUE + "/reactions", create_reaction),
    ("PATCH", COMMENT, edit_comment),
    ("DELETE", COMMENT, delete_comment),
    ("GET", COMMENT + "/reactions", list_reactions),
    ("POST", COMMENT + "/reactions", create_reaction),
)
