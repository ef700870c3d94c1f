"""No trial is spent on a skill that the model could not use, and API tiers list what CLIs do."""

import pytest

import ladder
from ladder.agents import tools
from ladder.core.suite import LevelId
from ladder.features.dry_run.skills import _BUILT_IN
from ladder.suite.fingerprint import fingerprints
from tests.support.cli_model import Turn
from tests.support.clis import on
from tests.support.suites import SuiteOnDisk

MANUAL = "disable-model-invocation: true\n"
USES = {"skill": "deploy"}


def write_skill(suite, name="deploy", front=""):
    text = f"---\nname: {name}\ndescription: All about {name}.\n{front}---\nThe steps."
    suite.write(f"wording/skills/{name}/SKILL.md", text)


def contradictions(suite):
    return "\n".join(suite.ladder("dry-run", "--json").json["contradictions"])


@pytest.mark.parametrize("positive", [{}, {"compliant": [USES]}])
@pytest.mark.parametrize(
    "behaviour",
    [
        {"trigger": USES},
        {"trigger": {"all": [USES, {"read": "main.py"}]}},
        {"trigger": {"before": [USES, {"write": "main.py"}]}},
        {"require": [USES]},
    ],
)
@pytest.mark.parametrize(
    ("name", "said"), [("other", "no such skill as deploy"), ("deploy", "disable-model-invocation")]
)
def test_a_skill_out_of_the_models_reach_is_refused(suite, server, positive, behaviour, name, said):
    write_skill(suite, name, MANUAL)
    suite.configure(behaviour=behaviour)
    suite.pair("queue", positive=positive)
    assert said in contradictions(suite)
    assert (suite.run().code, server.requests) == (4, [])


@pytest.mark.clis
@pytest.mark.parametrize("name", ["other", "deploy"])
def test_no_request_reaches_a_clis_model_unless_it_lists_the_skill(cli, name):
    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, **cli.settings()})
    write_skill(suite, name, MANUAL)
    suite.configure(behaviour={"trigger": USES}, levels={1: {"reps": 1}})
    if (cli.kind, name) == ("codex", "deploy"):
        cli.server.scripts["architecture of"] = [cli.use_skill(name), Turn("Done.")]
        assert suite.run().status == "pass"
    else:
        assert (suite.run().code, cli.server.requests) == (4, [])


@pytest.mark.clis
@on("codex")
def test_codexs_own_policy_bars_a_skill_only_there(cli):
    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, **cli.settings()})
    write_skill(suite)
    policy = {"policy": {"allow_implicit_invocation": False}}
    suite.write("wording/skills/deploy/agents/openai.yaml", policy)
    suite.configure(behaviour={"trigger": USES}, tiers={"other": {"agent": "claude-code"}})
    assert (contradictions(suite), suite.run().code, cli.server.requests) == ("", 4, [])


@pytest.mark.parametrize(
    "pair",
    [
        {"positive": {"prompt": "/deploy now"}},
        {"positive": {"prompt": "Use $deploy."}},
        {"positive": {"turns": ["/deploy"]}},
        {"trigger": {"any": [USES, {"read": "main.py"}]}},
        {"trigger": {"skill": "own"}, "files": {".agents/skills/own/SKILL.md": "Text."}},
        {"trigger": {"read": "main.py"}, "require": [{"not": USES}]},
    ],
)
def test_a_skill_that_can_be_reached_or_is_not_needed_is_not_refused(suite, pair):
    write_skill(suite, front=MANUAL)
    suite.configure(behaviour={"trigger": USES})
    suite.pair("queue", **pair)
    assert contradictions(suite) == ""


def test_a_skill_that_ones_own_agent_supplies_is_refused_only_on_other_tiers(suite, server):
    write_skill(suite, "other")
    suite.write("own.py", "SKILLS = ['deploy']\ndef run(task, workspace):\n    return 'Done.'\n")
    own = {"agent": "python", "function": "own:run"}
    suite.configure(behaviour={"trigger": USES}, tiers={"own": own})
    assert contradictions(suite) == ""
    assert suite.run("--tier", "own").code != 4
    assert (suite.run("--tier", "main").code, server.requests) == (4, [])


def test_an_api_tier_lists_when_to_use_and_a_manual_skill_only_once_it_is_invoked(suite, server):
    write_skill(suite, front=MANUAL)
    write_skill(suite, "review", "when_to_use: Before a merge: always\n")
    suite.pair("queue", positive={"prompt": "/deploy the architecture"})
    suite.run("--reps", 1)
    told = {request.prompt.startswith("/"): request.system for request in server.requests}
    assert told[False].endswith("use_skill:\n- review: All about review. - Before a merge: always")
    assert "- deploy: All about deploy." in told[True]


@pytest.mark.parametrize(
    ("front", "moved"),
    [
        ("disable-model-invocation: false\nwhen_to_use:\n", set()),
        (MANUAL, {"main", "local"}),
        ("when_to_use: On Fridays.\n", {"main", "local"}),
    ],
)
def test_the_listing_is_in_the_fingerprint_only_where_it_says_more(
    suite, monkeypatch, front, moved
):
    write_skill(suite, front=front)
    suite.configure(tiers={"local": {"agent": "local"}, "cli": {"agent": "claude-code"}})
    loaded = ladder.load(suite.root)
    today = fingerprints(loaded, LevelId("", 1))
    monkeypatch.setattr(tools, "listing", lambda wording: "")
    assert {
        tier for tier, plain in fingerprints(loaded, LevelId("", 1)).items() if plain != today[tier]
    } == moved


COMMAND = "---\ndescription: Ships it.\n---\nThe steps."
RENAMED = "---\nname: ship\ndescription: Ships it.\n---\nThe steps."
HIDDEN = f"---\nname: deploy\ndescription: Ships it.\n{MANUAL}---\nThe steps."


@pytest.mark.parametrize("agent", ["claude-code", "codex", "openai"])
@pytest.mark.parametrize("compliant", [False, True])
@pytest.mark.parametrize(
    ("name", "path", "text", "listed_by"),
    [
        ("simplify", "wording/instructions.md", "Use simplify.", "claude-code"),
        ("simplfy", "wording/instructions.md", "Use simplfy.", ""),
        ("skill-creator", "wording/instructions.md", "Use skill-creator.", "codex"),
        ("deploy", "wording/skills/deploy/SKILL.md", HIDDEN, "codex"),
        ("kit:deploy", "wording/plugins/kit/commands/deploy.md", COMMAND, "claude-code"),
        ("deploy", "wording/plugins/kit/commands/ops/deploy.md", COMMAND, "claude-code"),
        ("deploy", "wording/plugins/kit/commands/deploy.md", HIDDEN, ""),
        ("deploy", "wording/plugins/kit/docs/deploy.md", COMMAND, ""),
        ("deploy", "wording/plugins/kit/skills/deploy/SKILL.md", RENAMED, ""),
        ("deploy", ".claude/commands/deploy.md", COMMAND, "claude-code"),
    ],
)
def test_a_skill_is_accepted_only_on_the_cli_that_lists_it(
    suite, agent, compliant, name, path, text, listed_by
):
    uses = {"skill": name}
    suite.configure(behaviour={"trigger": uses}, tiers={"main": {"agent": agent, "model": "any"}})
    pair = {"positive": {"compliant": [uses]}} if compliant else {}
    if path.startswith("wording/"):
        suite.write(path, text)
    else:
        pair["files"] = {path: text}
    suite.pair("queue", **pair)
    said = contradictions(suite)
    assert (said == "") == (agent == listed_by), said


@pytest.mark.clis
def test_each_built_in_skill_is_one_that_the_cli_lists(cli):
    cli.play()
    assert [name for name in _BUILT_IN[cli.kind] if f"- {name}" not in cli.server.seen] == []
