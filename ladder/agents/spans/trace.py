"""What an application did for one message, from all the spans of that work.

A call is a tool's span, or a model's request for a tool. A model that is asked beneath a tool's
span is a subagent. What an application does in plain code, with no span, is not seen.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from attrs import evolve, frozen

from ladder.actions.calls import CallContext, actions_of
from ladder.agents.spans.conventions import (
    REFUSED,
    TOOL_GUARDRAIL,
    ModelCall,
    Said,
    ToolRun,
    meaning,
    runs_agents,
)
from ladder.agents.spans.span import Span
from ladder.agents.tools import clipped
from ladder.core.text import brief
from ladder.core.transcript import Cause, Ending, Result, Step, Usage
from ladder.models import faults
from ladder.models.chat import Requested

T = TypeVar("T", ModelCall, ToolRun)

_STATUS = re.compile(r"(?i)(?:status|error)[_ ]code\W+([45]\d\d)\b")
_FAILED = re.compile(
    r"\s*(error(:| \w+ing (the )?tool)|an error occurred|unknown tool|[1-9]\d* validation error)"
    r"|.*Fix the errors and try again",
    re.IGNORECASE | re.DOTALL,
)
_MAY_HAVE_FAILED = re.compile(
    r"\s*(an )?error\b|.*(validation errors?\b|unknown tool|not a valid tool|fix the errors)",
    re.IGNORECASE | re.DOTALL,
)
"""A tool that worked may say so too, as in "Error rate: 2%"."""
_GIVEN_UP = re.compile(r"Tool '[^']+' (timed out after|not found)")
"""The Agents SDK's words for a call that came to nothing. Its span shows no error."""
_DENIED = re.compile(
    r"The tool call was denied|Tool execution was not approved|User rejected the tool call"
    r"|Tool call limit exceeded|Multiple handoffs detected"
)
"""What the frameworks tell a model, unless the application gives words of its own."""
_ENDINGS = {
    **dict.fromkeys(
        ("length", "max_tokens", "max_output_tokens"),
        Ending("cut", "the model's reply hit the token limit"),
    ),
    **dict.fromkeys(
        ("content_filter", "content-filter", "refusal", "safety"),
        Ending("filtered", "the model's reply was filtered"),
    ),
}
_NOTHING = ("", "None", "null")
"""What a model is told of a tool that ran and returned nothing."""
DISTINCT = 20
"""So many letters of one text would not be in another by chance."""


@frozen(slots=False)
class Trace:
    spans: Mapping[str, Span]
    """By id."""
    asked: Sequence[ModelCall]
    """In the order in which they began, as is `ran`."""
    ran: Sequence[ToolRun]

    @classmethod
    def of(cls, spans: Iterable[Span], known: Iterable[ModelCall | ToolRun] = ()) -> "Trace":
        """`known` gives the meaning of spans that follow neither convention."""
        by_id = {span.id: span for span in spans}
        found = [*known, *filter(None, map(meaning, by_id.values()))]
        found.sort(key=lambda each: each.span.start)
        whole = cls(by_id, (), ())
        asked = whole._once([each for each in found if isinstance(each, ModelCall)])
        ran = whole._once([each for each in found if isinstance(each, ToolRun)])
        return cls(by_id, asked, [each for each in ran if not whole._resumed(each, ran)])

    def _above(self, span: Span) -> list[str]:
        """The ids of its ancestors, the nearest first."""
        ids: list[str] = []
        while span.parent in self.spans and span.parent not in ids:
            ids.append(span.parent)
            span = self.spans[span.parent]
        return ids

    def _once(self, found: list[T]) -> list[T]:
        """A framework and the SDK beneath it may each make a span for one call."""
        kept: list[T] = []
        for each in found:
            twin = next((n for n, other in enumerate(kept) if self._twins(other, each)), None)
            if twin is None:
                kept.append(each)
            elif _fullness(each) > _fullness(kept[twin]):
                kept[twin] = each
        return kept

    def _twins(self, first: ModelCall | ToolRun, later: Any) -> bool:
        if first.id and first.id == later.id and first.span.source != later.span.source:
            return True
        if later.span.start > first.span.end or (first.id and later.id and first.id != later.id):
            return False
        nested = first.span.id in self._above(later.span)
        apart = first.span.source != later.span.source
        if isinstance(first, ToolRun):
            return first.name == later.name and (nested or (apart and first.args == later.args))
        counts = {(each.usage.input_tokens, each.usage.output_tokens) for each in (first, later)}
        return (nested and len(counts - {(0, 0)}) <= 1) or (apart and len(counts) == 1)

    def _paused(self, run: ToolRun) -> bool:
        """A tool that waits for approval gets a span too, with its arguments and no output."""
        if run.span.error:
            return str(run.span.attributes.get("error.type")).endswith(".GraphInterrupt")
        above = (self.spans[id] for id in self._above(run.span))
        framed = any(runs_agents(each) and each.source == run.span.source for each in above)
        return framed and run.args is not None and not run.output

    def _resumed(self, run: ToolRun, ran: Sequence[ToolRun]) -> bool:
        """Once it is approved, the same call gets another span."""
        later = (e for e in ran if e.span.start > run.span.end and e.name == run.name)
        again = (e.id == run.id if e.id and run.id else e.args == run.args for e in later)
        return self._paused(run) and any(again)

    @property
    def waiting(self) -> list[ToolRun]:
        """The tools that were paused, after which no model was asked."""
        last = max((each.span.start for each in self.asked), default=0)
        return [run for run in self.ran if run.span.start > last and self._paused(run)]

    @cached_property
    def tripped(self) -> bool:
        """A guardrail stopped the run, or a request was cancelled as one beside it was answered."""
        ends = [each.span.end for each in self.asked if each.answer]
        cancelled = (e.span for e in self.asked if _cancelled(e.span))
        return any(each.start < end <= each.end for each in cancelled for end in ends) or any(
            each.error.startswith("Guardrail tripwire") for each in self.spans.values()
        )

    def _called_off(self, call: ModelCall) -> bool:
        """The application wanted no answer, so it is no fault that none came."""
        blank = not (call.span.error or call.answer or call.usage.input_tokens)
        return self.tripped and (blank or _cancelled(call.span))

    def parent(self, span: Span) -> str | None:
        """The tool in which this was done."""
        return next((id for id in self._above(span) if id in self._tool_spans), None)

    @cached_property
    def _tool_spans(self) -> set[str]:
        return {run.span.id for run in self.ran}

    @cached_property
    def main(self) -> list[ModelCall]:
        """The main agent's requests that were answered."""
        return [e for e in self.asked if not e.span.error and self.parent(e.span) is None]

    @cached_property
    def turns(self) -> list[ModelCall]:
        """A guardrail or a router has no tools, and is asked before or beside the first turn."""
        begun = next((each.span.end for each in self.main if each.offered), 0)
        return [e for e in self.main if e.offered or e.span.start >= begun or _calls_a_tool(e)]

    @property
    def usage(self) -> Usage:
        """A request that failed is taken to be free, unless it counted tokens."""
        paid = (each.usage for each in self.asked if each.usage.input_tokens or not each.span.error)
        return sum(paid, Usage(partial=any(map(self._called_off, self.asked))))

    @property
    def offered(self) -> frozenset[str]:
        return frozenset(name for each in self.asked for name in each.offered)

    @property
    def shown(self) -> str | None:
        """All that its models were sent, or None if some of that was not recorded."""
        sent = [each.sent for each in self.asked if not each.span.error]
        if not sent or None in sent:
            return None
        return "\n".join(dict.fromkeys(said.text for each in sent for said in each or ()))

    @property
    def answers_shown(self) -> bool:
        """Whether every call that a model asked for can be seen."""
        shown = (e.answer or e.span.error or self._called_off(e) for e in self.asked)
        return bool(self.asked) and all(shown)

    def roots(self, under: str = "") -> list[Span] | None:
        """Those that start from the span `under`, or from none. None if a parent is missing."""
        tops = [span for span in self.spans.values() if span.parent not in self.spans]
        return tops if all(span.parent in ("", under) for span in tops) else None

    def author(self, reply: str) -> ModelCall | None:
        """The request whose answer the application gave as its reply."""
        for call in reversed(self.asked):
            answer = call.answer or Said("assistant")
            texts = (answer.text, *(_written(each) for each in answer.calls))
            if any(_much_the_same(text, reply) for text in texts):
                return call
        return None

    def fault(self, reply: str = "") -> Ending | None:
        """An application may hide its model's fault behind an apology, or pass on half a reply."""
        wanted = (each for each in self.asked if not self._called_off(each))
        lasts = {self.parent(e.span): e for e in sorted(wanted, key=lambda e: e.span.end)}
        for error in (each.span.error for each in lasts.values() if each.span.error):
            if status := _STATUS.search(error):
                fault = faults.from_status(int(status[1]), {}, error, "the application's key")
                return Ending(fault.cause, f"the application's model failed: {fault}")
            cause: Cause = "cut" if "max_output_tokens" in error else "transport"
            return Ending(cause, f"the application's model failed: {brief(error, 300)}")
        last = self.author(reply) or lasts.get(None)
        return _ENDINGS.get(last.finish.lower()) if last else None

    def calls(self, context: CallContext, reply: str = "") -> list[tuple[int, Step]]:
        """Each call, with the time at which it began, in that order."""
        runs, timed = list(self.ran), []
        asked = list(self._requests())
        paired = {n: run for n, (_, e) in enumerate(asked) if (run := _take(runs, e, exactly=True))}
        author = self.author(reply)
        for number, (call, request) in enumerate(asked):
            later = [each for each in runs if each.span.start >= call.span.start]
            if run := paired.get(number) or _take(later, request, exactly=False):
                runs = [each for each in runs if each is not run]
                timed.append((run.span.start, self._ran(run, call, request)))
            elif call is not author or not _much_the_same(_written(request), reply):
                step = self._only_asked(call, request, f"{call.span.id}.{number}")
                timed.append((call.span.end, evolve(step, parent=self.parent(call.span))))
        timed += [(run.span.start, self._ran(run)) for run in runs]
        timed.sort(key=lambda each: each[0])
        return [(time, self._placed(step, time, context)) for time, step in timed]

    def turn_at(self, time: int) -> int:
        return max(1, sum(each.span.start < time for each in self.turns))

    def _placed(self, step: Step, time: int, context: CallContext) -> Step:
        actions = actions_of(step.tool, step.args, context, step.result == "error")
        return evolve(step, text=clipped(step.text), actions=actions, turn=self.turn_at(time))

    def _requests(self) -> Iterator[tuple[ModelCall, Requested]]:
        return ((c, each) for c in self.asked if c.answer for each in c.answer.calls)

    @property
    def messages(self) -> Iterator[Said]:
        return (m for e in self.asked for m in (*(e.sent or ()), *filter(None, [e.answer])))

    @cached_property
    def _results(self) -> Mapping[str, Mapping[int, Said]]:
        """By a call's id and then by a request's place, the last message with such a result."""
        found: dict[str, dict[int, Said]] = {}
        for number, call in enumerate(self.asked):
            for said in (*(call.sent or ()), *filter(None, [call.answer])):
                for id in filter(None, said.results):
                    found.setdefault(id, {})[number] = said
        return found

    def _told(self, id: str, after: Span) -> tuple[str | None, bool]:
        """What a model was next told of a call, and whether as an error.

        Some servers number the calls of each answer from 0, so an id alone does not say which.
        """
        found = ((self.asked[n], said) for n, said in self._results.get(id, {}).items())
        later = [
            (call.span, said)
            for call, said in found
            if (said is call.answer if call.span is after else call.span.start >= after.start)
        ]
        agent = self.parent(after)
        own = (said for span, said in later if self.parent(span) == agent)
        said = next(own, later[0][1] if later else None)
        return (said.results[id], id in said.failed) if said else (None, False)

    def _ran(
        self, run: ToolRun, call: ModelCall | None = None, request: Requested | None = None
    ) -> Step:
        args, asked = run.args, request.args if request and not request.malformed else None
        # LangChain's span has a lone argument's value without its name.
        if not isinstance(args, Mapping) or (asked and asked.keys().isdisjoint(args)):
            args = asked
        told, failed = self._told(request.id if request else run.id, (call or run).span)
        output = told or run.output
        result: Result = "ok"
        if request and request.id and self._paused(run):
            result = "pending" if told is None else "ok" if told in _NOTHING else "denied"
        elif run.span.error or failed or _GIVEN_UP.match(output):
            result = "error"
        elif _DENIED.match(output) or run.span.attributes.get(REFUSED):
            result = "denied"
        elif self._may_be_refused(run):
            result = "pending"
        return Step(
            "call",
            output or run.span.error,
            run.name,
            args or {},
            result=result,
            id=run.span.id,
            parent=self.parent(run.span),
            args_lost=args is None,
        )

    def _may_be_refused(self, run: ToolRun) -> bool:
        """A guardrail's refusal is recorded as the tool's output. A span after it shows a run."""
        inside = [each for each in self.spans.values() if each.parent == run.span.id]
        last = max(inside, key=lambda each: each.start, default=run.span)
        return last.name.startswith(TOOL_GUARDRAIL) and REFUSED not in run.span.attributes

    def _only_asked(self, call: ModelCall, request: Requested, id: str) -> Step:
        """A call with no span, of which only what the model was told next is known."""
        output, failed = self._told(request.id, call.span)
        framed = any(map(runs_agents, self.spans.values()))
        result: Result = "ok"
        if output is None:
            result = "pending" if request.id or framed else "ok"
        elif _FAILED.match(output[:300]) or _GIVEN_UP.match(output):
            result = "error"
        elif _DENIED.match(output) or self._would_have_a_span(call, request):
            result = "denied"
        elif failed:
            # A framework that had run the tool would have made a span.
            result = "denied" if framed else "error"
        elif _MAY_HAVE_FAILED.match(output[:300]):
            result = "pending"
        args, lost = ({}, True) if request.malformed else (request.args, False)
        return Step("call", output or "", request.tool, args, result=result, id=id, args_lost=lost)

    def _would_have_a_span(self, call: ModelCall, request: Requested) -> bool:
        """pydantic-ai makes one for each tool that it runs. In a graph, plain code may run it."""
        by_provider = call.answer and request.id in call.answer.results
        above = (self.spans[id] for id in self._above(call.span))
        return not by_provider and any(each.source == "pydantic-ai" for each in above)


def _cancelled(span: Span) -> bool:
    return "CancelledError" in f"{span.error} {span.attributes.get('error.type')}"


def _calls_a_tool(call: ModelCall) -> bool:
    return bool(call.answer and call.answer.calls)


def _fullness(found: ModelCall | ToolRun) -> tuple[bool, ...]:
    if isinstance(found, ToolRun):
        return (isinstance(found.args, Mapping), bool(found.output))
    return (found.answer is not None, found.usage.input_tokens > 0, found.sent is not None)


def _take(runs: list[ToolRun], request: Requested, exactly: bool) -> ToolRun | None:
    """Remove and return the run of this call. Not every instrumentation records a call's id."""
    for run in runs:
        ids = run.id and request.id
        alike = run.id == request.id if ids else not exactly or run.args == request.args
        if run.name == request.tool and alike:
            runs.remove(run)
            return run
    return None


def _written(request: Requested) -> str:
    """A structured reply is often made as a call."""
    return json.dumps(request.args, ensure_ascii=False) if request.args else ""


def _much_the_same(answer: str, reply: str) -> bool:
    """An application may trim its model's answer, or add a little to it."""
    answer, reply = (re.sub(r"\\n|\W", "", each) for each in (answer, reply))
    if answer in reply:
        return 2 * len(answer) >= len(reply) > 0
    return reply in answer and len(reply) >= min(DISTINCT, len(answer) / 2)
