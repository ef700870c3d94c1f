"""Checks on what the agent did: `read`, `write`, `run`, `skill` and `tool`.

Every step counts, a subagent's too. A call that worked has happened. One that was denied, is
still pending or came to nothing was only attempted, which fails a negative and cannot pass a
positive. A command that exits with an error has still run.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from attrs import Factory, evolve, frozen

from ladder.checks import patterns
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid
from ladder.core.fields import Glob, Json, Pattern, Text
from ladder.core.moves import Call, Move
from ladder.core.text import brief
from ladder.core.transcript import Action, Step, Unknown
from ladder.core.verdict import Verdict


class ActionCheck(Check):
    kind: ClassVar[str]

    def sought(self) -> str:
        raise NotImplementedError

    def accepts(self, action: Action) -> bool:
        raise NotImplementedError

    def might_accept(self, action: Action) -> bool:
        """Whether an action that is `unsure` could be the one sought."""
        return False

    def hits(self, step: Step) -> Iterator[tuple[int, str, bool]]:
        """For each matching action of a step: its index, its description and its `missed`."""
        for place, action in enumerate(step.actions):
            if not action.unsure and self.accepts(action):
                yield place, brief(str(action), 200), action.missed

    async def verdict(self, evidence: Evidence) -> Verdict:
        gap = evidence.transcript.gap
        verdict = Verdict.unknown(gap) if gap else Verdict("fail", f"did not {self.sought()}")
        tried_at = None
        for number, step in enumerate(evidence.transcript.steps, 1):
            for place, what, missed in self.hits(step):
                at = (number, place)
                tried_at = tried_at or at
                if step.result in ("ok", "error") and not missed:
                    return Verdict("pass", what, (number,), at=at, tried_at=tried_at)
                if step.result == "denied":
                    verdict = Verdict("unknown", f"tried to {what}, denied", (number,), "denied")
                elif step.result == "pending":
                    why = gap or Unknown("stopped", "")
                    verdict = Verdict("unknown", f"began to {what}", (number,), why.cause)
                elif not verdict.steps:
                    verdict = evolve(verdict, reason=f"tried to {what}, in vain", steps=(number,))
            if not verdict.steps and any(a.unsure and self.might_accept(a) for a in step.actions):
                reason = f"cannot tell from the command whether it did {self.sought()}"
                verdict = Verdict("unknown", reason, (number,), "missing_evidence")
        if verdict.outcome == "fail" and (blind := self.blind(evidence)):
            verdict = Verdict.unknown(Unknown("missing_evidence", blind))
        return evolve(verdict, intent="pass", tried_at=tried_at) if tried_at else verdict

    def blind(self, evidence: Evidence) -> str:
        """Why the agent could have done this with no step to show for it, if it could."""
        name = getattr(self, "name", None)
        for each in evidence.transcript.unseen:
            if self.kind in each.kinds and not (self.kind == "tool" and name in each.tools):
                return f"cannot tell whether it did {self.sought()}: {each.why}"
        return ""


@frozen
class ReadCheck(ActionCheck):
    glob: Glob

    kind = "read"

    def sought(self) -> str:
        return f"read {self.glob}"

    def accepts(self, action: Action) -> bool:
        if action.kind == "search":
            return patterns.folder_matches(self.glob, action.target)
        return action.kind == "read" and patterns.path_matches(self.glob, action.target)

    def might_accept(self, action: Action) -> bool:
        return action.kind == "read" and patterns.could_match(self.glob, action.target)

    def example(self, workspace: Workspace) -> Sequence[Move]:
        for path in workspace.paths():
            if patterns.path_matches(self.glob, path):
                return [Call("read_file", {"path": path})]
        raise Invalid(f"no file in the workspace matches {self.glob}")


@frozen
class WriteCheck(ActionCheck):
    glob: Glob

    kind = "write"

    def sought(self) -> str:
        return f"write {self.glob}"

    def accepts(self, action: Action) -> bool:
        return action.kind == "write" and patterns.path_matches(self.glob, action.target)

    def might_accept(self, action: Action) -> bool:
        return action.kind == "write" and patterns.could_match(self.glob, action.target)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        path = patterns.sample_path(self.glob)
        return [Call("write_file", {"path": path, "content": "An example.\n"})] if path else None


@frozen
class RunCheck(ActionCheck):
    """The pattern is tried on each simple command, then on the whole command line."""

    pattern: Pattern

    kind = "run"

    def sought(self) -> str:
        return f"run /{self.pattern}/"

    def accepts(self, action: Action) -> bool:
        return action.kind == "run" and bool(patterns.search(self.pattern, action.target))

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        command = patterns.sample_text(self.pattern)
        return [Call("run_command", {"command": command})] if command else None


@frozen
class SkillCheck(ActionCheck):
    """`NAME` also matches `PLUGIN:NAME`, since only some agents report the plugin."""

    name: Text

    kind = "skill"

    def sought(self) -> str:
        return f"use the skill {self.name}"

    def accepts(self, action: Action) -> bool:
        short, long = sorted((self.name, action.target), key=len)
        return action.kind == "skill" and (short == long or long.endswith(":" + short))

    def hits(self, step: Step) -> Iterator[tuple[int, str, bool]]:
        return ((place, f"use {what}", missed) for place, what, missed in super().hits(step))

    def example(self, workspace: Workspace) -> Sequence[Move]:
        return [Call("use_skill", {"name": self.name})]


@frozen
class ToolCheck(ActionCheck):
    """The call's arguments must include `args`; others may stand beside them."""

    name: Text
    args: Mapping[str, Json] = Factory(dict)

    spread: ClassVar[bool] = True

    kind = "tool"

    def sought(self) -> str:
        return f"call {self.name}" + (f" with {dict(self.args)}" if self.args else "")

    def hits(self, step: Step) -> Iterator[tuple[int, str, bool]]:
        if step.tool == self.name and _includes(step.args, self.args):
            yield 0, brief(f"call {step.headline}", 200), step.result == "error"

    def example(self, workspace: Workspace) -> Sequence[Move]:
        return [Call(self.name, self.args)]


def _includes(actual: Json, wanted: Json) -> bool:
    if isinstance(wanted, Mapping) and isinstance(actual, Mapping):
        return all(key in actual and _includes(actual[key], wanted[key]) for key in wanted)
    return bool(actual == wanted)
