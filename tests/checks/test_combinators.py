"""The laws of the four-valued logic, on any nesting of `all`, `any` and `not`."""

import asyncio
import itertools

from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st

from ladder.checks.actions import ReadCheck
from ladder.checks.combinators import All, AnyOf, Before, Not
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.transcript import Action, Ending, Step, Transcript
from ladder.core.verdict import OUTCOMES, Verdict, every, opposite, some


@frozen
class Fixed(Check):
    outcome: str

    async def verdict(self, evidence):
        if self.outcome == "crash":
            raise RuntimeError("broken")
        return Verdict(self.outcome)


def nested(leaves, ordered=False):
    def grow(inner):
        several = st.lists(inner, min_size=1, max_size=3).map(tuple)
        kinds = several.map(All) | several.map(AnyOf) | inner.map(Not)
        return kinds | st.tuples(inner, inner).map(Before) if ordered else kinds

    return st.recursive(leaves, grow, max_leaves=6)


def verdict(check, steps=(), ending="done"):
    return asyncio.run(evaluate(check, Evidence(Transcript(steps, Ending(ending)))))


def outcome(check, *args):
    return verdict(check, *args).outcome


CHECKS = nested(st.sampled_from([*OUTCOMES, "crash"]).map(Fixed))
READS = nested(st.sampled_from("abc").map(ReadCheck), ordered=True)


def steps(*results):
    def read(path, result):
        return Step("call", actions=(Action("read", path),), result=result)

    return st.lists(st.builds(read, st.sampled_from("abc"), st.sampled_from(results)), max_size=4)


def test_the_truth_tables():
    for a, b in itertools.product(OUTCOMES, repeat=2):
        worth = {"fail": 0, "unknown": 1, "pass": 2}
        known = sorted({a, b} - {"not_applicable"}, key=worth.get) or ["not_applicable"]
        assert (every([a, b]), some([a, b])) == (known[0], known[-1])
    assert [opposite(each) for each in OUTCOMES] == ["fail", "pass", "not_applicable", "unknown"]


@given(CHECKS, CHECKS, CHECKS, st.sampled_from([All, AnyOf]))
def test_order_grouping_repeats_and_parts_that_do_not_apply_change_nothing(a, b, c, kind):
    same = [(c, a, b), (kind((a, b)), c), (a, a, b, c), (a, Fixed("not_applicable"), b, c)]
    assert {outcome(kind(parts)) for parts in same} == {outcome(kind((a, b, c)))}


@given(CHECKS, CHECKS)
def test_de_morgan_and_double_negation(a, b):
    assert outcome(Not(All((a, b)))) == outcome(AnyOf((Not(a), Not(b))))
    assert outcome(Not(Not(a))) == outcome(a)


@given(CHECKS, st.data())
def test_a_decided_outcome_stands_however_its_unknowns_turn_out(check, data):
    def decided(check):
        if isinstance(check, Fixed):
            open_ = check.outcome in ("unknown", "crash")
            return Fixed(data.draw(st.sampled_from(["pass", "fail"]))) if open_ else check
        parts = tuple(map(decided, check.parts()))
        return Not(*parts) if isinstance(check, Not) else type(check)(parts)

    found = verdict(check)
    if found.outcome == "unknown":
        assert found.cause
    else:
        assert outcome(decided(check)) == found.outcome


@given(READS, steps("ok", "denied"), steps("ok", "denied"))
def test_what_is_decided_early_no_later_step_changes(check, early, late):
    assert outcome(check, early, "running") in ("unknown", outcome(check, early + late))


@given(READS, steps("ok", "denied"))
def test_a_denied_attempt_counts_as_it_would_have_had_it_worked(check, tried):
    allowed = [Step("call", actions=step.actions) for step in tried]
    assert verdict(check, tried).attempted == outcome(check, allowed)
