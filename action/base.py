"""Refuse a pull request that must not be run, and find and fetch the commit to compare with."""

import base64
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import step


def _refuse_outsiders(event: dict[str, Any]) -> None:
    """These fail. A job that is skipped would count as a pass."""
    if pull := event.get("pull_request"):
        source = pull["head"]["repo"]
    else:
        source = event.get("workflow_run", event).get("head_repository", event["repository"])
    # A fork that was deleted has no repository.
    if not source or source["full_name"] != event["repository"]["full_name"]:
        trigger = os.environ["GITHUB_EVENT_NAME"]
        why = f"{trigger} could give your secrets to its code"
        if trigger == "pull_request":
            why = "GitHub gives it no secrets"
        raise step.Stop(
            f"Nothing was tested: this change comes from a fork, and {why}. "
            "Read it, then push it to a branch of this repository.",
            step.REFUSED,
        )
    if os.environ["GITHUB_ACTOR"] == "dependabot[bot]":
        raise step.Stop(
            "Nothing was tested: GitHub gives Dependabot none of the Actions secrets. "
            "Read the change, then push a commit to its branch.",
            step.REFUSED,
        )


def _git(*args: str, **env: str) -> str:
    done = subprocess.run(
        ["git", *args],
        cwd=step.given("SUITE") or ".",
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise step.Stop(f"git {args[0]} failed: {done.stderr.strip() or 'it found nothing'}")
    return done.stdout.strip()


def _commit(name: str) -> str:
    return _git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")


def _fetch(depth: str, name: str, *more: str) -> str:
    """The commit that `name` has on the remote. The token is in no file and no command line."""
    login = base64.b64encode(f"x-access-token:{step.given('TOKEN')}".encode()).decode()
    header = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
    # An empty value drops a header that the checkout kept. GitHub refuses two.
    settings = {
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": header,
        "GIT_CONFIG_VALUE_0": "",
        "GIT_CONFIG_KEY_1": header,
        "GIT_CONFIG_VALUE_1": f"Authorization: Basic {login}",
    }
    shallow = _git("rev-parse", "--is-shallow-repository") == "true"
    flags = ["--no-tags", "--no-recurse-submodules", *[depth] * shallow, "--end-of-options"]
    try:
        env = settings if step.given("TOKEN") else {}
        _git("fetch", *flags, "origin", name, *more, GIT_TERMINAL_PROMPT="0", **env)
    except step.Stop as why:
        raise step.Stop(
            f"The base, {name}, is not in this checkout and could not be fetched. Check its name "
            f"and that the job has `contents: read`, or check out with `fetch-depth: 0`.\n{why}"
        ) from None
    return _commit("FETCH_HEAD")


def _obtain(name: str) -> str:
    for known in (name, f"origin/{name}"):
        with suppress(step.Stop):
            return _commit(known)
    return _fetch("--depth=1", name.removeprefix("origin/"))


def _base_of(pull: dict[str, Any]) -> str:
    """The checkout without the pull request. The event's `base.sha` may be older or newer."""
    head = pull["head"]["sha"]
    if _commit("HEAD") == head:
        tip = _fetch("--unshallow", f"refs/heads/{pull['base']['ref']}", head)
        return _git("merge-base", tip, head)
    return _obtain(_parents()[0])


def _parents() -> list[str]:
    """In a shallow clone, only the commit's own text still names them."""
    header = _git("cat-file", "commit", "HEAD").partition("\n\n")[0].split("\n")
    return [line.split()[1] for line in header if line.startswith("parent ")]


def _check_checkout(head: str) -> None:
    if _commit("HEAD") != head and _parents()[1:] != [head]:
        raise step.Stop(
            "The checkout is neither this pull request's head nor its merge commit, so it would "
            f"test something else. Check out {head}."
        )


def find() -> int:
    event = step.event()
    _refuse_outsiders(event)
    if not Path(step.given("SUITE")).is_dir():
        raise step.Stop(f"There is no folder {step.given('SUITE')}. Check the `suite` input.")
    if pull := event.get("pull_request"):
        _check_checkout(pull["head"]["sha"])
    if named := step.given("BASE") or event.get("merge_group", {}).get("base_sha"):
        commit = _obtain(named)
    elif pull:
        commit = _base_of(pull)
    else:
        raise step.Stop("This event has no pull request. Name a revision in the `base` input.")
    if pull and commit == _commit("HEAD"):
        raise step.Stop("The checkout is the base itself, so the pull request would not be tested.")
    step.output("commit", commit)
    return 0


if __name__ == "__main__":
    step.main(find)
