"""Evidence by scenario: what an edit makes stale, `--changed` and `--until-clear`."""

import shutil
from dataclasses import replace

import pytest

from tests.support.git import Repository
from tests.support.server import call, error, say
from tests.support.skills import SKILLS, prompt, router, skill_file, skills_suite, statuses
from tests.support.suites import good, never

ALL_CLEAR = dict.fromkeys(SKILLS, "clear")


def status(suite, *args):
    return suite.ladder("status", "--json", *args)


def stale(suite):
    return sorted(id for id, each in status(suite).scenarios.items() if each["status"] == "stale")


def test_until_clear_plays_five_trials_of_each_and_then_none(suite, server):
    assert suite.ladder("run", "--until-clear", "--plan", "--json").json["trials"] == 10
    done = suite.run("--until-clear")
    assert (done.code, done.status, done.json["runs"]) == (0, "clear", [1, 2])
    assert (server.trials, len(server.requests)) == (10, 10)
    assert {(each["score"], each["settled"]) for each in done.scenarios.values()} == {(5, True)}
    assert "Nothing to run" in suite.ladder("run", "--until-clear").out
    assert server.trials == 10


@pytest.mark.parametrize(
    ("script", "code"), [(never, 1), (lambda r: call("list_dir", path="."), 3)]
)
def test_until_clear_gives_up_at_minus_twelve(suite, server, script, code):
    suite.tier(max_turns=2)
    server.script = script
    done = suite.run("--until-clear")
    assert (done.code, done.scenarios["queue/positive"]["score"], server.trials) == (code, -12, 8)
    assert (suite.run("--until-clear").code, server.trials) == (code, 8)


def test_until_clear_gives_up_after_thirty_trials(suite, server):
    suite.tier(concurrency=1)
    positives = []

    def three_in_four(request):
        positives.extend([1] * ("architecture" in request.prompt))
        return good(request) if len(positives) % 4 != 1 else never(request)

    server.script = three_in_four
    done = suite.run("--until-clear")
    assert (done.code, done.status, len(positives)) == (3, "pass", 30)
    assert "Gave up on queue/positive" in done.json["notices"][0]


def test_until_clear_plays_only_what_the_bar_needs(suite, server):
    suite.pair("other")
    suite.configure(levels={1: {"bar": 0.5}})
    assert (suite.run("--until-clear").status, server.trials) == ("clear", 10)


@pytest.mark.parametrize("again", [["--resume"], ["--until-clear", "--resume"], ["--until-clear"]])
@pytest.mark.parametrize("most", [3, 8, 9])
def test_one_budget_covers_all_the_runs_and_the_rest_can_follow(suite, server, most, again):
    suite.tier(concurrency=1)
    assert (suite.run("--until-clear", "--max-trials", most).code, server.trials) == (3, most)
    assert (suite.run(*again).status, server.trials) == ("clear", 10)


def test_one_limit_on_cost_covers_all_the_runs(suite, server):
    suite.tier(concurrency=1, model="gpt-4o")
    done = suite.run("--until-clear", "--max-cost", 0.03)
    assert (done.code, len(server.requests)) == (3, 9)


def test_until_clear_climbs_no_further_than_it_can_clear(suite, server):
    suite.configure(levels={2: {}, 3: {}})
    suite.pair("hard", 2, positive={"prompt": "An unnoticed cue."})
    suite.pair("top", 3)
    done = suite.run("--until-clear", "--climb")
    assert [each["status"] for each in done.json["levels"]] == ["clear", "fail", "not_run"]


def test_a_plain_resume_goes_on_with_all_that_was_asked(suite, server):
    suite.configure(levels={2: {}})
    suite.pair("hard", 2, positive={"prompt": "An unnoticed cue."})
    assert suite.run("--until-clear", "--climb", "--max-trials", 3).code == 3
    done = suite.run("--resume")
    assert (done.code, [each["status"] for each in done.json["levels"]]) == (1, ["clear", "fail"])


def test_the_plan_is_what_is_played_if_all_pass(suite, server):
    suite.configure(levels={1: {"reps": 15}})
    planned = suite.ladder("run", "--until-clear", "--plan", "--json").json["trials"]
    assert (suite.run("--until-clear").status, planned, server.trials) == ("clear", 16, 16)


def test_the_advice_for_a_scenario_that_was_given_up_on_plays_trials(suite, server):
    for server.script in (never, never, good):
        suite.run()
    assert status(suite).json["next"] == "ladder run --level 1 --tier main"


def test_no_rung_is_built_from_two_models(suite, server):
    suite.configure(levels={2: {}})
    suite.pair("hard", 2)
    suite.run("--until-clear", "--level", 1)
    server.script = lambda r: replace(good(r), model="newer")
    suite.run("--until-clear", "--level", 2)
    assert [(e["status"], e["moved"]) for e in status(suite).json["levels"]] == [
        *(("stale", ["model"]), ("clear", []))
    ]


def test_no_rung_is_built_from_two_servers(suite, server, monkeypatch):
    suite.configure(levels={2: {}}, tiers={"main": {"agent": "openai", "model": "scripted"}})
    suite.pair("hard", 2)
    monkeypatch.setenv("OPENAI_API_KEY", "a-dummy-key")
    for level, host in ((1, "127.0.0.1"), (2, "localhost")):
        monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("127.0.0.1", host))
        assert suite.run("--until-clear", "--level", level).code == 0
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert [each["status"] for each in status(suite).json["levels"]] == ["stale", "clear"]


def test_an_outage_is_no_trial_and_ends_the_attempt(suite, server):
    suite.tier(retries=0)
    assert suite.run().status == "pass"
    server.script = lambda request: error(500)
    done = suite.run("--until-clear")
    assert (done.code, done.scenarios["queue/positive"]["score"], server.trials) == (3, 3, 10)


def test_clear_does_not_survive_a_run_that_hit_the_turn_limit(suite, server):
    assert [suite.run().status for _ in range(2)] == ["pass", "clear"]
    server.script = lambda request: call("list_dir", path=".")
    assert (suite.run().code, status(suite).status) == (3, "inconclusive")


def test_a_run_of_one_scenario_counts_but_cannot_pass_its_level(suite, server):
    done = suite.run("--scenario", "queue/positive", "--reps", 5)
    assert (done.code, done.json["uncounted"], status(suite).status) == (0, "", "inconclusive")
    assert (suite.run("--changed").status, server.trials) == ("pass", 8)
    server.script = never
    suite.run("--scenario", "queue/positive", "--reps", 2)
    assert status(suite).status == "fail"


def test_runs_of_some_scenarios_cannot_clear_a_level_with_one_side(suite):
    suite.pair("queue", negative=None, unpaired="new")
    assert [suite.run("--scenario", "queue").code for _ in range(2)] == [0, 0]
    assert status(suite).status == "inconclusive"


def test_a_new_pair_is_all_that_is_run_again(suite, server):
    suite.run("--until-clear")
    suite.pair("other")
    suite.configure(levels={1: {"name": "renamed", "reps": 5}})
    assert (status(suite).status, stale(suite)) == ("stale", ["other/negative", "other/positive"])
    assert "Next: ladder run --changed" in suite.ladder("status").out
    assert (suite.run("--until-clear").status, server.trials) == ("clear", 20)


def test_status_says_what_is_stale_and_what_it_would_cost_even_in_a_clone(suite):
    suite.tier(model="gpt-4o")
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    suite.write("wording/instructions.md", "Other words.")
    said = (
        "Stale: 2 scenarios, since instructions changed. To run them takes 6 trials, about $0.03."
    )
    assert said in " ".join(suite.ladder("status").out.split())


def test_a_run_that_git_took_from_the_history_still_counts(suite, server):
    suite.run("--until-clear")
    git = Repository(suite.root)
    server.script = never
    suite.run()
    git("stash")
    assert (status(suite).status, git("status", "--porcelain").stdout) == ("fail", "")
    server.script = good
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    assert status(suite).scenarios["queue/positive"]["score"] == -1


def test_a_new_model_makes_the_scenarios_that_it_has_not_run_stale(suite, server):
    suite.run("--until-clear")
    server.script = lambda r: replace(good(r), model="newer")
    suite.run("--scenario", "queue/positive")
    assert (stale(suite), status(suite).json["levels"][0]["moved"]) == (
        ["queue/negative"],
        ["model"],
    )


class TestASkillsBody:
    @pytest.fixture
    def skills(self, suite, server):
        server.script = router(turns=2)
        return skills_suite(suite, pairs=1, reserve=1)

    def edit(self, suite, path="notes.md", text="More."):
        suite.write(f"wording/skills/billing/{path}", text)

    def needs_its_answer(self, suite):
        table = suite.config["behaviours"]["billing"] | {"require": [{"matches": "Done"}]}
        suite.configure(behaviours={"billing": table})

    @pytest.mark.parametrize("stop", [True, False])
    def test_stales_no_trial_that_was_decided_before_it_was_seen(self, suite, server, stop):
        server.script = router(turns=3)
        skills_suite(suite, stop_when_decided=stop)
        assert [suite.run().code, suite.run().code] == [0, 0]
        self.edit(suite)
        self.edit(suite, "SKILL.md", skill_file("billing") + "And more.")
        assert statuses(status(suite)) == ALL_CLEAR

    def test_stales_the_trials_that_went_on_from_it_until_it_is_put_back(self, skills):
        self.needs_its_answer(skills)
        skills.run("--until-clear")
        self.edit(skills)
        assert stale(skills) == ["billing/case-0/positive"]
        assert status(skills).json["stale"][0]["changed"] == ["skill billing"]
        (skills.root / "wording/skills/billing/notes.md").unlink()
        assert statuses(status(skills)) == ALL_CLEAR

    @pytest.mark.parametrize(
        ("path", "text"),
        [
            ("SKILL.md", skill_file("billing", "Use for bills.")),
            ("agents/openai.yaml", "policy: {}"),
        ],
    )
    def test_is_not_its_listing_which_every_trial_is_shown(self, skills, path, text):
        skills.run()
        self.edit(skills, path, text)
        assert len(stale(skills)) == 6

    @pytest.mark.parametrize("first", [call("search", pattern="tax"), call("list_dir", path=".")])
    def test_may_have_been_found_by_any_search(self, skills, server, first):
        server.script = lambda r: [
            first,
            call("use_skill", name=r.prompt.split()[2]),
            say("Done."),
        ][r.turn - 1]
        skills.run()
        self.edit(skills)
        assert len(stale(skills)) == 6

    def test_may_have_been_read_by_a_hook(self, skills):
        skills.write("wording/plugins/kit/hooks/hooks.json", '{"hooks": {}}')
        skills.write("wording/plugins/kit/skills/other/SKILL.md", skill_file("other"))
        skills.run()
        self.edit(skills)
        assert len(stale(skills)) == 6

    @pytest.mark.parametrize(
        ("path", "text"),
        [
            ("wording/instructions.md", "See @.claude/skills/billing/notes.md"),
            ("wording/skills/hiring/SKILL.md", skill_file("hiring", "Hire.\ncontext: fork")),
            ("prompt", "/kit:bill now"),
            ("files", {".claude/rules/a.md": "A rule."}),
        ],
    )
    def test_may_have_come_in_with_no_step_of_its_own(self, skills, server, path, text):
        side = {"prompt": prompt("hiring", 5), "require": [{"matches": "Done"}]}
        skills.write(path, text) if "/" in path else side.update({path: text})
        skills.write("scenarios/hiring/level-1/a.yaml", {"unpaired": "new", "positive": side})
        skills.run()
        self.edit(skills)
        assert "hiring/a/positive" in stale(skills)

    def test_is_known_under_a_name_with_a_space(self, suite, server):
        suite.write("wording/skills/Code Review/SKILL.md", "---\ndescription: Review.\n---\nLook.")
        first = call("use_skill", name="Code Review")
        server.script = lambda r: [first, say("Done.")][r.turn - 1]
        suite.run()
        suite.write("wording/skills/Code Review/notes.md", "More.")
        assert status(suite).status == "stale"

    def test_cannot_take_a_reserves_failure_and_leave_its_later_pass(self, skills, server):
        skills.ladder("freeze")
        for server.script in (
            lambda r: [call("list_dir", path="."), say("No.")][r.turn - 1],
            router(),
        ):
            assert skills.ladder("reserve", "run", "--yes").code == 1
        self.edit(skills)
        assert skills.ladder("reserve", "status", "--json").json["results"] == []

    def test_fells_all_the_trials_of_a_scenario_if_one_was_shown_it(self, skills, server):
        detour = [call("use_skill", name="billing"), call("use_skill", name="hiring"), say("Done.")]
        server.script = lambda request: detour[request.turn - 1]
        skills.run("--scenario", "hiring/case-0/positive")
        self.edit(skills)
        server.script = router(turns=2)
        skills.run("--scenario", "hiring/case-0/positive")
        assert status(skills).scenarios["hiring/case-0/positive"]["score"] == 3
        self.edit(skills, text="More still.")
        assert stale(skills) == ["hiring/case-0/positive"]

    def test_spends_only_the_reserve_that_was_shown_it(self, skills):
        def states():
            pairs = skills.ladder("reserve", "status", "--json").json["pairs"]
            return {each["pair"]: each["state"] for each in pairs}

        skills.ladder("freeze")
        skills.ladder("reserve", "run", "--yes")
        self.edit(skills)
        assert set(states().values()) == {"exposed"}
        self.needs_its_answer(skills)
        skills.ladder("freeze")
        skills.ladder("reserve", "run", "--yes", "-b", "billing")
        self.edit(skills, text="More still.")
        assert states()["billing/case-1"] == "spent"
