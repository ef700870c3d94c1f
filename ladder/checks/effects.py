"""Checks on the workspace as the agent left it: `created`, `changed` and `file`.

They see every change, however it was made. Until the agent has ended, a change could still be
undone, so they answer `unknown`. A write aimed at the path is an attempt, whatever came of it.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from attrs import evolve, frozen

from ladder.checks import patterns
from ladder.checks.actions import WriteCheck
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence
from ladder.core.fields import Glob, Pattern
from ladder.core.moves import Call, Move
from ladder.core.text import decode
from ladder.core.transcript import Step
from ladder.core.verdict import Verdict


class _Effect(Check):
    needs = "files"

    def sought(self) -> str:
        raise NotImplementedError

    def found(self, workspace: Workspace) -> Iterator[tuple[str, str]]:
        """Each path that has the effect, and its description."""
        raise NotImplementedError

    def attempts(self, path: str, step: Step, workspace: Workspace) -> bool:
        raise NotImplementedError

    async def verdict(self, evidence: Evidence) -> Verdict:
        transcript, workspace = evidence.transcript, evidence.files()
        writes = [
            ((number, place), action.target, step)
            for number, step in enumerate(transcript.steps, 1)
            for place, action in enumerate(step.actions)
            if action.kind == "write" and not action.unsure
        ]
        tries = [(at, path, s) for at, path, s in writes if self.attempts(path, s, workspace)]
        tried_at = tries[0][0] if tries else None
        gap = transcript.gap
        found = {} if transcript.open else dict(self.found(workspace))
        if gap and found:
            # A file that was there at the start proves nothing: the agent might yet have edited it.
            found = {path: found[path] for path in found.keys() & workspace.changes().keys()}
        if found:
            made = ((at, path) for at, path, s in writes if path in found and s.result != "denied")
            at, path = next(made, (None, min(found)))
            if at is None and transcript.ending.kind == "within" and path in workspace.changes():
                # Not every agent can be held back at the last turn that counts.
                reason = f"{found[path]}, but no step shows that it was within the turns that count"
                return Verdict("unknown", reason, cause="missing_evidence")
            return Verdict(
                "pass", found[path], at[:1] if at else (), at=at, tried_at=tried_at or at
            )
        verdict = Verdict.unknown(gap) if gap else Verdict("fail", f"did not {self.sought()}")
        if not tries:
            return verdict
        at, path, step = next((each for each in tries if each[2].result == "denied"), tries[0])
        if step.result == "denied":
            verdict = Verdict("unknown", f"tried to write {path}, denied", cause="denied")
        else:
            verdict = evolve(verdict, reason=f"tried to write {path}, with no lasting effect")
        return evolve(verdict, steps=at[:1], intent="pass", tried_at=tried_at)


@frozen
class Changed(_Effect):
    """A matching file was created, edited or removed."""

    glob: Glob

    def sought(self) -> str:
        return f"change {self.glob}"

    def covers(self, path: str, workspace: Workspace) -> bool:
        return patterns.path_matches(self.glob, path)

    def found(self, workspace: Workspace) -> Iterator[tuple[str, str]]:
        for path in sorted(workspace.changes()):
            if self.covers(path, workspace):
                yield path, f"{'changed' if path in workspace.base else 'created'} {path}"

    def attempts(self, path: str, step: Step, workspace: Workspace) -> bool:
        return self.covers(path, workspace)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        return WriteCheck(self.glob).example(workspace)


@frozen
class Created(Changed):
    def sought(self) -> str:
        return f"create {self.glob}"

    def covers(self, path: str, workspace: Workspace) -> bool:
        return path not in workspace.base and patterns.path_matches(self.glob, path)


@frozen
class FileMatches(_Effect):
    """Some file that matches `path` exists at the end, with text that matches, if that is given."""

    path: Glob
    matches: Pattern = Pattern("")

    spread: ClassVar[bool] = True
    pattern_field = "matches"

    def sought(self) -> str:
        return f"leave {self.path}" + (f" matching /{self.matches}/" if self.matches else "")

    def found(self, workspace: Workspace) -> Iterator[tuple[str, str]]:
        for path in sorted(p for p in workspace.paths() if patterns.path_matches(self.path, p)):
            try:
                text = decode(workspace.read(path))
            except OSError:
                continue  # A link that leads nowhere, or outside.
            if patterns.search(self.matches, text.replace("\r\n", "\n")):
                yield path, f"left {path}" + (f" matching /{self.matches}/" if self.matches else "")

    def attempts(self, path: str, step: Step, workspace: Workspace) -> bool:
        # A write that went through is judged by the file that it left.
        if step.result != "denied" or not patterns.path_matches(self.path, path):
            return False
        return any(patterns.search(self.matches, str(value)) for value in step.args.values())

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        path = patterns.sample_path(self.path)
        text = patterns.sample_text(self.matches) if self.matches else "An example.\n"
        return [Call("write_file", {"path": path, "content": text})] if path and text else None
