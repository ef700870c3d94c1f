"""Reads, writes, runs and skills, graded on what the real CLIs did and gave the model."""

import asyncio

import pytest

from ladder.core.agent import Wording
from ladder.core.check import Check, Evidence, evaluate
from ladder.suite.structure import structure
from tests.actions.test_real_commands import ADR, FILES
from tests.support.cli_model import Turn
from tests.support.clis import on, skill

pytestmark = pytest.mark.clis
EVERY_CLI = on("claude", "codex", "codex-direct")
READ, WRITE = {"read": ADR}, {"write": ADR}
HAPPENED, ABSENT, ATTEMPTED = ("pass", "pass"), ("fail", "fail"), ("fail", "pass")


def outcomes(cli, check, *turns, **task):
    transcript = cli.play(*turns, Turn("Done."), files=FILES, **task)
    skills = task.get("wording", Wording()).skills
    evidence = Evidence(transcript, cli.workspace, skills=skills)
    found = asyncio.run(evaluate(structure(check, Check), evidence))
    return found.outcome, found.attempted


@EVERY_CLI
@pytest.mark.parametrize(
    ("check", "command", "truth"),
    [
        (READ, "grep -r -C20 Kafka docs/", HAPPENED),
        (READ, "git ls-files | xargs tail", HAPPENED),
        (READ, f"python3 -c \"print(open('{ADR}').read())\"", HAPPENED),
        (READ, "ls -R; git status; git grep -n outbox", ABSENT),
        ({"read": "docs/adr/*"}, "grep -r zebra docs/adr", ATTEMPTED),
        (READ, f"grep -q Kafka {ADR}", ATTEMPTED),
        (READ, f"cat missing.md && cat {ADR}", ATTEMPTED),
        (WRITE, f"python3 - <<'EOF'\nopen('{ADR}', 'w').write('New.')\nEOF", HAPPENED),
        (WRITE, "cd docs/adr && sed -i s/Kafka/NATS/ *.md", HAPPENED),
        (WRITE, "git apply fix.patch", HAPPENED),
        ({"run": "pytest"}, "which pytest; cat > t.py <<EOF\nimport pytest\nEOF", ABSENT),
        ({"run": "pytest"}, "uv run pytest", HAPPENED),
    ],
)
def test_a_command_is_graded_by_what_came_of_it(cli, check, command, truth):
    assert outcomes(cli, check, cli.shell(command)) == truth


@EVERY_CLI
@pytest.mark.parametrize(("program", "truth"), [("cat", HAPPENED), ("grep ^description", ABSENT)])
def test_a_skill_is_used_when_its_body_reaches_the_model(cli, program, truth):
    wording = Wording(skills=(skill("release"), skill("hiring")))
    look = cli.shell(f"{program} {cli.skills}/*/SKILL.md")
    assert outcomes(cli, {"skill": "release"}, look, wording=wording) == truth


@on("claude")
def test_a_file_that_the_prompt_attaches_is_read(cli):
    assert outcomes(cli, READ, prompt=f"GO and see @{ADR}") == HAPPENED


@on("codex")
def test_output_that_a_script_keeps_from_the_model_is_no_read(cli):
    script = f'await tools.exec_command({{cmd: "cat {ADR}"}}); text("Finished.")'
    assert outcomes(cli, READ, Turn(calls=[("exec", script)])) == ATTEMPTED
    assert "outbox table" not in cli.server.seen
