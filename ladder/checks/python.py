"""The `python` check: the user's function is given a trial's evidence and returns an outcome."""

import asyncio

from attrs import frozen

from ladder.core import limits
from ladder.core.check import Check, Evidence
from ladder.core.fields import Function
from ladder.core.transcript import Unknown
from ladder.core.verdict import OUTCOMES, Verdict
from ladder.workspace.importer import RunsSuiteCode


@frozen
class PythonCheck(Check, RunsSuiteCode):
    """The function returns a bool or an outcome's name, alone or with a reason, or a `Verdict`."""

    function: Function

    needs = "code"

    def sources(self) -> tuple[str, ...]:
        return (self.function,)

    async def verdict(self, evidence: Evidence) -> Verdict:
        # On a cut transcript, the function might take a missing step for one that never happened.
        evidence.finished()
        async with asyncio.timeout(limits.CHECK_SECONDS):
            answer = await self.call(self.load(self.function), evidence)
        match answer if isinstance(answer, tuple) else (answer, f"{self.function} gave {answer}"):
            case Verdict() as verdict, _ if verdict.outcome in OUTCOMES:
                return verdict
            case bool(passed), str(reason):
                return Verdict.of(passed, reason)
            case str(name), str(reason) if name in OUTCOMES:
                return Verdict(name, reason)
        wanted = f"True, False or one of {', '.join(OUTCOMES)}"
        raise Unknown("check_error", f"{self.function} returned {answer!r}, not {wanted}")
