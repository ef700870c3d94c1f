"""`latency` and `cost`. Part of a measure can show that it is over, and never that it is under."""

from typing import ClassVar

from attrs import frozen

from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid
from ladder.core.fields import Seconds
from ladder.core.transcript import Unknown
from ladder.core.verdict import Verdict


class Measure(Check):
    """A check of what ladder measured, which no written step can show."""

    spread: ClassVar[bool] = True


@frozen
class Latency(Measure):
    """Each reply came within this many seconds of the message that it answers."""

    max: Seconds

    async def verdict(self, evidence: Evidence) -> Verdict:
        transcript = evidence.transcript
        asked = transcript.asked_at
        turns = [index for index, at in enumerate(asked) if at >= evidence.since]
        timed = {
            index: each.seconds
            for index, each in enumerate(transcript.exchanges)
            if index in turns and each.seconds is not None
        }
        slowest = max(timed, key=timed.__getitem__, default=0)
        which = f"the reply on turn {slowest + 1}" if len(turns) > 1 else "the reply"
        if timed and timed[slowest] > self.max:
            reason = f"{which} took {timed[slowest]:g} s, over the most of {self.max:g} s"
            return Verdict("fail", reason, (asked[slowest] + 1,))
        evidence.finished()
        cut = transcript.ending.kind == "within" and transcript.steps[-1].kind != "say"
        if cut or not timed or len(timed) < len(turns):
            why = "`within` ended the trial before the reply" if cut else "the reply was not timed"
            raise Unknown("missing_evidence", why)
        longest = ", the longest" * (len(turns) > 1)
        return Verdict("pass", f"{which} took {timed[slowest]:g} s{longest}")


@frozen
class Cost(Measure):
    """What the agent spent, in US dollars, without its judges and its simulated user."""

    max: float

    def __attrs_post_init__(self) -> None:
        if self.max < 0:
            raise Invalid("must be dollars, at least 0", self.max, ["max"])

    async def verdict(self, evidence: Evidence) -> Verdict:
        least, whole = _spent(evidence)
        # Sums of floats drift, and 0.1 + 0.2 is not over 0.3.
        if round(least, 10) > self.max:
            if evidence.transcript.ending.kind == "within":
                reason = f"cost ${least:.4g}, but some of that may be for turns past `within`"
                raise Unknown("missing_evidence", reason)
            amount = f"{'' if whole else 'at least '}${least:.6g}"
            return Verdict("fail", f"cost {amount}, over the most of ${self.max:g}")
        evidence.finished()
        if not whole:
            reason = "the cost is not known in full: usage went unreported, or a model has no price"
            raise Unknown("missing_evidence", reason)
        return Verdict("pass", f"cost ${least:.6g}")


def _spent(evidence: Evidence) -> tuple[float, bool]:
    """The least that the trial or the turn cost, and whether that is all."""
    transcript = evidence.transcript
    if evidence.later is None:
        usage = transcript.spent
        return usage.cost or 0, usage.cost is not None and not usage.unknown
    turn = len(transcript.asked_at)
    totals = [0, *(each.cost for each in transcript.exchanges)][turn - 1 : turn + 1]
    match totals:
        case [int() | float() as before, int() | float() as after]:
            return after - before, True
    return 0, False
