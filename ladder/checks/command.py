"""The `command` check: a shell command's exit status, on a throwaway copy of the workspace."""

import re
from contextlib import closing

from attrs import frozen

from ladder.core import limits
from ladder.core.check import Check, Evidence
from ladder.core.fields import Text
from ladder.core.text import brief, shorten
from ladder.core.transcript import Unknown
from ladder.core.verdict import Verdict
from ladder.workspace import sandbox

# A program that is not installed, or the git history that no copy has, is not the agent's failure.
_CANNOT_RUN = re.compile(r"^.*(command not found|not a git repository).*", re.I | re.M)


@frozen
class CommandCheck(Check):
    command: Text

    needs = "sandbox"

    async def verdict(self, evidence: Evidence) -> Verdict:
        evidence.whole()
        if why := sandbox.missing():
            raise Unknown("check_error", why)
        with closing(evidence.files().fork()) as copy:
            done = await sandbox.run(copy, self.command, limits.CHECK_SECONDS)
        line = self.command.strip()
        name = f"`{line}`" if brief(line) == line else "the check's command"
        if done.status == 0:
            return Verdict("pass", f"{name} passed")
        if cannot := _CANNOT_RUN.search(done.output):
            raise Unknown("check_error", f"{name} could not run: {shorten(cannot[0], 200)}")
        if refusal := sandbox.refusal(done.output):
            raise Unknown("denied", f"{name} was stopped by the sandbox: {shorten(refusal, 200)}")
        for number, step in enumerate(evidence.transcript.steps, 1):
            writes = [action.target for action in step.actions if action.kind == "write"]
            if writes and step.result == "denied":
                reason = f"{name} failed, but a write to {writes[0]} was denied"
                return Verdict("unknown", reason, (number,), "denied")
        output = " ".join(done.output.split())
        last = output if len(output) <= 200 else "... " + output[-200:].split(" ", 1)[-1]
        return Verdict("fail", f"{name} exited with status {done.status}: {last}".rstrip(": "))
