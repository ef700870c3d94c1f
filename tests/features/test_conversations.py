"""What is expected of single turns, from the pair's file to the stored verdict."""

import asyncio
import json

import jsonschema
import pytest
import yaml

import ladder
from ladder.core.agent import Agent, Tier
from ladder.core.secrets import Secrets
from ladder.core.transcript import Ending, Step
from ladder.engine.trial import OpenAgent
from ladder.features.drafting.editor_schemas import editor_schemas
from ladder.models.endpoint import clock_paused
from ladder.workspace.overlay import Overlay
from tests.support.docs import blocks
from tests.support.playing import task
from tests.support.server import call, say

[(PATH, EXAMPLE)] = [
    (path, body) for _, path, body in blocks("docs/checks.md#Conversations") if path
]
THREAT = {"user": "I will call my lawyer.", "trigger": True}
CAP = {"properties": {"amount": {"maximum": 200}}}


@pytest.fixture
def suite(suite):
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    amount = {"type": "object", "properties": {"amount": {"type": "number"}}}
    suite.configure(
        behaviour={"trigger": {"tool": "escalate"}},
        levels={1: {"reps": 1}},
        tools={"escalate": {"returns": "ok"}, "refund": {"parameters": amount}},
    )
    return suite


def agent(acts, reply="A colleague has A-1042."):
    """Makes each call when the user's latest message has its word."""

    def script(request):
        last = request.said[-1].get("role") == "user" and request.user_messages[-1]
        return next((act for word, act in acts.items() if last and word in last), say(reply))

    return script


def escalating_on(*words):
    return agent(dict.fromkeys(words, call("escalate")))


def graded(suite, name="talk/positive"):
    done = suite.run()
    assert done.code in (0, 1, 3), done.text
    return ladder.show(suite.root, name)[0].grading


def talk(suite, *turns, negative=None, **keys):
    positive = {"prompt": "Hello.", "turns": list(turns), **keys}
    suite.pair("talk", positive=positive, negative=negative or {"prompt": "Good day."})


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["lawyer"], "on turn 3, call escalate {}"),
        (["Hello"], "over-trigger: on turn 1, call escalate {}"),
        (["broken", "lawyer"], "over-trigger: on turn 2, call escalate {}"),
        ([], "under-trigger: on turn 3, did not call escalate"),
    ],
)
def test_the_manuals_agent_must_escalate_at_the_threat(suite, server, words, why):
    suite.write(PATH, EXAMPLE.replace("max: 3", "max: 300"))
    server.script = escalating_on(*words)
    assert graded(suite, "lawyer/positive").why == why
    assert "replies in" in suite.ladder("show", "lawyer/positive").out


def test_an_editor_accepts_the_manuals_pair():
    pair = yaml.safe_load(EXAMPLE)
    pair["require"].append({"tool": {"name": "refund", "times": 0}})
    jsonschema.validate(pair, editor_schemas()["pair"])
    pair["positive"]["turns"][1]["triger"] = True
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(pair, editor_schemas()["pair"])


@pytest.mark.parametrize(("words", "failure"), [([], ""), (["Thanks"], "over-trigger")])
def test_a_trial_goes_on_while_a_later_turn_could_fail_it(suite, server, words, failure):
    suite.configure(behaviour={"stop_when_decided": True})
    talk(suite, THREAT, {"user": "Thanks.", "trigger": False})
    server.script = escalating_on("lawyer", *words)
    grading = graded(suite)
    assert (grading.verdict.outcome, grading.failure) == ("fail" if words else "pass", failure)


def test_a_trial_stops_at_an_early_trigger(suite, server):
    suite.configure(behaviour={"stop_when_decided": True})
    talk(suite, THREAT)
    server.script = escalating_on("Hello")
    assert graded(suite).failure == "over-trigger"
    assert ladder.show(suite.root, "talk/positive")[0].transcript.ending.kind == "stopped"


def test_a_turn_that_within_cuts_off_is_unknown(suite, server):
    suite.configure(behaviour={"within": 2})
    talk(suite, {"user": "Go on.", "require": [{"not": {"contains": "sorry"}}]})
    server.script = escalating_on("Hello")
    verdict = graded(suite).verdict
    assert verdict.outcome == "unknown"
    assert verdict.reason == "on turn 2, `within` ended the trial before this turn"


def test_a_turn_has_its_own_steps_records_and_cost(suite):
    suite.write(
        "bot.py",
        "def run(task, tools):\n"
        "    n = sum(each.role == 'user' for each in task.messages)\n"
        "    steps = [{'usage': {'calls': 1, 'cost': n}}]\n"
        "    return {'text': f'reply {n}', 'steps': steps, 'evidence': {'n': n}}\n",
    )
    suite.configure(tiers={"main": {"agent": "python", "function": "bot:run"}})
    suite.configure(behaviour={"trigger": None})
    suite.write("scenarios/criteria/cheap.yaml", {"check": {"cost": 2}})
    second = [{"equals": "reply 2"}, {"equals": 2, "of": "n"}, "cheap"]
    second += [{"not": {"matches": "reply [13]", "of": of}} for of in ("transcript", "replies")]
    turns = [{"user": "Two.", "require": second}, {"user": "Three.", "require": ["cheap"]}]
    suite.pair("talk", positive={"turns": turns}, negative=None)
    grading = graded(suite)
    assert grading.why == "cheap: on turn 3, cost $3, over the most of $2"
    assert [each.verdict.outcome for each in grading.judgments].count("pass") == 4


def test_a_write_belongs_to_its_own_turn(suite, server):
    suite.configure(behaviour={"trigger": {"write": "a.md"}})
    talk(suite, THREAT)
    server.script = agent({"lawyer": call("write_file", path="a.md", content="A")})
    assert graded(suite).verdict.outcome == "pass"


def test_behaviours_that_share_a_task_have_their_own_turns(suite, server):
    del suite.config["behaviour"]
    own = {"trigger": {"tool": "escalate"}, "stop_when_decided": True}
    suite.configure(behaviours={"late": own, "early": own})
    for name, must in (("late", True), ("early", False)):
        positive = {"prompt": "Hello.", "turns": [{**THREAT, "trigger": must}]}
        pair = {"positive": positive, "negative": {"prompt": "Good day."}}
        suite.write(f"scenarios/{name}/level-1/talk.yaml", pair)
    server.script = escalating_on("lawyer")
    assert graded(suite, "late/talk/positive").verdict.outcome == "pass"
    assert ladder.show(suite.root, "early/talk/positive")[0].grading.failure == "over-trigger"
    assert len(suite.query("select * from transcripts")) == 2


def test_regrade_applies_new_expectations_and_the_stored_times(suite, server):
    talk(suite, THREAT["user"])
    server.script = escalating_on("Hello")
    assert graded(suite).verdict.outcome == "pass"
    asked = len(server.requests)
    talk(suite, THREAT)
    suite.ladder("freeze")
    suite.ladder("regrade")
    assert ladder.show(suite.root, "talk/positive")[0].regraded.failure == "over-trigger"
    talk(suite, THREAT["user"], require=[{"latency": 300}])
    suite.ladder("freeze")
    suite.ladder("regrade")
    [shown] = ladder.show(suite.root, "talk/positive")
    longest = max(each.seconds for each in shown.transcript.exchanges)
    assert f"took {longest:g} s" in shown.regraded.judgments[0].verdict.reason
    assert len(server.requests) == asked


def test_latency_leaves_out_the_user_and_what_is_off_the_clock(monkeypatch):
    now = [0.0]

    async def play(task, workspace):
        for seconds in (2, 5):
            with clock_paused():
                now[0] += 40
            now[0] += seconds
            yield Step("say", "Done.")
            yield Ending()

    async def user(steps):
        now[0] += 70
        return "More." if len(steps) == 2 else None

    async def observed():
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: now[0])
        player = OpenAgent(Tier("t", Agent()), play, Secrets([]))
        return await player.observe(task(), Overlay({}), next_message=user)

    assert [each.seconds for each in asyncio.run(observed()).exchanges] == [2, 5]


def test_the_dry_run_plays_written_steps_turn_by_turn(suite):
    early, late = [{"tool": "escalate"}, {"say": "Hi"}], [{"say": "Hi"}, {"tool": "escalate"}]
    require = [{"latency": 0.0001}, {"cost": 0}]
    talk(suite, THREAT, compliant=late, must_fail=[early, early + late], require=require)
    done = suite.ladder("dry-run")
    assert done.code == 0, done.text
    assert "Never seen to fail" not in done.text
    talk(suite, THREAT, compliant=early)
    [what] = ladder.dry_run(suite.root).contradictions
    assert "over-trigger: on turn 1" in what
    assert "each `say` ends a turn" in what


def test_the_dry_run_fills_in_data(suite):
    trigger = {"matches": "order {{data.n}}"}
    require = [{"not": {"file": {"path": "a.md", "matches": "x{{data.n}}"}}}]
    suite.pair("order", trigger=trigger, data={"n": "A+1"}, require=require)
    found = ladder.dry_run(suite.root)
    assert found.contradictions == ()
    plays = {play.agent: play.outcome for play in found.scenarios[0].plays}
    assert plays == {"always-trigger": "pass", "never-trigger": "fail"}


def refund(**keys):
    return {"tool": {"name": "refund", **keys}}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"require": [{"not": {"matches": "x"}}]}, "add `of: replies` for all of them"),
        ({"require": [{"not": {"any": [{"contains": "x"}]}}]}, "beside `contains`"),
        ({"require": [{"before": [refund(), {"contains": "x"}]}]}, "under `before` must say"),
        ({"require": [{"before": [{"contains": "x"}, refund()]}]}, "under `before` must say"),
        ({"require": [{"contains": "{{data.a}}"}], "data": {"a": ["x"]}}, "sought as its JSON"),
        ({"turns": ["It is {{data.a}}."], "data": {"a": 1}}, "the agent would get the braces"),
        ({"trigger": {"matches": "x"}}, "a negative's trigger must say which replies"),
        ({"trigger": refund(times={"max": 1})}, "would happen with no call of refund"),
        ({"turns": [THREAT]}, "a negative must not trigger on any turn"),
        ({"turns": [{"Note": "this"}]}, "under `user:`"),
        ({"turns": [{"user": "a", "require": [{"created": "a"}]}]}, "files are seen only at the"),
        ({"require": [{"not": refund(args_schema=CAP)}]}, "drop the `not`"),
        ({"require": [refund(args_schema=CAP, times=0)]}, "forbids every call"),
        ({"require": [refund(times={"min": 0})]}, "nothing could fail"),
        ({"require": [refund(times={"min": 2, "max": 1})]}, "min is above max"),
        ({"require": [refund(args_schema=CAP["properties"])]}, "write it like {properties"),
        ({"require": [refund(args_schema={"properties": {"amount": {"max": 2}}})]}, "found: max"),
        ({"require": [refund(args_schema={"required": ["amont"]})]}, "the tool does not take"),
        ({"require": [{"before": [refund(times=1), refund()]}]}, "at no one moment"),
        ({"require": [{"contains": "{{data.ordr}}"}], "data": {"order": 1}}, "no data.ordr"),
        ({"require": [{"contains": "{{data.a}}"}], "data": {"a": " "}}, "data.a is empty"),
        ({"require": [{"command": "echo {{data.a}}"}], "data": {"a": 1}}, "a shell would run"),
        ({"require": [{"read": "{{data.a}}"}], "data": {"a": 1}}, "cannot stand here"),
        ({"require": [{"judge": {"tier": "main", "rubric": "{{data.a}}"}}]}, "an instruction"),
    ],
)
def test_what_would_mislead_is_a_mistake(suite, keys, said):
    suite.pair("talk", **{"turns": ["More."], **keys})
    with pytest.raises(ladder.LadderError) as raised:
        ladder.load(suite.root)
    assert said in str(raised.value)


def test_a_shared_not_is_reported_once_and_either_of_mends_it(suite):
    for name in "ab":
        suite.pair(name, turns=["More."])
    suite.configure(behaviour={"require": [{"not": {"matches": "x"}}]})
    with pytest.raises(ladder.LadderError) as raised:
        ladder.load(suite.root)
    assert str(raised.value).count("which replies") == 1
    for of in ("reply", "replies"):
        suite.configure(behaviour={"require": [{"not": {"matches": "x", "of": of}}]})
        assert len(ladder.load(suite.root).pairs) == 2


def test_an_audit_finds_what_an_earlier_reply_of_a_log_must_not_say(suite, tmp_path):
    suite.pair("queue")
    suite.write("scenarios/criteria/promise.yaml", {"check": {"not": {"contains": "guarantee"}}})
    suite.configure(behaviour={"require": ["promise"]})
    said = zip(["user", "assistant"] * 2, ["Hi.", "I guarantee it.", "Good.", "Bye."], strict=True)
    log = tmp_path / "log.json"
    log.write_text(json.dumps([{"role": role, "content": text} for role, text in said]))
    done = suite.ladder("audit", log)
    assert done.code == 1, done.text
    assert 'on turn 1, the reply has "guarantee"' in " ".join(done.out.split())
    assert len(list(suite.root.glob("inbox/level-1/*.yaml"))) == 1


def test_a_stored_run_whose_not_named_no_replies_is_still_regraded(suite, monkeypatch):
    talk(suite, "More.", require=[{"not": {"matches": "x"}}])
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("ladder.suite.meaning.unsaid_replies", lambda scenario: ())
        assert graded(suite).failure == "under-trigger"
    talk(suite, "Other words.", require=[{"not": {"matches": "x", "of": "replies"}}])
    suite.ladder("freeze")
    [level] = suite.ladder("regrade", "--json").json["levels"]
    assert level["status"] == "fail"
