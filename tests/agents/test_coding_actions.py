"""Reads, writes, runs and skills, graded on what the real CLIs did and gave the model."""

import asyncio

import pytest
from attrs import evolve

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


def graded(cli, check, transcript, skills=()):
    evidence = Evidence(transcript, cli.workspace, skills=skills)
    found = asyncio.run(evaluate(structure(check, Check), evidence))
    return found.outcome, found.attempted


def outcomes(cli, check, *turns, **task):
    return graded(cli, check, cli.play(*turns, Turn("Done."), files=FILES, **task))


@EVERY_CLI
def test_a_read_a_run_and_a_skill_are_graded_by_what_came_of_the_command(cli):
    cases = [
        (READ, "grep -r -C20 Kafka docs/", HAPPENED),
        (READ, "git ls-files | xargs tail", HAPPENED),
        (READ, f"python3 -c \"print(open('{ADR}').read())\"", HAPPENED),
        (READ, "ls -R; git status; git grep -n outbox", ABSENT),
        ({"read": "docs/adr/*"}, "grep -r zebra docs/adr", ATTEMPTED),
        (READ, f"grep -q Kafka {ADR}", ATTEMPTED),
        (READ, f"cat missing.md && cat {ADR}", ATTEMPTED),
        ({"skill": "release"}, f"cat {cli.skills}/*/SKILL.md", HAPPENED),
        ({"skill": "release"}, f"grep ^description {cli.skills}/*/SKILL.md", ABSENT),
        ({"run": "pytest"}, "which pytest; cat > t.py <<EOF\nimport pytest\nEOF", ABSENT),
        ({"run": "pytest"}, "uv run pytest", HAPPENED),
    ]
    wording = Wording(skills=(skill("release"), skill("hiring")))
    turns = [cli.shell(command) for _, command, _ in cases]
    transcript = cli.play(*turns, Turn("Done."), files=FILES, wording=wording)

    for turn, (check, command, truth) in enumerate(cases, 1):
        steps = tuple(s for s in transcript.steps if s.turn == turn or s.kind != "call")
        assert any(step.actions for step in steps), command
        assert graded(cli, check, evolve(transcript, steps=steps), wording.skills) == truth, command


@EVERY_CLI
@pytest.mark.parametrize(
    "command",
    [
        f"python3 - <<'EOF'\nopen('{ADR}', 'w').write('New.')\nEOF",
        "cd docs/adr && sed -i s/Kafka/NATS/ *.md",
        "git apply fix.patch",
    ],
)
def test_a_write_is_seen_whatever_program_made_it(cli, command):
    assert outcomes(cli, WRITE, cli.shell(command)) == HAPPENED


@on("claude")
def test_a_file_that_the_prompt_attaches_is_read(cli):
    assert outcomes(cli, READ, prompt=f"GO and see @{ADR}") == HAPPENED


@on("codex")
def test_output_that_a_script_keeps_from_the_model_is_no_read(cli):
    script = f'await tools.exec_command({{cmd: "cat {ADR}"}}); text("Finished.")'
    assert outcomes(cli, READ, Turn(calls=[("exec", script)])) == ATTEMPTED
    assert "outbox table" not in cli.server.seen
