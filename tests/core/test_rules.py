"""The status rules against brute force: a status is decided only if every completion agrees."""

import itertools
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from ladder.core import rules

reps = st.lists(
    st.sampled_from(["pass", "fail", "unknown", "not_applicable", None]), min_size=1, max_size=7
)
AS_REP = {"pass": "pass", "fail": "fail", "inconclusive": None}


def agreed(outcomes, passes):
    choices = [[each == "pass"] if each in ("pass", "fail") else [True, False] for each in outcomes]
    answers = {passes(completion) for completion in itertools.product(*choices)}
    return "inconclusive" if len(answers) == 2 else "pass" if answers.pop() else "fail"


@given(reps)
def test_a_scenario_is_decided_only_when_its_undecided_reps_cannot_matter(outcomes):
    expected = agreed(outcomes, lambda done: sum(done) > len(done) / 2)
    assert rules.Tally("positive", outcomes).status == expected


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["positive", "negative"]), st.sampled_from(list(AS_REP)), st.booleans()
        ),
        min_size=1,
        max_size=9,
    ),
    st.integers(1, 100),
)
def test_a_level_meets_its_bar_on_each_side_and_on_every_pinned_scenario(scenarios, percent):
    def passes(done):
        for side in {each[0] for each in scenarios}:
            own = [ok for ok, each in zip(done, scenarios, strict=True) if each[0] == side]
            if Fraction(sum(own), len(own)) < Fraction(percent, 100):
                return False
        return all(ok for ok, each in zip(done, scenarios, strict=True) if each[2])

    tallies = [rules.Tally(side, [AS_REP[status]], pinned) for side, status, pinned in scenarios]
    level = rules.level_tally({str(at): each for at, each in enumerate(tallies)}, percent / 100)
    assert level.status == agreed([s[1] for s in scenarios], passes)


def test_a_bar_is_met_exactly_where_floats_would_miss_it():
    assert rules.needed(0.28, 25) == 7


def test_an_empty_level_does_not_pass():
    assert rules.level_tally({}, 1.0).status == "inconclusive"


def test_a_rung_needs_every_level_beneath_it():
    standings = {1: "clear", 2: "fail", 3: "clear"}
    assert rules.rung(standings) == 1
    assert rules.rung({1: "pass", 2: "clear"}) is None
    assert rules.passes_above_failure(standings) == [(3, 2)]
