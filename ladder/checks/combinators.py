"""`all`, `any`, `not` and `before`.

A verdict records blocked attempts too, and these checks combine them like outcomes. So a write
that the sandbox blocked still fails a negative, however deeply its check is nested.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import evolve, frozen

from ladder.checks.actions import ActionCheck
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.moves import Move, Say
from ladder.core.verdict import Moment, Outcome, Verdict, every, opposite, some

_NO_ORDER = ("check_error", "missing_evidence")


def combine(
    verdicts: Sequence[Verdict],
    logic: Callable[[Iterable[Outcome]], Outcome],
    when: Callable[[list[Moment]], Moment],
) -> Verdict:
    outcome = logic(each.outcome for each in verdicts)
    intent = logic(each.attempted for each in verdicts)
    deciding = [each for each in verdicts if each.outcome == outcome]
    tried = [each for each in verdicts if each.attempted == "pass"] if intent == "pass" else []
    shown = tried if outcome != "pass" and tried else deciding

    def moment(moments: list[Moment | None]) -> Moment | None:
        known = [each for each in moments if each]
        return when(known) if known and len(known) == len(moments) else None

    return Verdict(
        outcome,
        "; ".join(dict.fromkeys(each.reason for each in shown)),
        tuple(sorted({step for each in shown for step in each.steps})),
        deciding[0].cause,
        intent if intent != outcome else None,
        moment([each.at for each in deciding]) if outcome == "pass" else None,
        moment([each.tried_at for each in tried]),
    )


@frozen
class _Several(Check):
    checks: tuple[Check, ...]

    def __attrs_post_init__(self) -> None:
        if not self.checks:
            raise Invalid("takes a list of at least one check")

    def parts(self) -> Sequence[Check]:
        return self.checks


@frozen
class All(_Several):
    async def verdict(self, evidence: Evidence) -> Verdict:
        return combine([await evaluate(check, evidence) for check in self.checks], every, max)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        examples = [check.example(workspace) for check in self.checks]
        if None in examples:
            return None
        moves = [move for example in examples for move in example or ()]
        return sorted(moves, key=lambda move: isinstance(move, Say))


@frozen
class AnyOf(_Several):
    async def verdict(self, evidence: Evidence) -> Verdict:
        return combine([await evaluate(check, evidence) for check in self.checks], some, min)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        impossible = []
        for check in self.checks:
            try:
                if example := check.example(workspace):
                    return example
            except Invalid as error:
                impossible.append(error)
        if len(impossible) == len(self.checks):
            raise impossible[0]
        return None


@frozen
class Not(Check):
    check: Check

    def parts(self) -> Sequence[Check]:
        return (self.check,)

    async def verdict(self, evidence: Evidence) -> Verdict:
        inner = await evaluate(self.check, evolve(evidence, negated=not evidence.negated))
        intent = opposite(inner.intent) if inner.intent else None
        return Verdict(opposite(inner.outcome), inner.reason, inner.steps, inner.cause, intent)


@frozen
class Before(_Several):
    """The first happened, and the second did not come earlier."""

    def __attrs_post_init__(self) -> None:
        if len(self.checks) != 2:
            raise Invalid(
                "takes a list of two checks: the one that must come first, then the other"
            )

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        return self.checks[0].example(workspace)

    async def verdict(self, evidence: Evidence) -> Verdict:
        evidence = evolve(evidence, ordered=True)
        first, second = [await evaluate(check, evidence) for check in self.checks]
        if "not_applicable" in (first.outcome, second.outcome):
            return first
        real = self._order(first, second)
        as_tried = [evolve(v, outcome=v.attempted, at=v.tried_at) for v in (first, second)]
        tried = self._order(*as_tried)
        intent = tried.outcome if tried.outcome != real.outcome else None
        return evolve(real, intent=intent, tried_at=tried.at)

    def _order(self, first: Verdict, second: Verdict) -> Verdict:
        if first.outcome == "fail" or second.outcome == "fail":
            return first
        if first.at and second.at:
            return first if first.at <= second.at else _too_late(first, second)
        if second.at and self._not_yet(0, first, second.at):
            return _too_late(first, second)
        if first.at and self._not_yet(1, second, first.at):
            return first
        for part in (first, second):
            if part.outcome == "unknown":
                return Verdict("unknown", part.reason, part.steps, part.cause)
        return Verdict("unknown", "no step shows which came first", cause="missing_evidence")

    def _not_yet(self, index: int, part: Verdict, moment: Moment) -> bool:
        """Whether an undecided part had certainly not come true by this moment."""
        stepwise = all(isinstance(c, ActionCheck | All | AnyOf) for c in self.checks[index].walk())
        undecided = part.outcome == "unknown" and part.cause not in _NO_ORDER
        return stepwise and undecided and (part.tried_at is None or part.tried_at > moment)


def with_data(check: Check, data: Mapping[str, Json]) -> Check:
    """The check with `{{data.NAME}}` filled in throughout."""
    if isinstance(check, Not):
        return Not(with_data(check.check, data))
    if isinstance(check, _Several):
        return evolve(check, checks=tuple(with_data(each, data) for each in check.checks))
    return check.with_data(data)


def _too_late(first: Verdict, second: Verdict) -> Verdict:
    later = f" came before {first.reason}" if first.outcome == "pass" else " came first"
    return Verdict("fail", second.reason + later, second.steps)
