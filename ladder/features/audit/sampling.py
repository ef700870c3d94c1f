"""The sample of an audit: which logs were found, which were left out and why, and which drawn."""

import heapq
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from ladder.actions.calls import CallContext, possible_actions, tails
from ladder.agents.logs.reading import LINES, logs_in
from ladder.agents.streams import SUBAGENT_UNSEEN
from ladder.checks.actions import ActionCheck, ReadCheck, RunCheck, SkillCheck, WriteCheck
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.transcript import Action, Transcript
from ladder.workspace import disk


@frozen
class Excluded:
    log: str
    reason: str


@define
class LogSample:
    """Its counts are whole once `draw` has been read to the end."""

    size: int | None = None
    """How many to draw. None takes all."""
    seed: int = 0
    found: int = 0
    drawn: int = 0
    excluded: list[Excluded] = Factory(list)
    skills: Sequence[str] = ()
    ungraded_uses: Counter[str] = Factory(Counter)
    """By each of `skills`, the logs that may use it and were excluded or not drawn."""

    def draw(
        self, paths: Sequence[Path], checks: Sequence[Check], workspace: str
    ) -> Iterator[tuple[str, Transcript]]:
        """Each log's name and transcript. What is excluded never depends on a verdict."""
        logs = self._eligible(paths, checks, workspace)
        if self.size is not None:
            # By the file's own name, so that the same logs give the same sample anywhere.
            drawn = heapq.nsmallest(
                self.size, logs, lambda e: digest(self.seed, Path(e[0]).name, e[1].prompt)
            )
            logs = iter(drawn)
        for log in logs:
            self.drawn += 1
            if self.size is not None:
                self.ungraded_uses.subtract(self._may_use(log[1]))
            yield log

    def _may_use(self, transcript: Transcript) -> list[str]:
        actions = [a for step in transcript.steps for a in (*step.actions, *possible_actions(step))]
        checks = (SkillCheck(name) for name in self.skills)  # type: ignore[arg-type]
        return [check.name for check in checks if any(map(check.accepts, actions))]

    def _eligible(
        self, paths: Sequence[Path], checks: Sequence[Check], workspace: str
    ) -> Iterator[tuple[str, Transcript]]:
        parts = (part for check in checks for part in check.walk())
        kinds = ReadCheck, WriteCheck, RunCheck, SkillCheck
        on_actions = [part for part in parts if isinstance(part, kinds)]
        context = CallContext(workspace and os.path.abspath(os.path.expanduser(workspace)))  # noqa: PTH100, PTH111
        for log in logs_in(*_files(paths)):
            self.found += 1
            transcript = log.transcript and _anchored(log.transcript, context)
            reason = _unfit(transcript, on_actions) if transcript else log.problem
            if transcript and (reason or self.size is not None):
                self.ungraded_uses.update(self._may_use(transcript))
            if transcript and not reason:
                yield log.name, transcript
            else:
                self.excluded.append(Excluded(log.name, reason))


def _files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, however many of the paths lead to it."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise LadderError(f"there is no {path}; name a log, or a folder of logs")
        found = [path / name for name in disk.walk(path, disk.litter)] if path.is_dir() else []
        for each in filter(_may_be_log, found) if path.is_dir() else [path]:
            files.setdefault(each.resolve(), each)
    return list(files.values())


def _may_be_log(path: Path) -> bool:
    # Claude Code keeps a note beside each subagent's log.
    return path.suffix.lower() in (".json", *LINES) and not path.name.endswith(".meta.json")


def _anchored(transcript: Transcript, context: CallContext) -> Transcript:
    def anchored(action: Action) -> Action:
        absolute = action.kind != "run" and action.target.startswith("/")
        return evolve(action, target=context.relative(action.target)) if absolute else action

    steps = (evolve(step, actions=tuple(map(anchored, step.actions))) for step in transcript.steps)
    return evolve(transcript, steps=tuple(steps))


def _unfit(transcript: Transcript, checks: Sequence[ActionCheck]) -> str:
    """Why the checks would misread this log, if they would."""

    def checked(actions: Iterable[Action]) -> bool:
        return any(check.accepts(action) for action in actions for check in checks)

    recorded = transcript.ending.kind != "missing_evidence"
    if recorded and all(step.kind == "user" for step in transcript.steps):
        return "the agent did nothing in it"
    # Steps are missing from its middle, so not even the order of the rest can be trusted.
    if transcript.ending == SUBAGENT_UNSEEN:
        return SUBAGENT_UNSEEN.detail
    for step in transcript.steps:
        if any(checked(tails(action)) for action in step.actions):
            return "a path outside the workspace may match a check; name that with --workspace DIR"
        if checked(possible_actions(step)):
            return f"a check may match its call to {step.tool}, whose meaning is not known"
    return ""
