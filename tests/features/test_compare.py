import json

import pytest

from tests.support.graded import finding, paired, records, save
from tests.support.suites import always, good, ladder, never

LOW, HIGH = ["x.x", "xxx", "xxx"] * 4, ["...", "..x", "..."] * 4


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(base, candidate, *flags, before=None, after=None):
        shared = {"user_model": "user", "judge_model": "judge", "model": "agent"}
        base = records(base, **shared | {"policy_version": "a"} | (before or {}))
        candidate = records(candidate, **shared | {"policy_version": "b"} | (after or {}))
        paths = save(tmp_path / "base.jsonl", base), save(tmp_path / "candidate.jsonl", candidate)
        return ladder("compare", *(path.name for path in paths), *(flags or ["--json"]))

    return run


def test_the_sign_follows_the_stated_baseline_whatever_the_arms_are_called(compare):
    gain, loss = compare(LOW, HIGH), compare(HIGH, LOW)
    renamed = compare(LOW, HIGH, before={"policy_version": "z"})
    [up], [down] = gain.json["differences"], loss.json["differences"]
    assert (gain.code, loss.code, renamed.json["differences"]) == (0, 1, [up])
    assert up["delta"] == pytest.approx(7 / 9) and up["readable"]
    assert (down["delta"], down["low"]) == pytest.approx((-up["delta"], -up["high"]))
    assert len(up["gained"]) == len(down["lost"]) == 12
    assert {each["status"] for each in gain.json["findings"]} == {"ok"}


@pytest.mark.parametrize(
    ("check", "before", "after"),
    [
        ("arms_differ", {}, {"policy_version": "a"}),
        ("one_change", {"wording": "short"}, {"wording": "long", "model": "bigger"}),
        ("same_user", {}, {"user_model": "agent"}),
        ("same_judge", {}, {"judge_model": "kinder"}),
        ("same_surface", {"surface": "v1"}, {"surface": "v2"}),
        ("same_surface", {"prompt": "one"}, {"prompt": "two", "model": "bigger"}),
    ],
)
def test_unsound_arms_are_unreadable_and_the_number_is_still_given(compare, check, before, after):
    done = compare(HIGH, LOW, before=before, after=after)
    [found] = done.json["differences"]
    assert done.code == 3 and found["high"] < 0 and not found["readable"]
    assert done.json["findings"][0]["check"] == check
    assert found["reasons"] == [finding(done, check)["message"]]


def test_what_the_rows_do_not_record_is_a_warning(compare):
    bare = dict.fromkeys(("policy_version", "user_model", "judge_model"))
    done = compare(HIGH, LOW, before=bare, after=bare)
    assert done.code == 1
    warned = {each["check"] for each in done.json["findings"] if each["status"] == "WARN"}
    assert warned == {"arms_differ", "one_change", "same_judge", "same_user"}


def test_a_file_against_itself_or_one_that_mixes_policies_is_unreadable(tmp_path):
    plain = save(tmp_path / "a.jsonl", records(LOW))
    mixed = records(LOW, policy_version="a") + records(HIGH, policy_version="b")
    assert ladder("compare", plain, plain).code == 3
    assert ladder("compare", plain, save(tmp_path / "b.jsonl", mixed)).code == 3


def test_too_few_pairs_leave_only_the_answer_for_other_scenarios_open(compare):
    done = compare(["." * 100] * 4, ["x" * 100] * 4)
    [found] = done.json["differences"]
    assert (done.code, found["on_these_scenarios"], found["delta"]) == (1, "worse", -1)
    assert (found["readable"], found["pairs_needed"]) == (False, 6)
    assert compare(["x"] * 6, ["."] * 6).json["differences"][0]["readable"]


def test_five_broken_of_twelve_are_a_regression_that_the_pairs_cannot_show(compare):
    whole = ["..."] * 12
    done = compare(paired(whole, whole), paired(["xxx"] * 5 + whole[5:], whole))
    found, _ = done.json["differences"]
    assert (done.code, found["conclusion"], found["direction"]) == (1, "worse", "no_change")
    # One shuffle in 20 gives a scenario's failures to the candidate; two tails, and two sides.
    assert found["p_value"] == pytest.approx(4 / 20**5)


def test_trials_too_few_to_show_anything_are_not_no_change(compare):
    for candidate in (["."] * 4, ["x"] * 4):
        done = compare(["."] * 4, candidate)
        assert done.code == 3 and "too few" in done.json["differences"][0]["doubts"][0]


def test_a_fall_in_scores_that_never_reach_full_marks_is_seen(compare):
    marks = ["xxx"] * 4
    arms = ({"reward": reward, "outcome": None} for reward in (0.9, 0.6))
    assert compare(marks, marks, before=next(arms), after=next(arms)).code == 1


@pytest.mark.parametrize(("was", "now", "code"), [(0.876, 0.874, 0), (0.874, 0.826, 1)])
def test_scores_are_told_apart_by_their_distance(compare, was, now, code):
    before, after = ({"reward": reward, "outcome": None} for reward in (was, now))
    assert compare(["xxx"] * 10, ["xxx"] * 10, before=before, after=after).code == code


def test_a_conclusion_never_contradicts_the_rates_beside_it(compare):
    arms = ["." * 10] * 2 + ["x"] * 5, ["x" * 10] * 2 + ["."] * 5
    for done in (compare(*arms), compare(*reversed(arms))):
        assert done.code == 3 and "same reps" in done.json["differences"][0]["doubts"][0]


def test_scenarios_that_one_arm_lacks_do_not_make_too_few_trials_enough(compare):
    done = compare(["."] * 5, ["x"] * 5 + ["."] * 2)
    assert done.code == 3 and "too few" in done.json["differences"][0]["doubts"][0]


def test_a_conclusion_must_survive_counting_unknowns_both_ways(compare):
    assert compare(LOW, ["?..", *HIGH[1:]]).json["conclusion"] == "better"
    for candidate in (["??x"] * 12, HIGH[:2], ["???"] * 12):
        done = compare(LOW, candidate)
        assert done.code == 3
        assert "unknown" in done.json["differences"][0]["doubts"][0]
    for candidate in (["??."] * 12, HIGH[:6]):
        assert "unknown" in compare(LOW, candidate).json["differences"][0]["reasons"][0]
    done = compare(["..."] * 12, ["???"] * 2 + ["..."] * 10)
    assert (done.code, done.json["differences"][0]["now_unknown"]) == (3, ["task0", "task1"])


def test_reps_that_were_played_because_one_failed_are_no_evidence(compare):
    screened = ["x" * 12] + ["."] * 11
    assert compare(["..."] * 12, screened).code == 1
    assert compare(["..."] * 12, screened, after={"part": "against"}).code == 0


def test_a_cost_that_is_not_known_is_not_zero(compare):
    done = compare(HIGH, HIGH, before={"cost": 0.002, "tokens": 900}, after={"seconds": 4})
    was, now = done.json["base_per_trial"], done.json["candidate_per_trial"]
    assert (was["cost"], was["tokens"], was["seconds"]) == (pytest.approx(0.002), 900, None)
    assert (now["cost"], now["tokens"], now["seconds"]) == (None, None, 4)


def test_markdown_keeps_names_as_text(compare):
    arms = ({f"@team|<b>{n}": marks for n in range(4)} for marks in ("...", "xxx"))
    done = compare(*arms, "--markdown", "-", after={"markers": {"[a](b)": 1}})
    assert done.code == 1
    assert done.out.startswith("**Regression.** On these scenarios, the pass rate fell from 100%")
    assert "- Now failing: `@team|<b>0`, " in done.out


def test_scenarios_that_do_not_apply_are_left_out_and_are_no_unknowns(compare):
    [found] = compare(LOW + ["xxx"] * 30, HIGH + ["nnn"] * 30).json["differences"]
    assert (found["pairs"], found["readable"]) == (12, True)


def test_positives_that_rose_because_negatives_fell_are_a_regression(compare):
    done = compare(paired(LOW, HIGH), paired(HIGH, LOW))
    assert done.code == 1
    assert (
        "positives rose 78 points because the negatives fell"
        in finding(done, "trade_off")["message"]
    )
    assert finding(compare(paired(LOW, HIGH), paired(HIGH, HIGH)), "trade_off")["status"] == "ok"


def test_a_ceiling_is_no_evidence_of_a_gain_but_still_shows_a_loss(compare):
    same = compare(["..."] * 12, ["..."] * 12)
    assert (same.code, finding(same, "room_to_move")["status"]) == (0, "BAD")
    assert compare(["..."] * 12, LOW).code == 1


def test_a_criterion_can_regress_alone_and_more_differences_widen_each(compare):
    done = compare(HIGH, HIGH, before={"markers": {"polite": 1}}, after={"markers": {"polite": 0}})
    whole, polite = done.json["differences"]
    assert (done.code, polite["criterion"], polite["delta"]) == (1, "polite", -1)
    assert whole["high"] > compare(HIGH, HIGH).json["differences"][0]["high"]


def test_a_run_that_stopped_early_has_no_difference(compare):
    done = compare(HIGH, ["xx-"] + ["---"] * 11, after={"until_decided": True})
    [found] = done.json["differences"]
    assert (done.code, found["delta"]) == (3, None)
    assert "stopped early" in found["reasons"][0]


def test_arms_with_nothing_in_common_are_an_error(compare):
    done = compare({"a": "."}, {"b": "."})
    assert done.code == 2 and "no scenario in common" in done.err


def test_the_text_fits_80_columns(compare):
    markers = {"markers": {"cites-the-relevant-decision": 1}}
    done = compare(
        paired(HIGH, HIGH), paired(LOW, ["???"] * 12), "--", before=markers, after=markers
    )
    assert max(map(len, done.out.splitlines())) <= 80
    assert "WORSE" in done.out and "Now failing: p0/positive" in done.out


@pytest.fixture
def tuned(suite, server):
    """Run 1 never triggers. Run 2, on another wording, is right."""
    suite.configure(levels={1: {"reps": 1}}, tiers={"big": server.tier(model="big")})
    for name in "abcdefg":
        suite.pair(name)
    server.script = never
    suite.run()
    suite.write("wording/instructions.md", "Always read the records first.")
    server.script = good
    suite.run()
    return suite


def test_runs_and_wordings_name_the_same_arms(tuned):
    old = tuned.ladder("history", "--json").json["turns"][0]["wording"]
    arms = [(1, 2), ("previous", "current"), (old[:6], "run:2")]
    first, *others = (tuned.ladder("compare", *each, "--json").json for each in arms)
    assert [each["delta"] for each in first["differences"]] == [1, 0]
    assert all(each["differences"] == first["differences"] for each in others)
    assert tuned.ladder("compare", 2, 1).code == 1
    unknown = tuned.ladder("compare", "nothing", 2)
    assert unknown.code == 2 and "ladder history" in unknown.err
    assert "'main'" in tuned.ladder("compare", 1, 2, "--tier", "mian").err


def test_tiers_are_compared_on_one_wording_without_drafts(tuned, server):
    tuned.run("--tier", "big", "--wording", "none")
    assert (
        finding(tuned.ladder("compare", "main", "big", "--json"), "one_change")["status"] == "BAD"
    )
    server.script = always
    tuned.run("--tier", "big")
    server.script = good
    tuned.ladder("run", "--tier", "big", "--draft")
    done = tuned.ladder("compare", "main", "big", "--json")
    assert (done.code, [each["delta"] for each in done.json["differences"]]) == (1, [0, -1])
    assert "run 5 (draft)" in done.out
    assert "does not count (draft)" in tuned.ladder("compare", 2, 5, "--json").out


def test_a_changed_surface_or_checker_makes_stored_runs_unreadable(tuned):
    tuned.write("fixtures/app/main.py", "print('changed')\n")
    tuned.configure(behaviour={"trigger": {"read": "docs/**"}})
    tuned.run()
    done = tuned.ladder("compare", 1, 3, "--json")
    assert done.code == 3
    assert [finding(done, each)["status"] for each in ("same_surface", "same_judge")] == ["BAD"] * 2


def test_now_passing_takes_the_same_majority_as_a_level(tmp_path):
    def arm(name, **outcomes):
        rows = [
            {"scenario_id": id, "outcome": each} for id, own in outcomes.items() for each in own
        ]
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return path

    base = arm("base", once=["fail"] * 3, twice=["fail"] * 3)
    candidate = arm(
        "candidate",
        once=["pass", "not_applicable", "not_applicable"],
        twice=["pass", "pass", "not_applicable"],
    )
    [difference] = ladder("compare", base, candidate, "--json").json["differences"]
    assert difference["gained"] == ["twice"]


@pytest.mark.parametrize(("polite", "conclusion"), [(1, "better"), (0, "unreadable")])
def test_a_criterion_on_one_scenario_holds_back_the_answer_only_if_it_fell(
    tmp_path, polite, conclusion
):
    def arm(name, marks, score):
        rows = records([marks] * 2) + records({"one": marks}, markers={"polite": score})
        return save(tmp_path / name, rows)

    done = ladder("compare", arm("a.jsonl", "xxx", 1), arm("b.jsonl", "...", polite), "--json")
    assert done.json["conclusion"] == conclusion
    assert [each["conclusion"] for each in done.json["differences"]] == ["better", "unreadable"]
