"""The `python` check: the user's function, from evidence to any of the four outcomes."""

import asyncio

from attrs import frozen

from ladder.core import limits
from ladder.core.check import Check, Evidence
from ladder.core.fields import Function
from ladder.core.transcript import Unknown
from ladder.core.verdict import OUTCOMES, Verdict
from ladder.workspace import code
from ladder.workspace.importer import RunsSuiteCode


@frozen
class Python(Check, RunsSuiteCode):
    """It returns a bool, an outcome's name, either of those with a reason, or a `Verdict`."""

    function: Function

    needs = "code"

    def sources(self) -> tuple[str, ...]:
        return (self.function,)

    async def verdict(self, evidence: Evidence) -> Verdict:
        # A function cannot be relied on to know that absence proves nothing in a cut transcript.
        evidence.finished()
        async with asyncio.timeout(limits.CHECK_SECONDS):
            answer = await code.call(self.load(self.function), evidence)
        match answer if isinstance(answer, tuple) else (answer, f"{self.function} gave {answer}"):
            case Verdict() as verdict, _ if verdict.outcome in OUTCOMES:
                return verdict
            case bool(passed), str(reason):
                return Verdict.of(passed, reason)
            case str(name), str(reason) if name in OUTCOMES:
                return Verdict(name, reason)
        wanted = f"True, False or one of {', '.join(OUTCOMES)}"
        raise Unknown("check_error", f"{self.function} returned {answer!r}, not {wanted}")
