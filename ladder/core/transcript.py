"""What an agent did. A transcript needs no scenario, so production logs fit it too."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, Self, TypeAlias

from attrs import Factory, define, evolve, field, frozen

from ladder.core.fields import Json

Cause: TypeAlias = Literal[
    # The agent did not reach a normal end, so steps may be missing.
    "running",
    "stopped",
    "empty",
    "cut",
    "filtered",
    "turn_limit",
    "timeout",
    "context",
    "too_large",
    "crash",
    "rejected",
    "transport",
    "rate_limit",
    "quota",
    "login",
    "setup",
    "budget",
    # The trial says nothing about the wording or the tier.
    "not_loaded",
    "wrong_model",
    # A check could not decide.
    "denied",
    "missing_evidence",
    "check_error",
    "judge",
    "unjudged",
    "skipped",
]
"""Why something is unknown. docs/statuses.md explains each."""

LOST: frozenset[str] = frozenset(
    {"transport", "rate_limit", "quota", "login", "setup", "budget", "unjudged"}
)
"""Causes that are not the agent's doing, so a resumed run tries the rep, or its judge, again."""
UNSERVED: frozenset[str] = LOST | {"rejected", "context", "filtered", "not_loaded"}
"""Endings that can come before any model has answered, and so at no cost."""
FATAL: frozenset[str] = frozenset({"quota", "login", "setup", "not_loaded"})
"""Causes that every further trial would meet too, so the run stops."""


class Unknown(Exception):
    """Raised where an answer cannot be had. It becomes an ending or an `unknown` verdict."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


@frozen
class Action:
    """What a call means, the same for every agent."""

    kind: Literal["read", "search", "write", "run", "skill"]
    """`search` is a read aimed at a folder."""
    target: str
    missed: bool = False
    """The call was made but this part came to nothing, as when the file does not exist."""
    unsure: bool = False
    """The command's text does not show whether this happened. The path starts with `target`."""

    def __str__(self) -> str:
        return f"{self.kind} {self.target}"


Result: TypeAlias = Literal["ok", "error", "denied", "pending"]


@frozen
class Step:
    """A user's message, something the agent said, or a tool call with its output in `text`.

    An agent may yield a call as `pending` and again, under the same `id`, with its result.
    """

    kind: Literal["user", "say", "call"]
    text: str = ""
    tool: str = ""
    args: Mapping[str, Json] = Factory(dict)
    actions: tuple[Action, ...] = ()
    result: Result = "ok"
    id: str = ""
    parent: str | None = None
    """The call that started the subagent whose step this is."""
    model: str | None = None
    turn: int = 0
    """The main agent's model turn, from 1. Left at 0, each step counts as a turn of its own."""
    shown: bool = True
    """False for a call that a script made: its output went to the script, and not to the model."""
    uninstructed: bool = False
    """It is a step of a subagent that was not given the instructions under test."""
    like: str = ""
    """For a tool that only its agent knows, the tool of `actions/calls.py` that it acts like."""
    args_lost: bool = False
    """The call's arguments were not recorded, so `args` is empty whatever they were."""

    @property
    def meaning(self) -> str:
        return self.like or self.tool

    @property
    def headline(self) -> str:
        if self.kind != "call":
            return self.kind
        return f"{self.tool} {json.dumps(dict(self.args), ensure_ascii=False)}"


@frozen
class Ending:
    kind: Literal["done", "within"] | Cause = "done"
    """`within`: ladder ended the trial after the turns that count, and none of those is missing."""
    detail: str = ""


@frozen
class Proof:
    """Which model ran and which wording loaded, as the agent reports. The last proof stands."""

    model: str | None = None
    """The model that the tier's name resolved to."""
    version: str | None = None
    loaded: tuple[str, ...] = ()
    unloaded: str = ""
    """Which wording is not known to have loaded, if any."""
    lost: Mapping[str, str] = Factory(dict)
    """The skills whose description the model was not sent whole, each with the reason."""


@frozen
class Usage:
    """What was spent. An agent yields increments, so a stopped trial keeps its cost."""

    calls: int = 0
    input_tokens: int = 0
    """Includes `cached_tokens`."""
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, or None where no price is known."""
    throttled: int = 0
    """Requests that were answered with 429."""
    partial: bool = False
    """Some of what was spent has no known cost, so `cost` is only the least that it came to."""

    @property
    def unknown(self) -> bool:
        """Whether something was spent that `cost` leaves out."""
        used = self.calls or self.input_tokens or self.output_tokens
        return self.partial or (self.cost is None and bool(used))

    def __add__(self, other: "Usage") -> "Usage":
        priced = self.cost is not None or other.cost is not None
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            (self.cost or 0) + (other.cost or 0) if priced else None,
            self.throttled + other.throttled,
            (self.unknown or other.unknown) if priced else (self.partial or other.partial),
        )


@frozen
class Attachment:
    """A named record that the agent offers as evidence."""

    name: str
    value: Json


@frozen
class Unseen:
    """Kinds of action that the agent could have taken with no step to show for it.

    A check that finds no such action is then `unknown`, and not "did not".
    """

    kinds: tuple[Literal["read", "write", "run", "skill", "tool"], ...]
    why: str
    """With the remedy: how the agent can report them."""
    tools: tuple[str, ...] = ()
    """The tools whose calls would have been seen all the same."""


@frozen
class Exchange:
    """What ladder measured from one message of the user until the agent's work on it ended."""

    seconds: float | None = None
    """On the trial's clock, which stops for set-up, queues and the waits before a retry."""
    cost: float | None = None
    """US dollars since the trial began, or None unless all of it is known."""
    attached: int = 0
    """How many records had been attached since the trial began."""


Event: TypeAlias = Step | Usage | Proof | Attachment | Unseen | Ending


@frozen
class Transcript:
    steps: tuple[Step, ...] = field(default=(), converter=tuple[Step, ...])
    ending: Ending = Ending()
    proof: Proof = Proof()
    usage: Usage = Usage()
    attachments: tuple[Attachment, ...] = ()
    unseen: tuple[Unseen, ...] = ()
    exchanges: tuple[Exchange, ...] = field(default=(), eq=False)
    """In the order of the user's messages. A log has none."""

    @property
    def gap(self) -> Unknown | None:
        """Why steps may be missing, or None. With a gap, a check cannot say "it never did X"."""
        kind, detail = self.ending.kind, self.ending.detail
        if kind == "done" or kind == "within":
            return None
        return Unknown(kind, detail or kind.replace("_", " "))

    @property
    def spent(self) -> Usage:
        """The usage. An agent that worked and reported no cost did not work for nothing."""
        silent = self.usage.cost is None and self.ending.kind not in UNSERVED
        return evolve(self.usage, partial=True) if silent else self.usage

    @property
    def open(self) -> bool:
        """The agent is still at work, or was stopped while it was."""
        return self.ending.kind in ("running", "stopped")

    @cached_property
    def reply_steps(self) -> tuple[int, ...]:
        """The step numbers, from 1, of the reply: the main agent's last messages in a row."""
        numbers: list[int] = []
        for number in range(len(self.steps), 0, -1):
            step = self.steps[number - 1]
            if step.kind == "say" and step.parent is None:
                numbers.insert(0, number)
            elif numbers or step.kind == "user":
                break
        return tuple(numbers)

    @cached_property
    def reply(self) -> str:
        return "\n".join(self.steps[number - 1].text for number in self.reply_steps)

    @cached_property
    def asked_at(self) -> tuple[int, ...]:
        """The index in `steps` of each of the user's messages."""
        return tuple(i for i, s in enumerate(self.steps) if s.kind == "user" and s.parent is None)

    @property
    def prompt(self) -> str:
        return "\n\n".join(step.text for step in self.steps if step.kind == "user")

    @property
    def models(self) -> tuple[str, ...]:
        """The model that the tier resolved to, then any other that the main agent ran on."""
        seen = [self.proof.model, *(step.model for step in self.steps if step.parent is None)]
        return tuple(dict.fromkeys(model for model in seen if model))

    def text(self, since: int = 0) -> str:
        """The steps after `since` in full, for a judge or a pattern. It names no model."""
        blocks = []
        for number, step in enumerate(self.steps[since:], since + 1):
            who = "subagent " if step.parent else ""
            result = f" ({step.result})" if step.kind == "call" else ""
            blocks.append(f"[{number}] {who}{step.headline}{result}\n{step.text}")
        return "\n\n".join(blocks)

    def within(self, turns: int | None) -> Self:
        """The transcript cut down to its first `turns` model turns."""
        if turns is not None:
            for index, step in enumerate(self.steps):
                if step.turn > turns:
                    answered = self.exchanges[: sum(at < index for at in self.asked_at[1:])]
                    steps = self.steps[:index]
                    return evolve(self, steps=steps, ending=Ending("within"), exchanges=answered)
        # A trial that several behaviours share may go on, to an empty reply in the next turn.
        went_on = self.ending.kind == "empty" and self.steps and self.steps[-1].kind == "call"
        if self.ending.kind not in ("within", "turn_limit") and not went_on:
            return self
        if turns is not None and any(step.turn == turns for step in self.steps):
            return evolve(self, ending=Ending("within"))
        if self.ending.kind == "within":
            return evolve(self, ending=Ending("stopped", "ended by a smaller `within`"))
        return self


@define
class TranscriptBuilder:
    """Collects the events of a live agent or of a saved log. The caller decides how it ended."""

    steps: list[Step] = Factory(list)
    proof: Proof = Proof()
    usage: Usage = Usage()
    attachments: list[Attachment] = Factory(list)
    unseen: list[Unseen] = Factory(list)
    calls: dict[str, int] = Factory(dict)
    """Each call's index in `steps`, by its id, so that its result replaces the pending step."""
    exchanges: tuple[Exchange, ...] = field(default=(), kw_only=True)

    def add(self, event: Step | Usage | Proof | Attachment | Unseen) -> None:
        if isinstance(event, Step):
            self.add_step(event)
        elif isinstance(event, Usage):
            self._add_usage(event)
        elif isinstance(event, Proof):
            self.proof = event
        elif isinstance(event, Unseen):
            self.unseen.append(event)
        else:
            self.attachments.append(event)

    def _add_usage(self, usage: Usage) -> None:
        """A cost that comes with no request, as in a CLI's own total, prices those before it."""
        if usage.cost is None or usage.calls:
            self.usage += usage
        # Claude Code's total is 0 where the server counted no tokens.
        elif usage != Usage(cost=0) or not self.usage.unknown:
            self.usage = evolve(self.usage + usage, partial=usage.partial)

    def add_step(self, step: Step) -> None:
        if step.id in self.calls:
            self.steps[self.calls[step.id]] = step
            return
        if step.id and step.kind == "call":
            self.calls[step.id] = len(self.steps)
        self.steps.append(step)

    def transcript(self, ending: Ending) -> Transcript:
        attachments, unseen = tuple(self.attachments), tuple(dict.fromkeys(self.unseen))
        return Transcript(
            self.steps, ending, self.proof, self.usage, attachments, unseen, self.exchanges
        )
