"""`comment.py withdraw|publish`: keep one comment on the pull request. It never fails the job.

An error's text stays in the log and the summary, where GitHub masks secrets. In a comment it does
not.
"""

import hashlib
import itertools
import json
import os
import sys
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import step

_PAGE = 100


def _api(path: str, method: str = "GET", body: str | None = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/{path}",
        None if body is None else json.dumps({"body": body}).encode(),
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {step.given('TOKEN')}")
    with urlopen(request, timeout=30) as reply:
        return json.load(reply)


def _author() -> str:
    try:
        return str(_api("user")["login"])
    except HTTPError as error:
        # Only a person's token may ask whose it is.
        if error.code != 403:
            raise
        return step.given("COMMENT_AUTHOR")


def _marker() -> str:
    name = json.dumps([os.path.relpath(step.given("SUITE") or "."), step.given("COMMENT_KEY")])
    return f"<!-- ladder {hashlib.sha256(name.encode()).hexdigest()[:16]} -->"


def _own_comment(comments: str) -> int | None:
    """Anyone can write the marker, so the author must match too."""
    author, marker = _author(), _marker()
    for number in itertools.count(1):
        page = _api(f"{comments}?per_page={_PAGE}&page={number}")
        for each in page:
            if (each["user"] or {}).get("login") == author and each["body"].startswith(marker):
                return int(each["id"])
        if len(page) < _PAGE:
            break
    return None


def _write(pull: dict[str, Any], text: str, create: bool) -> None:
    name, head = os.environ["GITHUB_REPOSITORY"], pull["head"]["sha"]
    # A slow or repeated job must not put an older commit's verdict over the latest.
    if _api(f"repos/{name}/pulls/{pull['number']}")["head"]["sha"] != head:
        step.annotate("notice", "The pull request has a newer commit, so the comment is left.")
        return
    log = f"{os.environ['GITHUB_SERVER_URL']}/{name}/actions/runs/{os.environ['GITHUB_RUN_ID']}"
    body = f"{_marker()}\n\n{text.strip()}\n\nFor {head}. [Summary and log]({log})"
    comments = f"repos/{name}/issues/{pull['number']}/comments"
    if own := _own_comment(comments):
        _api(f"repos/{name}/issues/comments/{own}", "PATCH", body)
    elif create:
        _api(comments, "POST", body)


def comment(publish: bool) -> None:
    if not (pull := step.event().get("pull_request")):
        return
    # The old verdict goes before the run, since a job that is killed has no last step.
    text = "### ladder: no verdict yet\n\nA run has started."
    if report := step.given("MARKDOWN"):
        text = Path(report).read_text(encoding="utf-8")
    elif publish:
        text = "### ladder: no verdict\n\nThe run was refused, failed or was cancelled."
    try:
        _write(pull, text, create=publish)
    except (OSError, HTTPException, ValueError) as error:
        if publish:
            advice = "That needs `pull-requests: write`, which a fork's job never has."
            advice += " Any earlier comment is out of date."
            step.annotate("warning", f"The comment was not written ({error}). {advice}")


if __name__ == "__main__":
    comment(publish=sys.argv[1] == "publish")
