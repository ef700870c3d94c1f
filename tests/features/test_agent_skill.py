"""The skill for coding agents, and the brief output that it tells them to read."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ladder.cli.main import cli
from ladder.features.init.config_text import TEMPLATES
from tests.support.repositories import git
from tests.support.server import say
from tests.support.suites import good, ladder

SKILL = (TEMPLATES / "ladder/SKILL.md").read_text(encoding="utf-8")


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in found if path.parts[0] != ".git")


@pytest.mark.parametrize(
    ("sign", "folders"),
    [("README.md", [".agents", ".claude"]), ("CLAUDE.md", [".claude"]), ("AGENTS.md", [".agents"])],
)
def test_it_is_written_where_the_projects_agents_look(tmp_path, sign, folders):
    git(tmp_path, "init")
    (tmp_path / sign).touch()
    (tmp_path / "evals").mkdir()
    assert ladder("init", tmp_path / "evals", "--agent-skill").code == 0
    paths = [f"{each}/skills/ladder/SKILL.md" for each in folders]
    assert files(tmp_path) == [*paths, sign]
    assert (tmp_path / paths[0]).read_text(encoding="utf-8") == SKILL
    assert "there already" in ladder("init", tmp_path, "--agent-skill").out

    (tmp_path / paths[0]).write_text("Mine.", encoding="utf-8")
    assert f"kept your {paths[0]}" in ladder("init", tmp_path, "--agent-skill").out
    assert (tmp_path / paths[0]).read_text(encoding="utf-8") == "Mine."


def test_every_command_that_it_names_parses():
    lines = [shlex.split(each) for each in re.findall(r"`ladder ([a-z][^`]*)`", SKILL)]
    assert len(lines) > 15
    for name, *args in lines:
        command = cli.get_command(None, name)
        if name == "reserve":
            command, args = command.get_command(None, args[0]), args[1:]
        flags = {flag for each in command.params for flag in each.opts}
        assert {each for each in args if each.startswith("--")} <= flags


def test_its_own_pairs_are_frozen_and_sound(tmp_path):
    top = Path(__file__).parents[2]
    root = shutil.copytree(top / "examples/agent-skill", tmp_path / "examples/agent-skill")
    shutil.copytree(TEMPLATES / "ladder", tmp_path / (TEMPLATES / "ladder").relative_to(top))
    assert ladder("--suite", root, "freeze", "--check").code == 0
    assert ladder("--suite", root, "dry-run", "--brief").json == {"scenarios_tried": 20}


def test_brief_output_is_the_worst_and_how_much_more(suite, server):
    suite.configure(levels={1: {"reps": 1}, 2: {"reps": 1}})
    suite.pair("held", folder="reserve")
    for number in range(25):
        suite.pair(f"hard-{number:02}", level=2)
    server.script = lambda request: say("Done.") if "hard" in request.prompt else good(request)

    done = suite.ladder("run", "--freeze", "--json", "--brief")

    assert done.code == 1 and len(done.out) < len(suite.ladder("status", "--json").out) / 5
    for brief in (done.json, suite.ladder("status", "--brief").json):
        assert brief["statuses"] == {"main": {"pass": ["consult 1"], "fail": ["consult 2"]}}
        assert (len(brief["scenarios"]), brief["more_scenarios"]) == (20, 5)
        assert {each["id"].partition("/")[2] for each in brief["scenarios"]} == {"positive"}
        assert "did not read" in brief["scenarios"][0]["why"]
        assert brief["next"].startswith("ladder show hard-")
    whole, brief = (suite.ladder("doctor", flag).json["findings"] for flag in ("--json", "--brief"))
    assert sorted(e["check"] for e in brief) == sorted(
        e["check"] for e in whole if e["status"] != "ok"
    )
    shown = suite.ladder("show", "queue/positive", "--brief").json
    assert '""' not in json.dumps(shown) and shown["trial"]["outcome"] == "pass"

    suite.write("wording/instructions.md", "Another.")
    server.script = good
    suite.run()
    compared = suite.ladder("compare", "previous", "current", "-l", 2, "--brief").json
    assert compared["conclusion"] == "better"
    assert [(e["level"], e["side"]) for e in compared["differences"]] == [(2, "positive")]
    assert suite.run("--against", "none", "--brief").json["conclusion"] == "no_change"
