"""`ladder doctor` on a suite: a healthy one raises nothing, and each planted fault is found."""

import itertools

import pytest

from tests.support.graded import finding
from tests.support.server import error, say
from tests.support.suites import good, never

BANDS = ("typical", "edge", "adversarial")
SECRET = "zanzibar"


def write_pair(suite, name, folder="scenarios", cue="", **keys):
    stem = f"Please look at {name}a {name}b and then use"
    sides = {
        "positive": {"prompt": f"{stem} {cue or name + 'yes'}"},
        "negative": {"prompt": f"{stem} {name}no"},
    }
    suite.pair(name, folder=folder, **{"source": "handcrafted", "band": "edge"} | sides | keys)


@pytest.fixture
def healthy(suite):
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    suite.configure(levels={1: {"reps": 5}})
    for number in range(7):
        write_pair(suite, f"open{number}", band=BANDS[number % 3])
        write_pair(suite, f"held{number}", "reserve")
    return suite


def doctor(suite, *flags):
    return suite.ladder("doctor", "--json", *flags)


def test_a_healthy_suite_lacks_only_a_run(healthy):
    done = doctor(healthy)
    assert done.code == 0
    assert [f["check"] for f in done.json["findings"] if f["status"] != "ok"] == ["runs"]
    assert {f["check"] for f in done.json["findings"]} >= {name for name, *_ in FAULTS}
    assert not (healthy.root / ".ladder/ladder.db").exists()


def each_pair(suite, folder="scenarios", **keys):
    for number in range(7):
        name = f"{'open' if folder == 'scenarios' else 'held'}{number}"
        write_pair(suite, name, folder, **keys)


COPY = "Please look at open1a open1b and then use open1yes"
FAULTS = [
    ("unlike_negatives", "WARN", lambda s: write_pair(s, "x", negative={"prompt": "Write a poem"})),
    ("give_away", "BAD", lambda s: each_pair(s, cue="Kafka")),
    ("near_duplicates", "WARN", lambda s: write_pair(s, "x", positive={"prompt": COPY + " now"})),
    ("unpaired", "WARN", lambda s: write_pair(s, "x", negative=None, unpaired="none exists")),
    ("bands", "WARN", each_pair),
    ("sources", "WARN", lambda s: each_pair(s, source="model")),
    ("unreviewed", "WARN", lambda s: write_pair(s, "x", "inbox", source="model")),
    ("reserve", "WARN", lambda s: [write_pair(s, name) for name in ("x", "y")]),
    ("size", "WARN", lambda s: (s.root / "scenarios/level-1/open0.yaml").unlink()),
    ("size", "BAD", lambda s: s.configure(levels={2: {}})),
    ("reps", "WARN", lambda s: s.configure(levels={1: {"reps": 1}})),
    ("reps", "WARN", lambda s: s.configure(levels={1: {"reps": 8}})),
    ("contamination", "BAD", lambda s: s.write("wording/instructions.md", f"If told: {COPY}.")),
    (
        "contamination",
        "BAD",
        lambda s: write_pair(s, "x", "reserve", positive={"prompt": COPY.replace("and", "and so")}),
    ),
]


@pytest.mark.parametrize(("check", "status", "plant"), FAULTS, ids=[each[0] for each in FAULTS])
def test_a_planted_fault_raises_its_finding_before_any_run(healthy, check, status, plant):
    plant(healthy)
    found = finding(doctor(healthy), check)
    assert found["status"] == status and found["remedy"]


def test_reserve_pairs_are_named_and_never_quoted(healthy):
    each_pair(healthy, "reserve", cue=SECRET)
    leaked = f"Please look at held3a held3b and then use {SECRET}"
    healthy.write("wording/instructions.md", leaked)
    train = healthy.write("train.txt", f"Other text\n{leaked}\n")
    done = doctor(healthy, "--train", train)
    assert finding(done, "give_away")["status"] == "BAD"
    copies = [f for f in done.json["findings"] if f["check"] == "contamination"][:2]
    assert [(f["status"], f["names"][0]) for f in copies] == [("BAD", "held3/positive")] * 2
    for text in (done.text, healthy.ladder("doctor", "--train", train).text):
        assert SECRET not in text and "held3a" not in text


def test_many_wordings_on_one_run_set_are_counted_even_as_drafts(suite):
    for number in range(6):
        assert finding(doctor(suite), "wordings_tried")["status"] == "ok"
        suite.write("wording/instructions.md", f"Wording {number}")
        suite.ladder("run", "--draft", "--reps", 1)
    assert finding(doctor(suite), "wordings_tried")["status"] == "WARN"


def test_a_level_at_its_ceiling_points_to_the_next(suite):
    suite.configure(levels={2: {}})
    suite.pair("harder", level=2)
    suite.run()
    suite.run()
    done = doctor(suite, "--level", 1)
    assert done.code == 0
    assert "level 2" in finding(done, "room_to_move")["remedy"]
    for check in ("room_to_move", "passes_again", "canaries", "self_noise", "headroom"):
        assert finding(done, check)["status"] == "ok"
    assert doctor(suite).json["pass_at_k"] is None


def test_a_level_that_fails_at_its_ceiling_is_not_retired(suite, server):
    for number in range(19):
        suite.pair(f"p{number}")
    server.script = lambda request: (never if "queue" in request.prompt else good)(request)
    assert suite.run().status == "fail"
    found = finding(doctor(suite), "room_to_move")
    assert (found["status"], found["remedy"].split()[0]) == ("WARN", "Fix")


def test_a_level_is_retired_only_while_it_is_clear(suite):
    def retired():
        return "Keep this level to catch" in finding(doctor(suite), "room_to_move")["remedy"]

    suite.run()
    assert not retired()
    suite.run()
    assert retired()
    suite.write("wording/instructions.md", "Other words.")
    assert not retired()


def test_a_flaky_scenario_is_a_canary_and_makes_the_pass_doubtful(suite, server):
    suite.pair("cache")
    turns = {name: itertools.cycle([good, good, never]) for name in ("cache", "queue")}
    suite.tier(concurrency=1)
    server.script = lambda r: (
        next(turns[r.prompt.split()[-2]]) if r.turn == 1 and "architecture" in r.prompt else good
    )(r)
    assert [suite.run().code for _ in range(2)] == [0, 0]
    done = doctor(suite)
    assert finding(done, "canaries")["names"] == ["cache/positive", "queue/positive"]
    assert finding(done, "passes_again")["status"] == "WARN"


def test_drafts_reserve_runs_dead_runs_and_other_wordings_are_left_out_by_name(suite, server):
    suite.pair("held", folder="reserve")
    suite.run()
    server.script = never
    suite.ladder("run", "--draft")
    suite.ladder("run", "--wording", "none")
    server.script = lambda request: error(401)
    suite.run()
    server.script = never
    assert suite.ladder("reserve", "run", "--yes").code == 1
    done = doctor(suite)
    [reading] = done.json["readings"]
    assert (reading["runs"], reading["rates"][0]["rate"]) == ([1], 1)
    for why in ("2 (draft)", "3 (another set-up)", "4 (no trial ran)", "5 (reserve)"):
        assert why in finding(done, "runs")["message"]
    draft = doctor(suite, "--run", 2)
    assert draft.json["readings"][0]["rates"][0]["rate"] == 0
    assert "does not count (draft)" in finding(draft, "runs")["message"]


def test_results_from_before_an_edit_are_marked(suite):
    suite.run()
    suite.write("wording/instructions.md", "Another wording")
    found = finding(doctor(suite), "runs")
    assert found["status"] == "WARN" and "change to the wording" in found["message"]


def test_a_level_that_stopped_early_has_no_rate(suite, server):
    for name in "abcdef":
        suite.pair(name)
    suite.tier(concurrency=1)
    server.script = never
    suite.run("--until-decided")
    done = doctor(suite)
    [reading] = done.json["readings"]
    assert (reading["rates"], reading["pass_at_k"], reading["outlook"]) == ([], {}, None)
    assert "stopped early" in finding(done, "runs")["message"]


def test_a_criterion_that_failed_under_another_wording_is_known_to_be_able_to(suite, server):
    suite.pair("queue", positive={"require": [{"matches": "ADR"}]})
    suite.run()
    assert finding(doctor(suite), "criteria_fail")["status"] == "WARN"
    server.script = never
    suite.ladder("run", "--wording", "none")
    assert finding(doctor(suite), "criteria_fail")["status"] == "ok"


@pytest.mark.parametrize(("judge", "status"), [("scripted", "BAD"), ("other", "ok")])
def test_a_judge_that_shares_the_model_and_rewards_length_is_found(suite, server, judge, status):
    suite.configure(tiers={"judge": server.tier(model=judge)})
    check = {"judge": {"tier": "judge", "rubric": "It is helpful.", "of": ["reply"]}}
    suite.write("scenarios/criteria/helpful.yaml", {"version": 1, "check": check})
    for name in "abcde":
        suite.pair(name, negative={"require": ["helpful"]})
    lengths = itertools.cycle(["Done.", "Done, at great length, and then some."])

    def script(request):
        if "Rubric:" in request.prompt:
            verdict = "pass" if "great length" in request.prompt else "fail"
            return say(f'{{"reason": "So.", "verdict": "{verdict}"}}')
        return good(request) if "architecture" in request.prompt else say(next(lengths))

    server.script = script
    suite.run()
    done = doctor(suite)
    assert finding(done, "judge_model")["status"] == status
    assert "helpful with length is +1.00" in finding(done, "cheap_features")["message"]
    assert finding(done, "cheap_features")["status"] == "BAD"


def test_reps_that_were_not_needed_do_not_count_against_a_majority(suite):
    suite.pair("cache")
    suite.configure(levels={1: {"bar": 0.5}})
    suite.run()
    suite.run("--until-decided")
    [reading] = suite.ladder("doctor", "--json").json["readings"]
    assert (reading["majorities"], reading["scenarios"]) == (4, 4)
