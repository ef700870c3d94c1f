"""Add what its spans show to a live application's own answer.

What the application reports for itself stands: its calls, its usage and its model. Spans can show
that a call was not made only if they are all there, with their content.
"""

import re
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from typing import Protocol

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext
from ladder.agents import reported
from ladder.agents.listing import holds
from ladder.agents.spans.trace import DISTINCT, Trace
from ladder.core.agent import Task, Workspace
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown, Unseen, Usage

_NO_CONTENT = (
    "its spans lack what the model answered. Turn on their content, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and lift limits on attributes"
)
_NOT_OFFERED = (
    "no model in its spans was offered such a tool, or wrote the reply. Check the tool's name, and "
    "instrument every library that calls a model"
)
_MIXED = (
    "its spans hold another trial's work, as when one worker serves several. Pass the trace's "
    "context along with each job"
)
_LOSES_RESUMED = "openinference.instrumentation.openai_agents"
_PAUSED = (
    "its spans end at a call that waits for approval, and OpenInference makes none for a run that "
    "is resumed. Use the opentelemetry-instrumentation-genai packages for openai-agents and openai"
)
_NOT_SENT = (
    "the application's spans show what its model was sent, and the instructions are not in it. "
    "Restart the application on them, or put {{instructions}} in the tier's `body`. If they are "
    "sent only at times, name their file under `files` in [wording] instead"
)
_FILLED_IN = re.compile(
    r"\{%-?\s*(if|for)\b.*?end\1\s*-?%\}|\{\{[#^].*?\{\{/.*?\}\}|\{[{%#].*?[}%#]\}|\$?\{[^{}\n]*\}"
    r"|\$[A-Za-z_]\w*|%(\(\w+\))?s\b|\A---\n.*?\n---\n",
    re.DOTALL,
)
"""What the usual template languages replace, or may leave out."""
_PROMPTS: deque[str] = deque(maxlen=256)
"""Those of the latest trials."""


class Watch(Protocol):
    """Collects the spans of one answer."""

    @property
    def held(self) -> Sequence[tuple[int, Step]]:
        """Calls that ladder carried out meanwhile, each with its time, to be put in order."""

    async def collected(self, reply: str) -> tuple[Trace, str]:
        """The trace, and why it may lack a span, with the remedy. Empty if it is whole."""


@define
class _Own:
    """What the application said for itself."""

    says: list[Step] = Factory(list)
    """Its latest messages, which wait for the calls that led to them."""
    ending: Ending | None = None
    unseen: Unseen = reported.ALL_SEEN
    calls: bool = False
    usage: bool = False
    model: bool = False

    @property
    def reply(self) -> str:
        return "\n".join(step.text for step in self.says)

    def take(self, event: Event) -> Iterator[Event]:
        match event:
            case Step(kind="say"):
                self.says.append(event)
                return
            case Ending():
                self.ending = event
                return
            case Step():
                self.calls |= not self.unseen.kinds
                yield from self.says
                self.says = []
            case Unseen():
                self.unseen = event
            case Usage():
                self.usage |= event != Usage(partial=True)
            case Proof():
                self.model |= bool(event.model)
        yield event


async def with_spans(
    events: AsyncGenerator[Event, None],
    watch: Watch,
    task: Task,
    workspace: Workspace,
    labelled: bool,
    remote: bool = False,
) -> AsyncGenerator[Event, None]:
    """`labelled`: the tier names its model. `remote`: the application may run on other wording."""
    own, failure = _Own(model=labelled), None
    _PROMPTS.append(task.prompt.strip())
    try:
        async with aclosing(events):
            async for event in events:
                for each in own.take(event):
                    yield each
    except Exception as error:
        if remote:
            raise
        failure = error
    trace, doubt = await watch.collected(own.reply)
    if _mixed(trace, task):
        trace, doubt = Trace.of(()), _MIXED
    elif any(run.span.source == _LOSES_RESUMED for run in trace.waiting):
        doubt = doubt or _PAUSED
    if trace.asked and not own.usage:
        yield evolve(trace.usage, partial=True) if doubt else trace.usage
    for proof in _proofs(trace, task, own, remote and not doubt and not trace.tripped):
        yield proof
    if not own.calls:
        yield _unseen(trace, doubt, task, own)
    context = CallContext(workspace.root, paths=workspace.paths)
    for step in _in_order(trace, [] if own.calls else trace.calls(context, own.reply), watch.held):
        yield step
    for step in own.says:
        yield step if own.calls else evolve(step, turn=len(trace.turns))
    fault = trace.fault(own.reply)
    if failure and (isinstance(failure, Unknown) or not fault):
        raise failure
    if ending := fault or own.ending:
        yield ending


def _mixed(trace: Trace, task: Task) -> bool:
    """A task or thread that outlives the trial that started it keeps that trial's context."""
    known = {each.id for said in trace.messages for each in said.calls}
    loose = (run for run in trace.ran if run.id and run.id not in known)
    if trace.answers_shown and "" not in known and any(not trace.parent(r.span) for r in loose):
        return True
    mine = [each.text.strip() for each in task.messages if each.role == "user"]
    for call in trace.main:
        said = next((m.text for m in reversed(call.sent or ()) if m.role == "user" and m.text), "")
        others = () if any(each in said for each in mine) else list(_PROMPTS)
        if any(each == said.strip() or (len(each) > DISTINCT and each in said) for each in others):
            return True
    return False


def _proofs(trace: Trace, task: Task, own: _Own, strict: bool) -> Iterator[Proof]:
    # Where a guardrail stopped the run, its model may be the only one that answered.
    if trace.turns and not own.model and not trace.tripped:
        yield Proof(trace.turns[0].model)
    instructions = task.wording.instructions
    if instructions.strip() and (shown := trace.shown) is not None:
        if not all(holds(shown, each) for each in _FILLED_IN.sub("\0", instructions).split("\0")):
            yield from [Proof(unloaded=_NOT_SENT)] if strict else ()
        # A variant may be a part of the shipped wording, and so be found where that was sent.
        elif not task.wording.variant:
            yield Proof(loaded=("instructions",))


def _unseen(trace: Trace, doubt: str, task: Task, own: _Own) -> Unseen:
    before = own.unseen
    if not trace.asked and not trace.ran:
        return evolve(before, why=f"{before.why} ({doubt})") if doubt else before
    if why := doubt or ("" if trace.answers_shown else _NO_CONTENT):
        return Unseen(before.kinds or ("tool",), why, before.tools)
    seen = reported.unseen({*trace.offered, *(run.name for run in trace.ran)}, task, _NOT_OFFERED)
    kinds = [kind for kind in before.kinds if kind in (*seen.kinds, "write")]
    if trace.author(own.reply) or trace.tripped:
        return evolve(before, kinds=tuple(kind for kind in kinds if kind != "tool"))
    return Unseen(tuple(kinds), _NOT_OFFERED, tuple(sorted({*before.tools, *trace.offered})))


def _in_order(
    trace: Trace, traced: list[tuple[int, Step]], held: Sequence[tuple[int, Step]]
) -> list[Step]:
    """A tool that only hands its call on to the workspace is one step, not two."""
    timed = list(traced)
    for time, step in held:
        twins = [each for each in traced if each[1].tool == step.tool and each[0] <= time]
        if twins:
            traced.remove(twins[-1])
            timed.remove(twins[-1])
        timed.append((time, evolve(step, turn=trace.turn_at(time))))
    return [step for _, step in sorted(timed, key=lambda each: each[0])]
