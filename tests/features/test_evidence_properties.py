"""Whatever was edited and run: a clone agrees, merges commute, and what stands is still true."""

import os
import random
import shutil

import pytest

from tests.support.git import Repository
from tests.support.server import call, say
from tests.support.skills import SKILLS, skill_file, skills_suite
from tests.support.suites import ladder

EDITS = int(os.environ.get("LADDER_EDITS", "4"))
COMMANDS = (
    [],
    ["--changed"],
    ["--reps", 2],
    ["--until-decided"],
    ["--max-trials", 4],
    ["--scenario", "*/positive"],
    ["--until-clear", "--max-trials", 12],
)


def chaotic(request):
    """Deterministic, and swayed by every byte that it has been shown."""
    pick = random.Random(repr([request.system, request.prompt, request.results]))
    own, other = request.prompt.split()[2], pick.choice(SKILLS)
    moves = [
        call("use_skill", name=own),
        call("use_skill", name=own),
        call("use_skill", name=other),
        call("use_skill", name=other, file="notes.md"),
        call("use_skill", name=other) + call("use_skill", name=own, file="notes.md"),
        call("read_file", path=f".claude/skills/{other}/notes.md"),
        call("search", pattern="Note"),
    ]
    done = request.turn > 3 or pick.random() < 0.2 * request.turn
    return say(pick.choice(["Done.", "Left."])) if done else pick.choice(moves)


def edit(suite, pick):
    """Each file has few versions, so that some edits go back to an earlier wording."""
    skill, version = pick.choice(SKILLS), pick.randrange(3)
    folder = f"wording/skills/{skill}"
    edits = [
        (f"{folder}/SKILL.md", skill_file(skill) + f"Body {version}."),
        (f"{folder}/notes.md", f"Note {version}."),
        (f"{folder}/more-{version}.md", "Note."),
    ] * 3
    edits.append((f"{folder}/SKILL.md", skill_file(skill, f"Use for {skill} {version}.")))
    edits.append(("wording/instructions.md", f"Rule {version}."))
    suite.write(*pick.choice(edits))


def standings(root):
    levels = ladder("--suite", root, "status", "--json").json["levels"]
    return {
        level["behaviour"]: (
            level["status"],
            {e["id"]: (e["status"], e.get("score"), e.get("settled")) for e in level["scenarios"]},
        )
        for level in levels
    }


def in_a_clone(suite, folder):
    shutil.rmtree(folder, ignore_errors=True)
    return standings(shutil.copytree(suite.root, folder, ignore=shutil.ignore_patterns(".ladder")))


@pytest.fixture
def flaky(suite, server):
    pick = random.Random(0)
    server.script = lambda r: (
        call("use_skill", name=r.prompt.split()[2])
        if r.turn == 1 and pick.random() < 0.8
        else say("Done.")
    )
    skills_suite(suite, pairs=1).tier(concurrency=1)
    suite.run("--reps", 1)
    return suite


def test_a_clone_has_the_statuses_of_the_original(flaky, tmp_path):
    pick = random.Random(1)
    for command in pick.sample(COMMANDS, len(COMMANDS)):
        flaky.run(*command)
        edit(flaky, pick)
        assert in_a_clone(flaky, tmp_path / "clone") == standings(flaky.root)


def test_two_branches_merge_to_one_answer_in_either_order(flaky, tmp_path):
    pick = random.Random(2)
    flaky.run("--max-trials", 2)
    git = Repository(flaky.root)
    for branch in ("left", "right"):
        git("switch", "--create", branch, "main")
        for command in (["--resume"] * (branch == "left"), pick.choice(COMMANDS)):
            flaky.run(*command)
        git.commit()
        shutil.rmtree(flaky.root / ".ladder")
    answers = [standings(flaky.root)]
    for first, second in (("left", "right"), ("right", "left")):
        git("switch", "--detach", first)
        git("merge", "--no-edit", second)
        answers.append(standings(flaky.root))
    assert answers[0] != answers[1] == answers[2]
    head, *lines = flaky.read("ladder.history").splitlines(keepends=True)
    flaky.write("ladder.history", "".join([head, *pick.sample(lines, len(lines))]))
    assert standings(flaky.root) == answers[1]


@pytest.mark.parametrize(
    "behaviour",
    [{}, {"stop_when_decided": False}, {"require": [{"matches": "Done"}]}],
    ids=["stopped", "whole", "answer"],
)
def test_what_stands_after_an_edit_is_what_a_fresh_run_gives(suite, server, behaviour):
    pick, kept, fallen = random.Random(repr(behaviour)), 0, 0
    server.script = chaotic
    skills_suite(suite, pairs=3, **behaviour).configure(levels={1: {"reps": 1}})
    suite.run()
    for _ in range(EDITS):
        edit(suite, pick)
        before = suite.ladder("status", "--json").scenarios
        stands = {id: each["status"] for id, each in before.items() if each["status"] != "stale"}
        fresh = suite.run().scenarios
        assert stands == {id: fresh[id]["status"] for id in stands}
        kept, fallen = kept + len(stands), fallen + len(before) - len(stands)
    assert kept and fallen


def test_a_run_cut_short_leaves_stale_what_it_did_not_reach(suite):
    suite.run()
    suite.write("wording/instructions.md", "Other words.")
    suite.run("--max-trials", 1)
    assert suite.ladder("status", "--json").scenarios["queue/negative"]["status"] == "stale"


def test_a_pass_of_a_resumed_run_does_not_go_before_a_later_failure(suite, server):
    suite.tier(concurrency=1)
    suite.run("--scenario", "queue/negative", "--reps", 5)
    suite.run("--reps", 5, "--max-trials", 1)
    good, server.script = server.script, lambda request: say("Done.")
    suite.run("--scenario", "queue/positive", "--reps", 1)
    server.script = good
    suite.run("--resume")
    assert suite.ladder("status", "--json").scenarios["queue/positive"]["score"] == -2


def test_a_bad_line_after_those_already_read_is_named_by_its_own_number(suite):
    suite.run()
    lines = suite.read("ladder.history").splitlines(keepends=True)
    suite.write("ladder.history", "".join([*lines, lines[-1].replace('"pass"', '"fine"')]))
    assert f"ladder.history:{len(lines) + 1} cannot be read" in suite.ladder("status").text
