"""Cuts the operations that envtriage calls out of GitHub's OpenAPI description, into github.json.

npm install --ignore-scripts @octokit/openapi@24.0.0
python tests/support/openapi/extract.py node_modules/@octokit/openapi
"""

import json
import shutil
import sys
from pathlib import Path

REPO = "/repos/{owner}/{repo}"
OPERATIONS = {
    "/user": "get",
    "/app": "get",
    "/app/installations": "get",
    "/app/installations/{installation_id}/access_tokens": "post",
    "/app/hook/deliveries": "get",
    "/app/hook/deliveries/{delivery_id}/attempts": "post",
    "/app-manifests/{code}/conversions": "post",
    REPO: "get",
    REPO + "/collaborators/{username}/permission": "get",
    REPO + "/contents/{path}": "get",
    REPO + "/git/trees/{tree_sha}": "get",
    REPO + "/labels": "post",
    REPO + "/labels/{name}": "get",
    REPO + "/releases": "get",
    REPO + "/issues": "get",
    REPO + "/issues/comments": "get",
    REPO + "/issues/events": "get",
    REPO + "/issues/comments/{comment_id}": "patch delete",
    REPO + "/issues/comments/{comment_id}/reactions": "get post",
    REPO + "/issues/{issue_number}": "get",
    REPO + "/issues/{issue_number}/comments": "get post",
    REPO + "/issues/{issue_number}/events": "get",
    REPO + "/issues/{issue_number}/reactions": "get post",
    REPO + "/issues/{issue_number}/labels": "post",
    REPO + "/issues/{issue_number}/labels/{name}": "delete",
}
PROSE = {"description", "summary", "title", "example", "examples", "externalDocs", "tags"}


def trimmed(node, references, names_fields=False):
    if isinstance(node, list):
        return [trimmed(item, references) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {
        key: trimmed(value, references, key in ("properties", "headers") and not names_fields)
        for key, value in node.items()
        if names_fields or not (key in PROSE or key.startswith("x-"))
    }
    if "$ref" in kept:
        references.append(kept["$ref"])
    # GitHub means `nullable` to allow null beside `enum` and `allOf` too. To a validator it does not.
    if kept.get("nullable") is True and "allOf" in kept:
        return {"nullable": True, "anyOf": [{"nullable": True, "enum": [None]}, {"allOf": kept["allOf"]}]}
    if kept.get("nullable") is True and None not in kept.get("enum", [None]):
        kept["enum"].append(None)
    return kept


def main(package):
    whole = json.loads((package / "generated/api.github.com.json").read_text(encoding="utf-8"))
    references, components = [], {}
    paths = {
        path: {method: trimmed(whole["paths"][path][method], references) for method in methods.split()}
        for path, methods in OPERATIONS.items()
    }
    while references:
        _, _, kind, name = references.pop().split("/")
        if name not in components.setdefault(kind, {}):
            components[kind][name] = trimmed(whole["components"][kind][name], references)
    subset = {"openapi": whole["openapi"], "info": whole["info"], "paths": paths, "components": components}
    here = Path(__file__).parent
    (here / "github.json").write_text(json.dumps(subset, separators=(",", ":"), sort_keys=True) + "\n")
    shutil.copyfile(package / "LICENSE", here / "LICENSE")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
