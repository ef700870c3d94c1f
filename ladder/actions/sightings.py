"""What one step shows of an action that a check looks for."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from ladder.actions import shell
from ladder.actions.commands import Command, parse
from ladder.core.fields import Json
from ladder.core.transcript import Step

How: TypeAlias = Literal["happened", "attempted", "doubt", "attempted, in doubt"]
"""`attempted`: it was aimed at, and came to nothing. `doubt`: it may have happened."""
_TAKE_FILES = shell.READERS | {"tr"}


@frozen
class Sighting:
    what: str
    how: How
    step: int | None = None
    """Its number, from 1. None if no step shows when it was."""
    place: int = 0
    """The index of the step's action."""


@frozen(slots=False)
class StepCall:
    """A tool call's step, with its number."""

    number: int
    step: Step
    outputs: dict[object, Any] = field(factory=dict, eq=False, repr=False)
    """What `reads` has made of its output, by the files that it was compared with."""

    @property
    def recorded(self) -> bool:
        """Whether its output is known. An agent that reports its own steps may give none."""
        return bool(self.step.id or self.step.text)

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        """Empty unless it is a shell's."""
        lines = [each.target for each in self.step.actions if each.kind == "run"]
        return parse(max(lines, key=len)).commands if lines else ()

    @property
    def prints_once(self) -> bool:
        """Whether all its output is from one tool, or from one pipeline of a shell."""
        return sum(each.program != "cd" and not each.piped for each in self.commands) <= 1

    def reshapes(self, name: str) -> bool:
        """Whether it may have printed the file of this name other than as whole lines."""
        fed = [False, *(each.piped for each in self.commands)]
        return any(
            each.reshapes
            and (piped or each.program in _TAKE_FILES or (each.code and name in each.text))
            for each, piped in zip(self.commands, fed, strict=False)
        )

    @cached_property
    def arguments(self) -> str:
        return "\n".join(_texts(self.step.args))

    def place_of(self, command: Command) -> int:
        """The index of the action for one of its commands."""
        for place, action in enumerate(self.step.actions):
            own = parse(action.target).commands if action.kind == "run" else ()
            if any((e.program, e.words) == (command.program, command.words) for e in own[:1]):
                return place
        return 0


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    else:
        yield value if isinstance(value, str) else json.dumps(value, default=str)


_latest: deque[tuple[tuple[Step, ...], Sequence[StepCall]]] = deque(maxlen=1)


def calls_of(steps: tuple[Step, ...]) -> Sequence[StepCall]:
    """Checks take turns at one transcript, so the calls of the latest are kept."""
    for known, calls in list(_latest):
        if known is steps:
            return calls
    calls = [StepCall(number, step) for number, step in enumerate(steps, 1) if step.kind == "call"]
    _latest.append((steps, calls))
    return calls
