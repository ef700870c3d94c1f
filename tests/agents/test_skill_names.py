"""A skill counts under each name by which Claude Code loads it, and under no other's."""

from ladder.core.files import beneath
from ladder.suite.wording import from_files
from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import on
from tests.support.skills import skill_file


@on("claude")
def test_a_call_counts_for_the_skill_that_it_loads(cli):
    plugin = {
        ".claude-plugin/plugin.json": '{"name": "shop"}',
        "skills/bill-dir/SKILL.md": skill_file("billing"),
        "skills/v1.2/SKILL.md": skill_file("v1.2"),
        "skills/simplify/SKILL.md": skill_file("simplify"),
    }
    loose = {"My Skill/SKILL.md": skill_file("My Skill"), "plan-it/SKILL.md": skill_file("ck:plan")}
    files = beneath("plugins/kit", playing.tree(plugin)) | beneath("skills", playing.tree(loose))
    loads = {
        "shop:bill-dir": "shop:billing",
        "billing": "shop:billing",
        "shop:v1-2": "shop:v1.2",
        "shop:simplify": "shop:simplify",
        "simplify": "simplify (not the one under test)",
        "My Skill": "My Skill",
        "ck:plan": "plan-it",
    }
    calls = Turn(calls=[("Skill", {"skill": name}) for name in loads])

    transcript = cli.play(calls, Turn("Done."), wording=from_files(files, []))

    assert transcript.ending.kind == "done"
    used = [step for step in transcript.steps if step.tool == "Skill" and step.result == "ok"]
    assert {step.args["skill"]: step.actions[0].target for step in used} == loads
