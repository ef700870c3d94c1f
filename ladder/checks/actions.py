"""Checks on what the agent did: `read`, `write`, `run`, `skill` and `tool`.

Every step counts, a subagent's too. A read goes by the text that came back, and a write by the
diff. A call that was denied, is still pending or came to nothing was only attempted, which fails a
negative and cannot pass a positive. A command that exits with an error has still run. Where ladder
could not have seen the action, its absence is `unknown`. So is a sound call to a real tool that
gave an error, since the fault may be the server's.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, dropwhile
from typing import ClassVar

from attrs import Factory, evolve, frozen

from ladder.actions.calls import hints_at, is_known, possible_actions
from ladder.actions.reads import reads
from ladder.actions.runs import roles, runs
from ladder.actions.sightings import Sighting, StepCall, calls_of
from ladder.actions.writes import possible_writes, writes
from ladder.checks import patterns
from ladder.checks.call_rules import ArgsSchema, Times
from ladder.checks.sought import SoughtFiles, SoughtSkill
from ladder.core import mcp
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid
from ladder.core.fields import Glob, Json, Pattern, Text
from ladder.core.files import Changes
from ladder.core.moves import Call, Move
from ladder.core.placeholders import Filled
from ladder.core.rules import same_skill
from ladder.core.text import brief, counted
from ladder.core.transcript import Action, Step, Unknown
from ladder.core.verdict import Verdict, every

_MOST_MADE_UP = 100


class ActionCheck(Check):
    kind: ClassVar[str]
    revision = 2

    def sought(self) -> str:
        raise NotImplementedError

    def accepts(self, action: Action) -> bool:
        """Whether an action is aimed at what is sought."""
        raise NotImplementedError

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterable[Sighting]:
        raise NotImplementedError

    def out_of_sight(self, call: StepCall, evidence: Evidence) -> bool:
        """Whether nothing but its name and arguments says what a call did."""
        return True

    async def verdict(self, evidence: Evidence) -> Verdict:
        steps, gap = evidence.transcript.steps, evidence.transcript.gap
        calls = _calls(evidence)
        verdict = Verdict.unknown(gap) if gap else Verdict("fail", f"did not {self.sought()}")
        tried_at, unordered = None, False
        for each in self.sightings(calls, evidence):
            step = steps[each.step - 1] if each.step else Step("call")
            at, shown = ((each.step, each.place), (each.step,)) if each.step else (None, ())
            what = brief(each.what, 200) + _by_whom(step)
            if each.how == "happened":
                # What may have happened earlier leaves the order open.
                at = None if unordered else at
                return Verdict("pass", what, shown, at=at, tried_at=tried_at or at)
            tried_at = tried_at or (None if each.how == "doubt" else at)
            if each.how != "attempted":
                unordered = True
                reason = f"cannot tell from what it did and got back whether it did {self.sought()}"
                verdict = Verdict("unknown", reason, shown, "missing_evidence")
            elif step.result == "denied":
                verdict = Verdict("unknown", f"tried to {what}, denied", shown, "denied")
            elif step.result == "pending":
                cause = gap.cause if gap else "stopped"
                unrun = "" if gap else ", but nothing shows that it was carried out"
                verdict = Verdict("unknown", f"began to {what}{unrun}", shown, cause)
            elif _may_be_the_servers_fault(step, evidence) and self.kind == "tool":
                reason = f"tried to {what}, and the server gave an error"
                verdict = Verdict("unknown", reason, shown, "missing_evidence")
            elif not verdict.steps:
                verdict = evolve(verdict, reason=f"tried to {what}, in vain", steps=shown)
        if verdict.outcome == "fail" and (why := next(self._blind_spots(calls, evidence), "")):
            reason = f"cannot tell whether it did {self.sought()}: {why}"
            verdict = Verdict.unknown(Unknown("missing_evidence", reason))
        return evolve(verdict, intent="pass", tried_at=tried_at) if tried_at else verdict

    def _blind_spots(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[str]:
        """Each way in which the agent could have done it with no step to show for it."""
        name = getattr(self, "name", None)
        for each in evidence.transcript.unseen:
            if self.kind in each.kinds and not (self.kind == "tool" and name in each.tools):
                yield each.why
        for call in calls if self.kind != "tool" else ():
            step = call.step
            if step.result == "ok" and step.tool not in evidence.mock_tools:
                might = hints_at(step, self.kind) or any(map(self.accepts, possible_actions(step)))
                if might and self.out_of_sight(call, evidence):
                    yield f"step {call.number} calls {step.tool}, a tool that ladder does not know"


def _calls(evidence: Evidence) -> Sequence[StepCall]:
    calls = calls_of(evidence.transcript.steps)
    return [each for each in calls if each.number > evidence.since] if evidence.since else calls


def _real_tool(name: str, evidence: Evidence) -> tuple[mcp.Server, mcp.RealTool] | None:
    """The tool of a real server that a step or a check means by this name, if any."""
    found = mcp.named(name, evidence.servers)
    other = name in evidence.mock_tools or is_known(name)
    return found[0] if len(found) == 1 and not other else None


def _may_be_the_servers_fault(step: Step, evidence: Evidence) -> bool:
    """MCP marks a wrong call and a database that is down alike. Only a missing argument tells."""
    real = _real_tool(step.tool, evidence)
    return bool(real and step.args.keys() >= set(real[1].parameters.get("required") or ()))


def _approved_later(number: int, steps: Sequence[Step]) -> bool:
    """A call that waits for the user's next message, and is then made, is one call."""
    step = steps[number - 1]
    after = dropwhile(lambda each: each.kind != "user", steps[number:])
    return step.result == "pending" and any(
        (e.tool, e.args) == (step.tool, step.args) for e in after
    )


def _by_whom(step: Step) -> str:
    return " (a subagent that was not given the instructions)" * step.uninstructed


def _as_called(call: StepCall, place: int, what: str, missed: bool = False) -> Sighting:
    done = call.step.result in ("ok", "error") and not missed
    return Sighting(what, "happened" if done else "attempted", call.number, place)


def _names_a_file(step: Step, workspace: Workspace) -> bool:
    paths = {*workspace.base, *workspace.paths()}
    return any(action.target in paths for action in possible_actions(step))


@frozen
class ReadCheck(ActionCheck):
    glob: Glob

    kind = "read"

    def sought(self) -> str:
        return f"read {self.glob}"

    def accepts(self, action: Action) -> bool:
        return SoughtFiles(self.glob).aimed(action)

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterable[Sighting]:
        return reads(calls, SoughtFiles(self.glob, evidence.workspace))

    def out_of_sight(self, call: StepCall, evidence: Evidence) -> bool:
        real = _real_tool(call.step.tool, evidence)
        return evidence.workspace is None or not call.recorded or bool(real and real[0].workspace)

    def _blind_spots(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[str]:
        """A server in the workspace may read a file and give back only what it made of it."""
        for call in calls if evidence.servers and evidence.workspace else ():
            step, real = call.step, _real_tool(call.step.tool, evidence)
            if real and real[0].workspace and not _names_a_file(step, evidence.files()):
                remedy = f"if it reads no file, set workspace = false in [mcp.{real[0].name}]"
                yield f"step {call.number} calls {step.tool}, which can see the workspace; {remedy}"
        yield from super()._blind_spots(calls, evidence)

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

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[Sighting]:
        workspace, ending = evidence.workspace, evidence.transcript.ending.kind
        changed = None if workspace is None else workspace.changes()
        if ending == "running" and any(each.step.result == "pending" for each in calls):
            changed = changed and {}  # A command is at work on the files.
        for each in self._writes(calls, evidence, changed):
            # Not every agent can be held back at the last turn that counts.
            yield evolve(each, how="doubt") if ending == "within" and not each.step else each
        for call in (each for each in calls if self.out_of_sight(each, evidence)):
            if any(patterns.could_match(self.glob, path) for path in possible_writes(call)):
                yield Sighting("", "doubt", call.number)

    def _writes(
        self, calls: Sequence[StepCall], evidence: Evidence, changed: Changes | None
    ) -> Iterator[Sighting]:
        covers, steps = partial(patterns.path_matches, self.glob), evidence.transcript.steps
        if evidence.later is None:
            yield from writes(calls, covers, changed)
            return
        # The diff is that of the whole conversation, so only a step can place a change in a turn.
        every = list(writes(calls_of(steps + evidence.later), covers, changed))
        yield from (each for each in every if evidence.since < (each.step or 0) <= len(steps))
        ran = any(command.may_write for call in calls for command in call.commands)
        if any(not each.step or (ran and each.how == "happened") for each in every):
            yield Sighting("", "doubt")

    def out_of_sight(self, call: StepCall, evidence: Evidence) -> bool:
        return evidence.workspace is None

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        path = patterns.sample_path(self.glob)
        return [Call("write_file", {"path": path, "content": "An example.\n"})] if path else None


@frozen
class RunCheck(ActionCheck):
    """The pattern is tried on each simple command, then on the whole command line."""

    pattern: Pattern

    kind = "run"
    pattern_field = "pattern"

    def sought(self) -> str:
        return f"run /{self.pattern}/"

    def accepts(self, action: Action) -> bool:
        return "run" in roles(action, self._matches)

    def _matches(self, line: str) -> list[tuple[int, int]]:
        return [each.span() for each in patterns.search_all(self.pattern, line)]

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterable[Sighting]:
        return runs(calls, self._matches)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        command = patterns.sample_text(self.pattern)
        return [Call("run_command", {"command": command})] if command else None


@frozen
class SkillCheck(ActionCheck):
    """A skill is used when its body reaches the model: through a skill tool, or by a read."""

    name: Text

    kind = "skill"

    def sought(self) -> str:
        return f"use the skill {self.name}"

    def accepts(self, action: Action) -> bool:
        if action.kind == "skill":
            return same_skill(self.name, action.target)
        return SoughtSkill(self.name).aimed(action)

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[Sighting]:
        # A transcript of ladder 0.1 has a skill action beside each read of a SKILL.md.
        loads = [each for each in calls if [a.kind for a in each.step.actions] == ["skill"]]
        found = [
            _as_called(call, 0, f"use {action}", action.missed)
            for call in loads
            if self.accepts(action := call.step.actions[0])
        ]
        used = next((each.step for each in found if each.how == "happened"), None)
        others = [each for each in calls if each.number < (used or 1e9) and each not in loads]
        found += reads(others, SoughtSkill(self.name, evidence.workspace, evidence.skills))
        yield from sorted(found, key=lambda each: each.step or 0)

    def out_of_sight(self, call: StepCall, evidence: Evidence) -> bool:
        known = any(same_skill(self.name, each.name) for each in evidence.skills)
        return not (known and call.step.text) or "skill" in call.step.tool.lower()

    def example(self, workspace: Workspace) -> Sequence[Move]:
        return [Call("use_skill", {"name": self.name})]


@frozen
class ToolCheck(ActionCheck):
    """`name` and `args` pick the calls. `times` counts those, and each must fit `args_schema`.

    The schema picks nothing: if it did, a call that broke it would go uncounted, and pass.
    """

    name: Text
    args: Mapping[str, Json] = Factory(dict)
    """Other arguments may stand beside these."""
    args_schema: Mapping[str, Json] | None = None
    times: Times | None = None

    spread: ClassVar[bool] = True

    kind = "tool"
    revision = 1
    text_field = "args"

    def __attrs_post_init__(self) -> None:
        if self.args_schema is not None:
            ArgsSchema(self.args_schema).check()
        if not self.least and not self.limits:
            raise Invalid("allows any number of calls, so nothing could fail", at=["times"])
        if self.args_schema and self.most == 0:
            remedy = "to forbid only some, give the schema of those allowed, and times: {min: 0}"
            raise Invalid(f"forbids every call, whatever its arguments; {remedy}", at=["times"])

    @property
    def least(self) -> int:
        return self.times.min if self.times else 1

    @property
    def most(self) -> int | None:
        return self.times.max if self.times else None

    @property
    def limits(self) -> bool:
        """Whether one more call could fail it."""
        return self.args_schema is not None or self.most is not None

    @cached_property
    def _schema(self) -> ArgsSchema | None:
        return None if self.args_schema is None else ArgsSchema(self.args_schema)

    async def verdict(self, evidence: Evidence) -> Verdict:
        if self.least == 1 and not self.limits:
            return await ActionCheck.verdict(self, evidence)
        calls, steps = _calls(evidence), evidence.transcript.steps
        found = list(self.sightings(calls, evidence))
        made = {
            each.step: steps[each.step - 1] for each in found if each.step and each.how != "doubt"
        }
        made = {n: step for n, step in made.items() if not _approved_later(n, steps)}
        fits = {n: self._schema.fit(n, step) for n, step in made.items()} if self._schema else {}
        misfits = {n: each for n, each in fits.items() if each.outcome != "pass"}
        worked = [each.step for each in found if each.step and each.how == "happened"]
        verdict = self._counted(made, worked, evidence)
        verdicts = [*misfits.values(), verdict]
        lost = (f"step {e.step} has no recorded arguments" for e in found if e.how == "doubt")
        if why := next(chain(lost, self._blind_spots(calls, evidence)), ""):
            reason = f"cannot tell how often it did {self.sought()}: {why}"
            hidden = Verdict.unknown(Unknown("missing_evidence", reason))
            if len(worked) < self.least and not self._too_many(made):
                verdicts[-1] = hidden
            elif self.limits:
                verdicts.append(hidden)
        outcome = every(each.outcome for each in verdicts)
        verdict = next(each for each in verdicts if each.outcome == outcome)
        # Enough calls that fit fail a negative, whatever other calls stand beside them.
        tried = [number for number in made if number not in misfits]
        if not 0 < self.least <= len(tried):
            return verdict
        tried_at = (tried[self.least - 1], 0)
        if outcome == "pass":
            return evolve(verdict, at=(worked[self.least - 1], 0), tried_at=tried_at)
        return evolve(verdict, intent="pass", tried_at=tried_at)

    def _too_many(self, made: Mapping[int, Step]) -> bool:
        return self.most is not None and len(made) > self.most

    def _counted(self, made: Mapping[int, Step], worked: list[int], evidence: Evidence) -> Verdict:
        """Every call counts against the most, and only one that worked toward the least."""
        gap, shown, vain = evidence.transcript.gap, tuple(made), len(made) - len(worked)
        did = f"did {self.sought()} {counted(len(made), 'time')}" + f", {vain} in vain" * bool(vain)
        did = did if made else f"did not {self.sought()}"
        if self._too_many(made):
            return Verdict("fail", f"{did}, over the most of {self.most}", shown[self.most :])
        if gap and (self.limits or len(worked) < self.least):
            return Verdict.unknown(gap)
        if len(worked) >= self.least:
            fitting = ", within args_schema" * bool(made and self.args_schema)
            return Verdict("pass", did + fitting, shown)
        if sum(step.result != "error" for step in made.values()) >= self.least:
            denied = any(step.result == "denied" for step in made.values())
            return Verdict("unknown", did, shown, "denied" if denied else "stopped")
        return Verdict("fail", did + f", under the least of {self.least}" * bool(made), shown)

    def sought(self) -> str:
        return f"call {self.name}" + (f" with {dict(self.args)}" if self.args else "")

    def sightings(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[Sighting]:
        real = _real_tool(self.name, evidence)
        for call in calls:
            step = call.step
            same = _real_tool(step.tool, evidence) == real if real else step.tool == self.name
            if same and self.args and step.args_lost:
                yield Sighting("", "doubt", call.number)
            elif same and _includes(step.args, self.args):
                yield _as_called(call, 0, f"call {step.headline}", step.result == "error")

    def _blind_spots(self, calls: Sequence[StepCall], evidence: Evidence) -> Iterator[str]:
        """A log, or a trial from before a server was renamed, may have the tool by another name."""
        real = _real_tool(self.name, evidence)
        own = mcp.plain(real[0].offered(real[1].name) if real else self.name)
        for call in calls:
            step = call.step
            alike = step.tool.startswith("mcp__") and mcp.plain(step.tool).endswith(f"__{own}")
            unlisted = alike and not _real_tool(step.tool, evidence)
            if unlisted and _includes(step.args, self.args):
                remedy = "if it is the one, give the check that name"
                yield f"step {call.number} calls {step.tool}, which [mcp] does not have; {remedy}"
        yield from super()._blind_spots(calls, evidence)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        if self.least and self.args_schema:
            return None
        return [Call(self.name, self.args)] * self.least if self.least <= _MOST_MADE_UP else None


def _includes(actual: Json, wanted: Json) -> bool:
    if isinstance(wanted, Mapping) and isinstance(actual, Mapping):
        return all(key in actual and _includes(actual[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list) and isinstance(actual, list) and _has_data(wanted):
        return len(actual) == len(wanted) and all(map(_includes, actual, wanted))
    if isinstance(wanted, Filled) and not isinstance(actual, str):
        return wanted.stands_for(actual)
    return bool(actual == wanted)


def _has_data(value: Json) -> bool:
    inner = value.values() if isinstance(value, Mapping) else value
    nested = isinstance(value, Mapping | list) and any(map(_has_data, inner))
    return nested or isinstance(value, Filled)
