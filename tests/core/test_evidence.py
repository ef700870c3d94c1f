"""The score, `settled` and a level's status, against the rules taken one trial at a time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.core import evidence, rules

runs = st.lists(st.text(".....x?n", max_size=5), max_size=12)


def one_at_a_time(runs, reps, clear_after):
    marks, score, settled, passed_in = "", 0, False, set()
    for run, own in enumerate(runs):
        for mark in own:
            marks += mark
            score = min(score + 1, 5) if mark == "." else score - 3 * (mark != "n")
            passed_in |= {run} if mark == "." else set()
            passes = marks[-reps:].count(".") > reps / 2
            reached = mark == "." and score == 5 and len(passed_in) >= clear_after
            settled = passes and (reached or (settled and score > 0))
    return score, settled, marks[-reps:]


@given(runs, st.integers(1, 11), st.integers(1, 4))
def test_a_standing_is_that_of_the_rules_applied_to_each_trial_in_turn(runs, reps, clear_after):
    found = evidence.standing(runs, reps, clear_after)
    assert (found.score, found.settled, found.latest) == one_at_a_time(runs, reps, clear_after)


@pytest.mark.parametrize(
    ("runs", "score", "settled"),
    [
        (["....."], 5, False),
        (["...", ".."], 5, True),
        (["...", "...", "x"], 2, True),
        (["...", "...", "x.x"], 0, False),
        (["...", "...", "???"], -4, False),
        (["x..", "...", "..."], 5, True),
    ],
)
def test_some_histories(runs, score, settled):
    found = evidence.standing(runs, 3, 2)
    assert (found.score, found.settled) == (score, settled)


def test_a_coin_flip_ever_settles_less_than_one_time_in_twenty():
    chances, settled = {0: 1.0}, 0.0
    for _ in range(400):
        after = {}
        for score, chance in chances.items():
            for moved in (score + 1, score - evidence.PENALTY):
                after[moved] = after.get(moved, 0) + chance / 2
        settled += after.pop(evidence.SETTLED_AT, 0)
        chances = after
    assert 0.047 < settled < 0.048


@pytest.mark.parametrize(
    ("reps", "marks"),
    [
        ([("pass", None), ("unknown", "transport"), ("pass", None)], ".."),
        ([("unknown", "turn_limit"), ("unknown", "cut"), ("unknown", "unjudged")], "??"),
        ([("pass", None), (None, None), ("pass", None), ("fail", None)], ".x"),
        ([("unknown", "budget"), ("pass", None)], ""),
    ],
)
def test_only_what_the_agent_did_is_marked_and_no_pass_overtakes_a_rep(reps, marks):
    assert evidence.marks_of(reps) == marks


@given(runs, st.integers(1, 3))
def test_the_next_reps_could_end_at_no_earlier_one(runs, clear_after):
    found = evidence.standing(runs, 1, clear_after)
    if not (found.settled or evidence.given_up(found, 0)):
        fewer = found.next_reps - 1
        assert fewer >= 0
        assert not evidence.standing([*runs, "." * fewer], 1, clear_after).settled
        assert not evidence.given_up(evidence.standing([*runs, "x" * fewer], 1, clear_after), 0)


def test_the_bar_needs_the_nearest_scenarios_and_every_pinned_one():
    scenarios = {id: rules.Tally("positive", (), pinned=id == "d") for id in "abcde"}
    marks = {"a": ["...", ".."], "b": ["..."], "c": ["."], "d": ["x"], "e": ["xxxx"]}
    standings = {id: evidence.standing(own, 3, 2) for id, own in marks.items()}
    assert sorted(evidence.needed_to_clear(scenarios, standings, 0.6, {})) == ["b", "d"]
    assert sorted(evidence.needed_to_clear(scenarios, standings, 0.6, {"b": 30})) == ["c", "d"]
    assert evidence.needed_to_clear(scenarios, standings, 1.0, {}) == []
