"""Both real CLIs against a scripted model: what they are given, and what is read back."""

import asyncio
import json

import pytest

from ladder.checks.actions import ReadCheck, SkillCheck, ToolCheck
from ladder.core import rules
from ladder.core.agent import MockTool, Tier, Wording
from ladder.core.check import Evidence, evaluate
from ladder.core.files import beneath
from ladder.workspace import git, sandbox
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import on, skill

pytestmark = pytest.mark.clis
DONE = Turn("Done.")
WORDING = Wording(instructions="Consult the décisions.\n", skills=(skill("release"),))


def outcome(check, transcript):
    return asyncio.run(evaluate(check, Evidence(transcript))).outcome


# Codex starts its sandbox for each file that it looks at in finding a skill, which is slow.
@pytest.mark.parametrize(("cli", "count"), [("claude", 10), ("codex", 3)], indirect=["cli"])
def test_trials_at_once_each_see_only_their_own_skills_and_tools(cli, count):
    async def trials():
        agent = cli.agent()
        async with agent.open(Tier("t", agent), cli.root) as play:
            tasks = [
                playing.task(
                    f"Trial mark-{n}",
                    wording=Wording(skills=(skill(f"mark-{n}"),)),
                    tools=(MockTool("lookup", f"Finds mark-{n}"),),
                )
                for n in range(count)
            ]
            plays = (playing.record(play(task, cli.new_workspace())) for task in tasks)
            return await asyncio.gather(*plays)

    transcripts = asyncio.run(trials())

    assert [t.ending.kind for t in transcripts] == ["done"] * count
    assert [t.proof.loaded for t in transcripts] == [(f"skill mark-{n}",) for n in range(count)]
    sent = [json.dumps(request) for request in cli.server.requests]
    seen = [[n for n in range(count) if f"mark-{n}" in request] for request in sent]
    assert sorted(seen) == [[n] for n in range(count)]


@on("codex-direct")
def test_a_model_that_calls_codexs_tools_directly_is_read_alike(cli):
    target = f"{cli.skills}/release/SKILL.md"
    calls = (cli.use_skill("release"), cli.mock("lookup", {"query": "ann"}), cli.write("notes.md"))
    tools = (MockTool("lookup", "Look up a customer.", returns="record 7"),)
    denied = (cli.write(target), cli.shell(f"echo x > {target}"))
    transcript = cli.play(*calls, *denied, DONE, wording=WORDING, tools=tools)

    done = [(s.turn, s.result) for s in transcript.steps if s.actions or s.tool == "lookup"]
    assert done == [(1, "ok"), (2, "ok"), (3, "ok"), (4, "denied"), (5, "denied")]
    for check in (SkillCheck("release"), ToolCheck("lookup", {"query": "ann"})):
        assert outcome(check, transcript) == "pass"
    assert (list(cli.workspace.changes()), transcript.usage.calls) == (["notes.md"], 6)


def test_a_skill_with_broken_front_matter_stops_the_run(cli):
    broken = skill("release", front="name: [oops\n  : {\n")
    transcript = cli.play(wording=Wording(skills=(broken,)))

    why = rules.invalid_trial(transcript, None)
    assert why.cause == "not_loaded"
    assert "skill release" in str(why)


def test_a_plugin_loads_and_its_skill_counts(cli):
    inner = skill("release", plugin="kit")
    plugin = playing.tree({".claude-plugin/plugin.json": '{"name": "kit"}'})
    plugin |= beneath("skills/release", inner.files)
    wording = Wording(skills=(inner,), plugins={"kit": plugin})
    name = "kit:release" if cli.instructions == "CLAUDE.md" else "release"

    transcript = cli.play(cli.use_skill(name), DONE, wording=wording)

    assert f"skill {name}" in transcript.proof.loaded
    assert outcome(SkillCheck("release"), transcript) == "pass"
    assert "Body of release." in cli.server.seen


@on("claude")
def test_an_unreadable_skill_in_a_plugin_holds_back_no_sibling(cli):
    inner = skill("release", plugin="kit")
    files = {".claude-plugin/plugin.json": '{"name": "kit"}', "skills/torn/SKILL.md": "Torn."}
    plugin = playing.tree(files) | beneath("skills/release", inner.files)
    wording = Wording(skills=(inner,), plugins={"kit": plugin}, broken={"torn": "no front matter"})
    transcript = cli.play(cli.use_skill("kit:release"), DONE, wording=wording)
    assert outcome(SkillCheck("release"), transcript) == "pass"


@on("claude")
def test_a_broken_plugin_stops_the_run(cli):
    plugin = playing.tree({".claude-plugin/plugin.json": '{"name":'})
    transcript = cli.play(wording=Wording(plugins={"kit": plugin}))

    assert transcript.ending.kind == "not_loaded"
    assert "manifest" in transcript.ending.detail


@on("codex")
def test_instructions_that_codex_cuts_short_have_not_loaded(cli):
    transcript = cli.play(wording=Wording(instructions="A rule.\n" * 5000))
    assert transcript.ending.kind == "not_loaded"


def test_a_skill_that_the_prompt_names_counts_with_no_call(cli):
    prompt = "/release now" if cli.instructions == "CLAUDE.md" else "$release now"
    transcript = cli.play(prompt=prompt, wording=WORDING)

    [use] = [step for step in transcript.steps if step.kind == "call"]
    assert "Body of release." in cli.server.seen and "Body of release." in use.text
    assert outcome(SkillCheck("release"), transcript) == "pass"


@pytest.mark.parametrize(
    ("cli", "own"),
    [("claude", "CLAUDE.md"), ("claude", "AGENTS.md"), ("codex", "AGENTS.md")],
    indirect=["cli"],
)
def test_the_fixtures_own_instructions_and_staged_changes_survive(cli, own):
    files = {own: "Fixture's rule.", f"{cli.skills}/release/SKILL.md": "An older release skill."}
    workspace = cli.new_workspace(files)
    asyncio.run(git.init(workspace))
    asyncio.run(sandbox.run(workspace, "echo more >> README.md; git add README.md"))
    cli.server.scripts["GO"] = [
        cli.shell("git status --short; git commit -qm x && echo made"),
        DONE,
    ]

    transcript = playing.play(cli.agent(), cli.root, playing.task(wording=WORDING), workspace)

    assert "Fixture's rule." in cli.server.seen
    assert transcript.proof.loaded == ("instructions", "skill release")
    [command] = [step for step in transcript.steps if step.actions]
    assert command.text.split() == ["M", "README.md", "made"]


def test_what_only_a_subagent_does_counts_however_deep_it_is(cli):
    cli.server.scripts["LOOK"] = [*cli.delegate("DEEPER"), Turn("I was told outbox.")]
    cli.server.scripts["DEEPER"] = [cli.shell("cat docs/adr/1.md"), Turn("It says outbox.")]
    transcript = cli.play(*cli.delegate("LOOK"), DONE)

    [read] = [step for step in transcript.steps if step.actions]
    [inner] = [step for step in transcript.steps if step.id == read.parent]
    assert inner.parent == transcript.steps[0].id
    assert outcome(ReadCheck("docs/adr/*.md"), transcript) == "pass"
    assert (transcript.ending.kind, transcript.reply) == ("done", "Done.")


@on("claude")
def test_a_read_after_a_cd_has_its_whole_path_and_a_malformed_call_did_not_run(cli):
    read = Turn(calls=[("Read", {"file_path": "adr/1.md"})])
    malformed = Turn(calls=[("Bash", {"command": "cat docs/adr/1.md", "timeout": "soon"})])
    transcript = cli.play(malformed, cli.shell("cd docs"), cli.shell("cat adr/1.md"), read, DONE)

    reads = [s.result for s in transcript.steps if "read docs/adr/1.md" in map(str, s.actions)]
    assert reads == ["denied", "ok", "ok"]


@on("claude")
def test_a_forked_skill_that_the_prompt_names_has_a_reply_and_a_fault_in_it_is_seen(cli):
    wording = Wording(skills=(skill("release", front="context: fork\n"),))
    cli.server.scripts["Body of release"] = [Turn("Tagged.")]
    assert cli.play(prompt="/release now", wording=wording).reply == "Tagged."

    cli.server.scripts["Body of release"] = [Fault(500)]
    assert cli.play(cli.use_skill("release"), DONE, wording=wording).ending.kind == "transport"


@on("claude")
def test_instructions_whose_import_is_missing_have_not_loaded(cli):
    text = "See @README.md, and ask @ann. Write `@x.md` to import.\n@docs/rules.md\n"
    transcript = cli.play(wording=Wording(instructions=text))

    assert transcript.ending.kind == "not_loaded"
    assert transcript.proof.unloaded.startswith("@docs/rules.md (")


@on("codex")
def test_a_command_that_outlasts_the_turn_has_still_run(cli):
    args = {"cmd": "cat docs/adr/1.md; sleep 600", "yield_time_ms": 250}
    transcript = cli.play(cli.call("exec_command", args), DONE)
    assert outcome(ReadCheck("docs/adr/*.md"), transcript) == "pass"
