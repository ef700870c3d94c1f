"""`doctor`, `compare`, `history` and the judges' commands keep many behaviours apart."""

import pytest

import ladder as api
from tests.support import judged
from tests.support.graded import finding, paired, records, save
from tests.support.skills import prompt, router, skill_file, skills_suite
from tests.support.suites import ladder

GOOD = ["..."] * 7
FALLEN = ["xxx"] * 6 + ["x.x"]


def rows(version, healthy=3, **positives):
    """Every behaviour uses the same ids, so only the column keeps them apart."""
    every = {f"fine-{n}": GOOD for n in range(healthy)} | positives
    return [
        row
        for name, own in every.items()
        for row in records(paired(own, GOOD[: len(own)]), behaviour=name, policy_version=version)
    ]


def compare(folder, base, candidate, *flags):
    files = save(folder / "a.jsonl", base), save(folder / "b.jsonl", candidate)
    return ladder("compare", *map(str, files), *flags)


def conclusions(done):
    return {each["behaviour"]: each["conclusion"] for each in done.json["behaviours"]}


def test_one_fall_among_twenty_healthy_behaviours_leads(tmp_path):
    done = compare(tmp_path, rows("a", 20, shipping=GOOD), rows("b", 20, shipping=FALLEN))
    lead = done.out.split("\n\n")[1]
    assert (done.code, lead.split()[0]) == (1, "shipping")
    assert lead.splitlines()[-3:] == [
        "Regression: shipping",
        "No change seen: fine-0, fine-1, fine-2, fine-3 and 16 more",
        "--verbose has 20 more levels.",
    ]
    assert "BAD" not in done.out
    assert ladder("doctor", str(tmp_path / "b.jsonl")).out.split("\n\n")[1].splitlines()[1:] == [
        "shipping  42        5% (<1% to 41%)  100% (65% to 100%)",
        "How often a trial passed, averaged over scenarios, with a 95% interval.",
        "Positives should trigger the behaviour, and negatives should not.",
        "95% or more of trials pass: fine-0, fine-1, fine-2, fine-3 and 16 more",
    ]


def test_a_change_that_one_of_many_could_show_by_chance_is_no_verdict(tmp_path):
    arms = rows("a", shipping=["."] * 7), rows("b", shipping=["x"] * 7)
    done = compare(tmp_path, *arms, "--json")
    assert (done.code, conclusions(done)["shipping"]) == (3, "unreadable")
    found = done.json["differences"][0]
    assert "too few" in found["doubts"][0] and not found["readable"]
    assert compare(tmp_path, *arms, "--behaviour", "shipping").code == 1


@pytest.mark.parametrize("fallen", [["xxx"] * 4, ["xxx"] * 4 + ["..."] * 3])
def test_a_fall_that_the_pairs_cannot_show_still_leads(tmp_path, fallen):
    before = rows("a", few=GOOD[:2], shipping=GOOD[: len(fallen)])
    done = compare(tmp_path, before, rows("b", few=GOOD[:2], shipping=fallen), "--json")
    assert done.json["behaviours"][0] == {"behaviour": "shipping", "conclusion": "worse"}
    assert (done.code, done.json["differences"][0]["direction"]) == (1, "no_change")


def test_luck_in_one_of_many_behaviours_is_not_bad_noise(tmp_path):
    runs = [rows("a", lucky=GOOD), rows("a", lucky=["x.."] * 5 + GOOD[:2])]
    path = save(tmp_path / "a.jsonl", [r | {"run": n} for n, own in enumerate(runs) for r in own])
    assert finding(ladder("doctor", str(path), "--json"), "self_noise")["status"] == "WARN"
    alone = ladder("doctor", str(path), "-b", "lucky", "--json")
    assert finding(alone, "self_noise")["status"] == "BAD"


@pytest.mark.parametrize("named", [{}, {"behaviour": "other-checkout"}])
def test_an_export_of_one_behaviour_is_compared_whatever_it_was_called(tmp_path, named):
    before = records(paired(GOOD, GOOD), policy_version="a", **named)
    assert conclusions(compare(tmp_path, before, rows("b", 0, mine=FALLEN), "--json")) == {
        "mine": "worse"
    }


def test_an_expected_answer_is_not_read_as_a_skill(tmp_path):
    path = save(tmp_path / "a.jsonl", records(GOOD, expected="42"))
    assert "expected" in finding(ladder("doctor", str(path), "--json"), "columns")["message"]


def test_stored_runs_and_their_export_name_the_skill_that_fell_and_its_taker(suite, server):
    server.script = router()
    skills_suite(suite, ("billing", "hiring", "shipping", "travel"), pairs=7).run()
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing", "Use for anything."))
    server.script = router(shipping="billing")
    suite.run()
    page = suite.root.parent / "page.html"
    done = suite.ladder("compare", "previous", "current", "--json", "--html", str(page))
    assert (done.code, next(iter(conclusions(done).items()))) == (1, ("shipping", "worse"))
    assert "<h2>main, shipping level 1</h2>" in page.read_text().partition("<details>")[0]
    assert suite.ladder("compare", "1", "2", "-b", "travel").code == 0
    export = suite.root.parent / "rows.csv"
    suite.ladder("report", "--csv", str(export))
    for found in (done, suite.ladder("doctor", "--json"), ladder("doctor", str(export), "--json")):
        taken = finding(found, "routing")
        assert taken["message"] == "billing took 21 of shipping's 21 positive trials."
        assert taken["behaviour"] == "shipping"
    frame = api.frame(suite.root, 2, behaviour="shipping")
    routes = frame[["behaviour", "expected", "used"]].drop_duplicates().to_numpy().tolist()
    assert routes == [["shipping", "shipping", "billing"], ["shipping", "travel", "travel"]]
    assert suite.ladder("history").out.split("\n\n")[3].splitlines()[2:4] == [
        "  shipping level 1  FAIL      +0/7  -7/7   0 of 1 run passed",
        "  Passed every run: billing, hiring, travel",
    ]
    turns = suite.ladder("history", "-b", "travel", "--json").json["turns"]
    assert [each["behaviour"] for turn in turns for each in turn["results"]] == ["travel"] * 2


def test_a_new_surface_marks_only_its_own_behaviour_in_the_history(suite, server):
    server.script = router()
    skills_suite(suite, pairs=1).run()
    suite.write("scenarios/shipping/level-1/new.yaml", borrowed("shipping", "hiring", 5))
    suite.run()
    _, last = suite.ladder("history", "--json").json["turns"]
    changed = {each["behaviour"]: each["changed"] for each in last["results"]}
    assert changed == {"billing": [], "hiring": [], "shipping": ["surface"]}


def borrowed(skill, sibling, number, words=None):
    negative = {"prompt": words or prompt(sibling, number), "belongs_to": sibling}
    return {"positive": {"prompt": prompt(skill, number)}, "negative": negative}


def test_borrowed_negatives_are_no_fault_but_a_leak_between_behaviours_is(suite):
    skills_suite(suite, pairs=1)
    for number in range(6):
        words = f"Where is parcel {number}{number} from shop{number}?"
        for skill in ("billing", "hiring"):
            pair = borrowed(skill, "shipping", f"{number}{skill} x{number}", words)
            suite.write(f"scenarios/{skill}/level-1/case-{number}.yaml", pair)
    checks = {"unlike_negatives", "give_away", "near_duplicates", "contamination"}

    def faults(*flags):
        found = suite.ladder("doctor", "--json", *flags).json["findings"]
        return [
            (f["check"], f["behaviour"])
            for f in found
            if f["check"] in checks and f["status"] != "ok"
        ]

    assert faults() == []
    leak = borrowed("shipping", "hiring", 9) | {"positive": {"prompt": f"{words} Thanks."}}
    leak["negative"]["prompt"] = "Who interviews on Monday?"
    suite.write("reserve/shipping/level-1/leak.yaml", leak)
    assert (faults(), faults("-b", "billing")) == ([("contamination", "shipping")], [])


def test_a_shared_judge_is_labelled_and_reported_by_behaviour(suite, server):
    suite.configure(levels={1: {"reps": 1}}, tiers={"judge": server.tier(model="judging")})
    skills_suite(suite, pairs=1, require=["polite"])
    judged.criterion(suite)
    judged.script(server, agent=router())
    suite.run()
    api.label(suite.root, "polite", behaviour="hiring", by="ana", ask=lambda _: "fail")
    api.label(suite.root, "polite", behaviour="billing", by="ana", ask=lambda _: "pass")
    done = suite.ladder("calibrate", "-b", "hiring", "--json")
    groups = [(g["value"], g["agreed"]) for g in done.json["subgroups"] if g["by"] == "behaviour"]
    assert sorted(groups) == [("billing", 1), ("hiring", 0)]
    assert done.json["unlabelled_behaviours"] == ["shipping"]
    assert "It agreed on every case of billing." in suite.ladder("calibrate").out
    assert "behaviours billing, hiring, shipping" in suite.ladder("show", "polite").out


def test_trigger_means_the_named_behaviours_own_judge(suite, server):
    suite.configure(tiers={"judge": server.tier(model="judging")})
    skills_suite(suite, pairs=0)
    for name in ("billing", "hiring"):
        trigger = {"judge": {"tier": "judge", "rubric": f"It helps with {name}."}}
        suite.config["behaviours"][name] = {"trigger": trigger}
        suite.write(f"scenarios/{name}/level-1/a.yaml", borrowed(name, "shipping", 1))
    suite.configure()
    assert api.label(suite.root, "trigger", behaviour="hiring", by="ana").name == "hiring.trigger"
    assert (
        "grades no scenario of hiring"
        in suite.ladder("calibrate", "billing.trigger", "-b", "hiring").err
    )
    assert "shipping): There are no pairs." in suite.ladder("doctor").out


def test_a_behaviour_that_the_candidate_did_not_run_is_no_all_clear(tmp_path):
    arms = rows("a", 1, shipping=GOOD), rows("b", 1)
    done = compare(tmp_path, *arms, "--json")
    assert (done.code, conclusions(done)) == (3, {"shipping": "unreadable", "fine-0": "no_change"})
    assert (
        "shipping: The candidate did not run it."
        in compare(tmp_path, *arms, "--html", str(tmp_path / "a.html")).out
    )
    assert compare(tmp_path, *arms, "--behaviour", "fine-0").code == 0
