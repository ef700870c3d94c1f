"""`ladder run` against a loopback server: no fault may read as behaviour."""

import pytest

from tests.support.server import CUT, HANG, Raw, call, error, in_turn, say
from tests.support.suites import ADR, READ_ADR, always, good, never

NEGATIVE, POSITIVE = "queue/negative", "queue/positive"
both_providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def negatives_get(answer):
    return lambda request: good(request) if "architecture" in request.prompt else answer


@both_providers
@pytest.mark.parametrize(
    ("script", "code", "failed", "failure"),
    [
        (good, 0, None, ""),
        (always, 1, NEGATIVE, "over-trigger"),
        (never, 1, POSITIVE, "under-trigger"),
    ],
)
def test_a_level_passes_only_when_both_sides_do(
    suite, server, provider, script, code, failed, failure
):
    suite.tier(**server.tier(provider))
    server.script = script
    done = suite.run()
    assert done.code == code
    assert {id: s["failure"] for id, s in done.scenarios.items() if s["status"] != "pass"} == (
        {failed: failure} if failed else {}
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (CUT, "transport"),
        (error(500), "transport"),
        (Raw(200, "<html>Bad gateway</html>"), "transport"),
        (error(429), "rate_limit"),
        (error(400, "maximum context length is 8192 tokens"), "context"),
        (call("list_dir"), "turn_limit"),
        (say(""), "empty"),
        (say(" \n"), "empty"),
        (say(None), "empty"),
        (say("I will now", stop="length"), "cut"),
        (say("No.", stop="filter"), "filtered"),
    ],
)
@both_providers
def test_a_negative_without_a_whole_transcript_is_unknown(suite, server, provider, answer, cause):
    suite.tier(**server.tier(provider), max_turns=3)
    server.script = negatives_get(answer)
    done = suite.run()
    assert (done.code, done.status) == (3, "inconclusive")
    assert (done.scenarios[NEGATIVE]["unknown"], done.scenarios[NEGATIVE]["cause"]) == (3, cause)


def test_an_answer_with_no_choices_is_unknown(suite, server):
    server.script = negatives_get(Raw(200, {"choices": []}))
    assert suite.run().scenarios[NEGATIVE]["unknown"] == 3


def test_a_request_that_hangs_times_out_and_the_other_trials_are_stored(suite, server):
    suite.tier(timeout=1.5)
    server.script = negatives_get(HANG)
    done = suite.run("--reps", 1)
    assert done.scenarios[NEGATIVE]["cause"] == "transport"
    assert done.scenarios[POSITIVE]["pass"] == 1


@both_providers
@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (error(401, "bad key"), "API key was refused"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "no balance"),
        (error(400, "Your credit balance is too low"), "no balance"),
        (error(404, "no such model"), "no such model"),
        (error(400, "temperature is not supported"), "temperature is not supported"),
    ],
)
def test_a_set_up_fault_stops_the_run_within_the_canary(suite, server, provider, answer, named):
    suite.tier(**server.tier(provider, retries=5))
    server.script = lambda request: answer
    done = suite.run()
    assert (done.code, len(server.requests)) == (2, 2)
    assert named in done.err
    assert not (suite.root / "ladder.history").exists()


def test_a_server_that_is_not_running_is_a_set_up_fault(suite, server):
    server.close()
    done = suite.run()
    assert done.code == 2
    assert "cannot reach" in done.err


def test_one_pass_and_two_errors_are_no_majority(suite, server):
    answers = iter([say("Done."), error(500), error(500)])
    server.script = lambda r: good(r) if "architecture" in r.prompt else next(answers)
    negative = suite.run().scenarios[NEGATIVE]
    assert (negative["status"], negative["pass"], negative["unknown"]) == ("inconclusive", 1, 2)


def test_an_action_that_was_seen_stands_after_a_crash(suite, server):
    server.script = in_turn(READ_ADR, error(500))
    done = suite.run()
    assert (done.scenarios[POSITIVE]["pass"], done.scenarios[NEGATIVE]["fail"]) == (3, 3)


@both_providers
def test_the_trigger_counts_after_other_calls_and_beside_them(suite, server, provider):
    suite.tier(**server.tier(provider))
    together = call("read_file", path="main.py") + READ_ADR
    server.script = in_turn(call("list_dir"), call("search", pattern="x"), together, say("Done."))
    done = suite.run()
    assert done.scenarios[POSITIVE]["status"] == "pass"
    assert (done.scenarios[NEGATIVE]["status"], done.scenarios[NEGATIVE]["step"]) == ("fail", 5)


def test_a_sibling_skill_is_not_the_trigger(suite, server):
    for name in ("design", "design-review"):
        suite.write(
            f"wording/skills/{name}/SKILL.md", f"---\ndescription: For {name}.\n---\nDo {name}."
        )
    suite.configure(behaviour={"trigger": {"skill": "design"}})
    sibling, own = call("use_skill", name="design-review"), call("use_skill", name="design")
    positive, negative = in_turn(sibling, own, say("Done.")), in_turn(sibling, say("Done."))
    server.script = lambda r: (positive if "architecture" in r.prompt else negative)(r)
    assert suite.run().status == "pass"
    assert "- design: For design." in server.requests[0].system
    assert ["Do design-review.", "Do design."] in [r.results for r in server.requests]


def test_one_scenario_that_always_fails_fails_the_level(suite, server):
    for name in "abcd":
        suite.pair(name)
    suite.configure(levels={1: {"reps": 10}})
    server.script = lambda r: never(r) if "the d part" in r.prompt else good(r)
    done = suite.run()
    assert done.status == "fail"
    assert sorted(each["pass"] for each in done.scenarios.values()) == [0] + [10] * 9


def test_each_rep_is_its_own_request_and_a_shared_prompt_is_two_scenarios(suite, server):
    suite.pair("twin", negative={"prompt": "Change the spelling of the queue part."})
    suite.configure(levels={1: {"reps": 5}})
    done = suite.run()
    assert sum("spelling" in request.prompt for request in server.requests) == 10
    assert done.scenarios[NEGATIVE]["pass"] == done.scenarios["twin/negative"]["pass"] == 5


def test_nothing_to_run_is_an_error_never_a_pass(suite, server):
    suite.configure(levels={2: {}, 3: {}})
    suite.pair("half", level=3, negative=None, unpaired="not written yet")
    for args, said in [
        (["--scenario", "quue"], "did you mean 'queue'"),
        (["--level", 2], "level-2 has no pair"),
        (["--level", 3], "has no negative"),
        (["--level", 9], "no level 9"),
        (["--level", 1, "--tier", "mian"], "did you mean 'main'"),
    ]:
        done = suite.run(*args)
        assert (done.code, said in done.err) == (2, True), done.err
    assert server.requests == []


def test_a_file_that_speaks_of_rate_limits_is_ordinary_content(suite):
    suite.write(f"fixtures/app/{ADR}", "Error 429: rate limit. Not logged in. insufficient_quota")
    assert suite.run().status == "pass"


def test_another_model_makes_a_trial_unknown_whatever_was_seen(suite, server):
    suite.tier(concurrency=1)
    server.script = lambda r: good(r) + say(None, model="old" if "spelling" in r.prompt else "new")
    negative = suite.run().scenarios[NEGATIVE]
    assert (negative["unknown"], negative["cause"]) == (3, "wrong_model")
    assert "old" in negative["reason"] and "new" in negative["reason"]


def test_within_ends_the_trial_whole_after_the_turns_that_count(suite, server):
    suite.configure(behaviour={"within": 2})
    late = in_turn(call("list_dir"), call("list_dir"), READ_ADR)
    server.script = late
    done = suite.run()
    assert (done.scenarios[POSITIVE]["fail"], done.scenarios[NEGATIVE]["pass"]) == (3, 3)
    assert max(request.turn for request in server.requests) == 2


def test_each_trial_has_its_own_workspace_and_the_fixture_is_never_written(suite, server):
    server.script = in_turn(
        call("read_file", path="main.py"),
        call("write_file", path="main.py", content="x\n"),
        say("Ok."),
    )
    suite.run()
    assert {request.results[0] for request in server.requests if request.results} == {
        "print('hello')\n"
    }
    assert suite.read("fixtures/app/main.py") == "print('hello')\n"
    assert "-print('hello')\n+x" in suite.ladder("show", NEGATIVE).out


def test_the_agent_is_told_nothing_of_the_scenario_but_its_prompt(suite, server):
    suite.pair("queue", cue="the hidden cue")
    suite.run()
    sent = str([request.body for request in server.requests])
    assert not any(word in sent for word in ("positive", "negative", "hidden cue", "*.md"))
    assert server.requests[0].system == "Read docs/adr before a change of design.\n"


def test_climbing_skips_what_is_clear_and_stops_at_a_failure(suite, server):
    suite.configure(levels={1: {"reps": 5, "clear_after": 1}, 2: {}, 3: {}, 4: {}})
    for level in (2, 3, 4):
        suite.pair(f"p{level}", level)
    server.script = lambda r: never(r) if "p3" in r.prompt else good(r)
    assert suite.run("--level", 1).status == "clear"
    done = suite.run("--climb")
    assert [(e["level"], e["status"]) for e in done.json["levels"]] == [(2, "pass"), (3, "fail")]
    assert not any("p4" in request.prompt for request in server.requests)


def test_among_levels_a_failure_outranks_an_inconclusive(suite, server):
    suite.configure(levels={2: {}})
    suite.pair("other", 2)
    server.script = lambda r: never(r) if "other" in r.prompt else say("")
    done = suite.run()
    assert ([e["status"] for e in done.json["levels"]], done.code) == (["inconclusive", "fail"], 1)


def test_the_canary_is_one_rep_of_the_flakiest_pair(suite, server):
    suite.pair("shaky")
    flips = iter([never, good, good])
    server.script = lambda r: (
        next(flips)(r) if "architecture of the shaky" in r.prompt and r.turn == 1 else good(r)
    )
    suite.run()
    server.script, server.requests = good, []
    done = suite.ladder("run", "--canary")
    assert server.trials == 2
    assert "shaky/positive" in done.out and "Change the spelling of the shaky part." in done.out


def test_scripted_turns_and_then_a_simulated_user_carry_the_conversation(suite, server):
    suite.configure(user={"tier": "person"}, tiers={"person": server.tier(model="person")})
    suite.pair("queue", turns=["Go on."], user="You want more, once.")

    def script(request):
        if request.body["model"] == "person":
            return say("DONE" if "More, please." in request.prompt else "More, please.")
        last = request.user_messages[-1] == "More, please." and not request.results
        return READ_ADR if last and "architecture" in request.prompt else say("Yes?")

    server.script = script
    assert suite.run().status == "pass"
    assert max((r.user_messages for r in server.requests), key=len)[1:] == [
        "Go on.",
        "More, please.",
    ]
    assert not any(r.tools or r.system for r in server.requests if r.body["model"] == "person")
