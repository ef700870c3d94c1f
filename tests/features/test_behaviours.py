"""Many behaviours in one suite: a ladder for each, shared trials, and who took whose prompt."""

import shutil

import pytest

from tests.support.server import call, error, say
from tests.support.skills import SKILLS, prompt, router, skill_file, skills_suite, statuses
from tests.support.suites import good

ALL_PASS = dict.fromkeys(SKILLS, "pass")


@pytest.fixture
def skills(suite, server):
    server.script = router()
    return skills_suite(suite)


def routing(done):
    return {(e["expected"], e["used"]): e["trials"] for e in done.json["routing"]}


def test_a_shared_task_is_played_once_and_stops_at_the_skill(skills, server):
    assert skills.ladder("run", "--plan", "--json").json["trials"] == 18
    done = skills.run()
    assert (done.code, statuses(done), len(server.requests)) == (0, ALL_PASS, 18)
    assert {each["pass"] for each in done.scenarios.values()} == {3}
    assert (len(done.scenarios), done.json["spend"]["attempts"]) == (12, 18)
    assert routing(done) == {(name, name): 6 for name in SKILLS}
    assert skills.query("select sum(calls) as calls from trials") == [{"calls": 18}]
    assert "18 trials graded 36 times" in skills.ladder("run").out


def test_one_skill_falls_alone_and_the_one_that_took_its_prompts_is_named(skills, server):
    server.script = router(shipping="billing")
    done = skills.run()
    assert statuses(done) == {"billing": "fail", "shipping": "fail", "hiring": "pass"}
    assert done.scenarios["shipping/case-0/positive"]["reason"] == "used billing instead"
    assert done.scenarios["billing/case-0/negative"]["failure"] == "over-trigger"
    expected = {("billing", "billing"): 6, ("hiring", "hiring"): 6, ("shipping", "billing"): 6}
    assert routing(done) == routing(skills.ladder("status", "--json")) == expected
    assert skills.ladder("status").out.split("\n\n")[1:] == [
        "suite · main    level 1\n"
        "billing         FAIL  +2/2  -0/2\n"
        "shipping        FAIL  +0/2  -2/2\n"
        "hiring          PASS  0 of 4 settled\n"
        "Scenarios that passed, of those that should trigger (+) and should not (-).\n"
        "A scenario is settled once it has passed often enough to rely on.",
        "main, billing level 1 (each trial: x failed)\n"
        "  billing/case-0/negative  x x x  over-trigger: use skill billing (step 2)\n"
        "  billing/case-1/negative  x x x  over-trigger: use skill billing (step 2)",
        "main, shipping level 1 (each trial: x failed)\n"
        "  shipping/case-0/positive  x x x  under-trigger: used billing instead (step 2)\n"
        "  shipping/case-1/positive  x x x  under-trigger: used billing instead (step 2)",
        "trials for    used it    billing    no skill\n"
        "shipping      0          6          0\n"
        "billing took 6 of shipping's 6 trials.",
        "Next: ladder show billing/case-0/negative\n",
    ]


def test_a_prompt_that_no_skill_took_is_routed_to_none(skills, server):
    server.script = router(hiring=None)
    done = skills.run()
    assert (routing(done)["hiring", None], statuses(done)["shipping"]) == (6, "pass")


def test_a_trial_that_was_lost_is_routed_nowhere(skills, server):
    server.script = lambda r: say("") if "hiring" in r.prompt else router()(r)
    assert {expected for expected, _ in routing(skills.run())} == {"billing", "shipping"}


@pytest.mark.parametrize("stop", [True, False])
@pytest.mark.parametrize("only", [(), ("--behaviour", "billing")])
@pytest.mark.parametrize(
    ("turns", "outcome"),
    [
        ([["shipping"], ["billing"]], "pass"),
        ([["billing"], ["shipping"]], "fail"),
        ([["shipping", "billing"]], "fail"),
        ([["hiring"], ["billing"]], "fail"),
        ([["hiring"]], "pass"),
    ],
)
def test_a_negative_passes_once_its_owner_is_used_first(suite, server, stop, only, turns, outcome):
    def script(request):
        calls = [call("use_skill", name=n) for n in [*turns, []][min(request.turn - 1, len(turns))]]
        return sum(calls[1:], calls[0]) if calls else say("Done.")

    server.script = script
    done = skills_suite(suite, pairs=1, stop_when_decided=stop).run("--reps", 1, *only)
    assert done.scenarios["billing/case-0/negative"]["status"] == outcome


@pytest.mark.parametrize(
    "trigger",
    [{"file": {"path": "notes.md"}}, {"matches": "notes", "of": "transcript"}, {"write": "*.md"}],
)
def test_a_negative_that_triggered_before_its_owner_was_used_fails(skills, server, trigger):
    steps = [call("write_file", path="notes.md", content="A."), call("use_skill", name="shipping")]
    server.script = lambda request: [*steps, say("Done.")][request.turn - 1]
    skills.configure(behaviours={"billing": {"trigger": trigger, "stop_when_decided": True}})
    assert skills.run("-b", "billing").scenarios["billing/case-0/negative"]["status"] == "fail"


def test_routing_is_the_same_whatever_a_siblings_reps_and_runs(skills, server):
    both = [call("use_skill", name="billing"), call("use_skill", name="shipping"), say("Done.")]
    server.script = lambda r: both[r.turn - 1] if "shipping" in r.prompt else router()(r)
    once = skills.config["behaviours"]["shipping"] | {"levels": {1: {"reps": 1}}}
    skills.configure(behaviours={"shipping": once})
    assert routing(skills.run())["shipping", "shipping"] == 2
    assert routing(skills.run("-b", "billing"))["shipping", "billing"] == 6
    assert ("shipping", "billing") not in routing(skills.ladder("status", "--json"))


def test_two_skills_of_one_name_are_not_taken_for_each_other(skills):
    skills.write("wording/plugins/extra/skills/hiring/SKILL.md", skill_file("hiring") + "And more.")
    done = skills.run()
    assert (done.code, statuses(done)["hiring"]) == (3, "not_run")
    assert "2 skills are named hiring" in done.json["notices"][0]


def test_the_gate_does_not_pass_a_behaviour_for_having_no_pairs(skills, server):
    server.script = router(hiring=None)
    assert [skills.run().code, skills.run().code] == [1, 1]
    shutil.rmtree(skills.root / "scenarios/hiring")
    assert skills.ladder("status", "--check").code == 4
    skills.ladder("freeze")
    assert skills.ladder("status", "--check").code == 0
    for command in (["status", "--check"], ["run"]):
        assert skills.ladder(*command, "-b", "billing", "-b", "hiring").code == 2
    skills.configure(behaviours={"hiring": None})
    assert statuses(skills.ladder("regrade", "--json")) == {"billing": "clear", "shipping": "clear"}


def test_a_shared_trial_goes_on_until_every_behaviour_is_decided(skills, server):
    rule = {"trigger": {"matches": "Done"}, "stop_when_decided": True}
    skills.configure(behaviours={"polite": rule})
    pair = {"positive": {"prompt": prompt("billing", 0)}, "negative": {"prompt": "Say nothing."}}
    skills.write("scenarios/polite/level-1/one.yaml", pair)
    done = skills.run("--reps", 1)
    assert done.scenarios["polite/one/positive"]["status"] == "pass"
    asked = [each.prompt for each in server.requests]
    assert (asked.count(prompt("billing", 0)), asked.count(prompt("billing", 1))) == (3, 1)


def test_each_behaviour_counts_its_own_turns_of_a_shared_trial(skills, server):
    trigger = {"tool": "list_dir"}
    for name, within in (("early", 1), ("late", 2)):
        skills.configure(behaviours={name: {"trigger": trigger, "within": within}})
        pair = {"positive": {"prompt": prompt("billing", 0)}, "negative": {"prompt": "Hello."}}
        skills.write(f"scenarios/{name}/level-1/one.yaml", pair)
    done = skills.run("-b", "early", "-b", "late")
    assert (statuses(done), server.trials) == ({"early": "fail", "late": "pass"}, 6)


def test_an_empty_reply_after_a_behaviours_last_turn_changes_nothing_for_it(skills, server):
    server.script = lambda r: call("list_dir", path=".") if r.turn == 1 else say("")
    skills.configure(behaviours={"billing": {"trigger": {"skill": "billing"}, "within": 1}})
    assert statuses(skills.run())["billing"] == "fail"


def test_two_scenarios_of_one_behaviour_are_two_tasks(skills, server):
    skills.write(
        "scenarios/billing/level-1/twin.yaml", skills.read("scenarios/billing/level-1/case-0.yaml")
    )
    assert (skills.run().code, server.trials) == (0, 24)


def test_each_behaviour_has_its_own_levels_bar_and_status(skills, server):
    skills.configure(levels={2: {}})
    lenient = skills.config["behaviours"]["billing"] | {"levels": {1: {"bar": 0.5, "reps": 1}}}
    skills.configure(behaviours={"billing": lenient})
    (skills.root / "scenarios/hiring/level-1").rename(skills.root / "scenarios/hiring/level-2")
    server.script = lambda r: say("No.") if r.prompt.endswith("1.") else router()(r)
    levels = skills.run().json["levels"]
    assert [(e["behaviour"], e["level"], e["status"]) for e in levels] == [
        ("billing", 1, "pass"),
        ("shipping", 1, "fail"),
        ("hiring", 2, "fail"),
    ]
    assert statuses(skills.run("-b", "billing", "--until-clear")) == {"billing": "clear"}
    assert skills.ladder("status", "--check", "--behaviour", "billing").code == 0
    assert skills.ladder("status", "--check").code == 1
    assert "hiring" not in skills.ladder("status", "--check", "--level", 1).out
    shutil.rmtree(skills.root / ".ladder")
    clone = skills.ladder("status", "--json")
    assert statuses(clone) == {"billing": "clear", "shipping": "fail", "hiring": "fail"}
    assert clone.json["behaviour_rungs"]["billing"] == {"main": 1}


def test_a_behaviours_own_clear_after_is_frozen(skills):
    skills.run("--reps", 5)
    hasty = skills.config["behaviours"]["billing"] | {"levels": {1: {"clear_after": 1}}}
    skills.configure(behaviours={"billing": hasty})
    assert skills.ladder("status", "--check", "-b", "billing").code == 4


def test_an_edit_to_one_behaviours_pairs_stales_no_other(skills):
    skills.run()
    skills.write(
        "scenarios/hiring/level-1/more.yaml",
        {"positive": {"prompt": "A"}, "negative": {"prompt": "B"}},
    )
    assert statuses(skills.ladder("status", "--json")) == ALL_PASS | {"hiring": "stale"}


def test_each_behaviour_climbs_by_itself(skills, server):
    skills.configure(levels={2: {}})
    for name in ("billing", "hiring"):
        pair = {"positive": {"prompt": prompt(name, 9)}, "negative": {"prompt": "Hello."}}
        skills.write(f"scenarios/{name}/level-2/harder.yaml", pair)
    server.script = router(hiring=None)
    levels = skills.run("--climb").json["levels"]
    assert [(e["behaviour"], e["level"]) for e in levels] == [
        *(("billing", 1), ("billing", 2), ("shipping", 1), ("hiring", 1))
    ]


@pytest.mark.parametrize("flags", [(), ("--until-decided",)])
def test_shared_trials_resume_without_being_paid_for_twice(skills, server, flags):
    skills.tier(concurrency=1, retries=0)
    assert (skills.run("--max-trials", 5, *flags).code, server.trials) == (3, 5)
    server.script = lambda request: error(500)
    assert skills.run("--resume", "--max-trials", 2).code == 3
    server.script = router()
    assert (statuses(skills.run("--resume")), server.trials) == (ALL_PASS, 14 if flags else 20)


def test_a_shared_trial_is_shown_and_regraded_for_each_behaviour(skills):
    skills.run()
    assert "Follow the shipping handbook" in skills.ladder("show", "billing/case-0/negative").out
    assert "Follow the shipping handbook" in skills.ladder("show", "shipping/case-0/positive").out
    assert skills.query("select count(*) as n from steps where kind = 'call'") == [{"n": 36}]
    other = skills.config["behaviours"]["shipping"] | {"require": [{"not": {"skill": "shipping"}}]}
    skills.configure(behaviours={"shipping": other})
    assert statuses(skills.ladder("regrade", "--json"))["shipping"] == "fail"
    assert statuses(skills.ladder("regrade", "--json"))["billing"] == "pass"


def test_any_unambiguous_tail_names_a_scenario(skills):
    (skills.root / "scenarios/hiring/level-1/case-1.yaml").rename(
        skills.root / "scenarios/hiring/level-1/offer.yaml"
    )
    assert list(skills.run("--scenario", "offer/positive").scenarios) == ["hiring/offer/positive"]
    assert skills.ladder("show", "offer").code == 0
    done = skills.ladder("show", "case-0")
    assert (done.code, "could be billing/case-0, hiring/case-0" in done.err) == (2, True)


def test_a_plain_behaviour_keeps_its_folders_ids_and_trials_beside_others(suite, server):
    assert suite.run().status == "pass"
    suite.configure(levels={2: {}}, behaviours={"again": {"trigger": {"read": "docs/**"}}})
    suite.write("scenarios/again/level-2/queue.yaml", suite.read("scenarios/level-1/queue.yaml"))
    server.script = good
    done = suite.run()
    assert (statuses(done), server.trials) == ({"consult": "clear", "again": "pass"}, 12)
    assert {"queue/positive", "again/queue/positive"} <= done.scenarios.keys()
    assert statuses(suite.ladder("status", "--json", "-b", "consult")) == {"consult": "clear"}


def test_a_skill_that_cannot_be_read_is_named_and_the_rest_run(skills):
    skills.write("wording/skills/hiring/SKILL.md", "No front matter.\n")
    done = skills.run()
    assert (done.code, statuses(done)) == (3, ALL_PASS | {"hiring": "not_run"})
    assert "skills/hiring/SKILL.md: has no front matter" in done.json["notices"][0]
    assert skills.run("-b", "hiring").code == 2


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "no such skill as hiring"),
        ({"skill.md": skill_file("hiring")}, "has no SKILL.md"),
        ({"SKILL.md": skill_file("hiring", "Hire.\ndisable-model-invocation: true")}, "no model"),
    ],
)
def test_a_skill_that_is_out_of_reach_is_named_and_the_rest_run(skills, files, said):
    shutil.rmtree(skills.root / "wording/skills/hiring")
    for name, text in files.items():
        skills.write(f"wording/skills/hiring/{name}", text)
    done = skills.run()
    assert (done.code, statuses(done)) == (3, ALL_PASS | {"hiring": "not_run"})
    assert said in done.json["notices"][0]


def test_a_level_with_one_side_is_named_and_the_rest_run(skills):
    skills.write("wording/skills/legal/SKILL.md", skill_file("legal"))
    skills.configure(behaviours={n: {"trigger": {"skill": n}} for n in ("legal", "idle")})
    skills.write("scenarios/legal/level-1/a.yaml", {"unpaired": "new", "positive": {"prompt": "A"}})
    done = skills.run()
    assert (done.code, statuses(done)) == (3, ALL_PASS | {"legal": "not_run"})
    assert "scenarios/legal/level-1 has no negative" in done.json["notices"][0]
    assert "No pairs yet: idle." in skills.ladder("status").out


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("scenarios/biling/level-1/a.yaml", {}, "did you mean 'billing'?"),
        ("scenarios/level-1/a.yaml", {}, "there is no [behaviour]"),
        ("scenarios/billing/a.yaml", {}, "scenarios/BEHAVIOUR/level-N/NAME.yaml"),
        ("scenarios/billing/level-1/a.yaml", {"belongs_to": "billing"}, "must not use"),
    ],
)
def test_a_misplaced_pair_is_a_mistake(skills, path, content, said):
    skills.write(path, {"positive": {"prompt": "A"}, "negative": {"prompt": "B", **content}})
    done = skills.ladder("status")
    assert (done.code, said in " ".join(done.err.split())) == (2, True)


@pytest.mark.parametrize(
    "tables",
    [{"criteria": {}}, {"level-1": {}}, {"a/b": {}}, {"Billing": {}}, {"x": {"levels": {9: {}}}}],
)
def test_a_behaviour_that_cannot_be_one_is_a_mistake(skills, tables):
    skills.configure(behaviours=tables)
    done = skills.ladder("status")
    assert (done.code, "ladder.toml: behaviours." in done.err) == (2, True)


def test_seventy_skills_fit_a_screen_with_the_worst_first(suite, server):
    names = [f"skill-number-{n}" for n in range(70)]
    suite.configure(levels={1: {"reps": 5, "clear_after": 1}})
    server.script = router(**dict.fromkeys(names[40:], names[0]))
    skills_suite(suite, names, pairs=1).run()
    lines = suite.ladder("status").out.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert lines[4].split()[:2] == ["skill-number-40", "FAIL"]
    assert "CLEAR: skill-number-0, skill-number-1, skill-number-2 and 37 more" in lines


class TestTheReserve:
    @pytest.fixture
    def skills(self, suite, server):
        server.script = router()
        suite.configure(levels={1: {"reps": 1}})
        skills_suite(suite, pairs=1, reserve=1).ladder("freeze")
        return suite

    def states(self, suite, *args):
        pairs = suite.ladder("reserve", "status", "--json", *args).json["pairs"]
        return {each["pair"].partition("/")[0]: each["state"] for each in pairs}

    def test_each_behaviour_has_its_own_result(self, skills, server):
        server.script = router(hiring=None)
        done = skills.ladder("reserve", "run", "--yes", "--json")
        assert (statuses(done), server.trials) == (ALL_PASS | {"hiring": "fail"}, 3)
        [result] = skills.ladder("reserve", "status", "--json", "-b", "hiring").json["results"]
        assert (result["behaviour"], result["reserve"]["status"]) == ("hiring", "fail")

    def test_a_task_that_one_behaviour_exposed_is_exposed_for_all(self, skills):
        skills.configure(behaviours={"apart": {"trigger": {"skill": "hiring"}}})
        pair = {"positive": {"prompt": prompt("hiring", 7)}, "negative": {"prompt": "Hello."}}
        skills.write("reserve/apart/level-1/one.yaml", pair)
        skills.ladder("freeze")
        assert skills.ladder("reserve", "run", "--yes", "-b", "billing").code == 0
        skills.write("wording/instructions.md", "Other words.")
        assert self.states(skills) == dict.fromkeys(SKILLS, "spent") | {"apart": "fresh"}

    def test_a_task_of_one_run_set_cannot_be_held_out_for_another(self, skills):
        pair = {"positive": {"prompt": "New."}, "negative": {"prompt": prompt("shipping", 0)}}
        skills.write("reserve/hiring/level-1/new.yaml", pair)
        done = skills.ladder("freeze")
        assert (done.code, "in another behaviour's run-set" in done.err) == (4, True)

    def test_a_held_out_task_that_joins_another_run_set_is_spent(self, skills):
        pair = {"positive": {"prompt": "New."}, "negative": {"prompt": prompt("shipping", 1)}}
        skills.write("scenarios/hiring/level-1/new.yaml", pair)
        assert self.states(skills) == {"billing": "spent", "shipping": "spent", "hiring": "fresh"}
        assert skills.ladder("freeze").code == 4
        skills.ladder("run", "--draft", "-b", "hiring")
        (skills.root / "scenarios/hiring/level-1/new.yaml").unlink()
        assert self.states(skills) == {"billing": "spent", "shipping": "spent", "hiring": "fresh"}
        done = skills.ladder("reserve", "run", "--yes", "--json")
        assert (done.code, statuses(done)["hiring"]) == (3, "pass")

    def test_a_task_that_has_left_a_run_set_cannot_be_held_out_for_another(self, skills):
        pair = {"positive": {"prompt": "New."}, "negative": {"prompt": "Tuned on."}}
        path = skills.write("scenarios/billing/level-1/new.yaml", pair)
        skills.ladder("freeze")
        path.unlink()
        skills.write("reserve/hiring/level-1/new.yaml", pair | {"positive": {"prompt": "Other."}})
        assert skills.ladder("freeze").code == 4

    def test_a_promotion_takes_the_pairs_that_share_its_tasks(self, skills):
        moved = skills.ladder("promote", "billing/case-1", "--json").json["moved"]
        assert {each["pair"] for each in moved} == {f"{name}/case-1" for name in SKILLS}
        assert (skills.root / "scenarios/hiring/level-1/case-1.yaml").exists()
        assert (skills.ladder("freeze", "--check").code, self.states(skills)) == (0, {})

    @pytest.mark.parametrize("seed", range(3))
    def test_drafts_that_share_a_task_are_dealt_the_same_way(self, skills, seed):
        for number in range(10, 14):
            for name, other in (("billing", "hiring"), ("hiring", "billing")):
                sides = {"positive": name, "negative": other}
                pair = {side: {"prompt": prompt(skill, number)} for side, skill in sides.items()}
                skills.write(f"inbox/{name}/level-1/new-{number}.yaml", pair)
        moved = skills.ladder("accept", "--all", "--json", "--seed", seed).json["moved"]
        held = sorted(e["pair"].partition("/")[2] for e in moved if e["folder"] == "reserve")
        assert (len(held), held[::2]) == (4, held[1::2])
        assert set(self.states(skills).values()) == {"fresh"}
