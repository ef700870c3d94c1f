"""What a user said in a production log stays out of git until `accept` has shown it."""

import os
import subprocess

import pytest

import ladder
from tests.support.evals import said, saved, user

FIRST = "Rosalind Okafor wants a new architecture"
LATER = "She lives at 14 Elm Street and logs in with tulip-meadow"


@pytest.fixture
def draft(suite, tmp_path):
    rule = {"applies_when": {"matches": "architecture", "of": "prompt"}, "check": {"read": "*.md"}}
    suite.write("scenarios/criteria/due.yaml", rule)
    saved(tmp_path / "log.json", [user(FIRST), said("Where?"), user(LATER), said("Done.")])
    [miss] = suite.ladder("audit", tmp_path / "log.json", "--json").json["misses"]
    return miss["draft"]


def staged(suite):
    """The names and the text of all that `git add` takes."""
    script = "git init -q && git add --all && git diff --cached"
    env = {"PATH": os.defpath, "HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(script, shell=True, cwd=suite.root, env=env).decode().lower()


def test_git_takes_no_word_of_a_draft_that_waits_or_was_declined(suite, draft):
    suite.pair("production-outage", folder="inbox")
    assert suite.ladder("accept", input="n\nn\n").code == 0

    assert FIRST in suite.read(draft)
    assert "inbox/level-1/production-outage.yaml" in staged(suite)
    assert not [word for word in ("rosalind", "elm street", "tulip") if word in staged(suite)]


@pytest.mark.parametrize("how", ["asked", "all", "named"])
def test_accept_shows_every_message_however_it_is_called(suite, draft, how):
    done = suite.ladder(
        "accept", *{"asked": [], "all": ["--all"], "named": [draft]}[how], input="y"
    )

    assert FIRST in done.err and LATER in done.err
    assert "tulip" in staged(suite)
    assert not list(suite.root.rglob("*rosalind*"))


def test_a_program_must_review_a_draft_from_a_log(suite, draft):
    with pytest.raises(ladder.Refused, match="review"):
        ladder.accept(suite.root)
    assert not ladder.accept(suite.root, draft, review=lambda pair: False).moved
    assert len(ladder.accept(suite.root, review=lambda pair: True).moved) == 1
