"""Traces become conversations. `Trace` says what was called, and this says who said what.

A conversation's turns are joined by its id, or else by the history that each request repeats.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ladder.actions.calls import CallContext, is_known
from ladder.agents.logs.exports import Operation
from ladder.agents.logs.messages import is_reply, steps_of
from ladder.agents.logs.steps import EVERY_KIND, ending_of
from ladder.agents.spans.conventions import ModelCall, Said, unpacked
from ladder.agents.spans.trace import Trace
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Proof, Step, Transcript, Unseen, Usage

_NO_PARENT = "a span's parent is not in the logs, so others may be missing. Export whole traces"
_NO_REQUEST = "its history has a call whose request is not in the logs. Export whole traces"
_BROKEN = "a line among its spans cannot be read"
_NO_CONTENT = (
    "its spans lack what a model was sent or answered, or hold it in a form that ladder does not "
    "know. Record their content, and export it"
)
_WHOSE_REPLY = (
    "its spans do not show which answer of a model, if any, the user was given. Record the reply "
    "as the output of the trace's root"
)
_EARLIER = (
    "it goes on from turns that are not in the logs, or from examples. Export whole conversations, "
    "and several of them"
)
_EXAMPLES_FROM = 3
"""How many conversations must go different ways from one opening, for it to count as examples."""
_NO_FILE_TOOLS = "its models had no tool that ladder knows for files, commands or skills"


@frozen(slots=False)
class Work:
    """What an application did in one trace, or in several with no word of the user between."""

    operations: Sequence[Operation]
    broken: bool = False
    """One of its spans may have been on a line that cannot be read."""

    @cached_property
    def trace(self) -> Trace:
        known = {each.span.id: each.known for each in self.operations if each.known}
        return Trace.of((each.span for each in self.operations), known.values())

    @cached_property
    def start(self) -> int:
        return min(each.span.start for each in self.operations)

    @cached_property
    def conversation(self) -> str:
        """The outermost span's, since a subagent may have an id of its own."""
        named = [each for each in self.operations if each.conversation]
        first = min(named, key=lambda e: (bool(e.span.parent), e.span.start), default=None)
        return first.conversation if first else ""

    @cached_property
    def follows(self) -> set[str]:
        own = {each.id for each in self.trace.asked}
        return {each.follows for each in self.operations if each.follows} - own

    @cached_property
    def returned(self) -> Json:
        """What the application gave back, if its root span is its own and says."""
        calls = {e.span.id for e in self.trace.asked} | {e.span.id for e in self.trace.ran}
        roots = [e for e in self.operations if not e.span.parent and e.span.id not in calls]
        return max(roots, key=lambda each: each.span.end).output if roots else None

    @cached_property
    def _ends(self) -> list[ModelCall]:
        """The answers that may be the reply. A guardrail's, or a title, is an answer too."""
        main = self.trace.main
        ends = [
            e for n, e in enumerate(main) if not any(_goes_on(e, later) for later in main[n + 1 :])
        ]
        if len(ends) > 1:
            authors = [self.trace.author(text) for text in _texts(self.returned)]
            given = [each for each in ends if any(each is author for author in authors)]
            ends = sorted(given or ends, key=lambda each: each.span.end)
        return [ends[-1]] if ends and ends[-1].offered else ends

    @cached_property
    def thread(self) -> list[ModelCall]:
        """The requests that led to the reply, or else the one that failed."""
        found = self._ends[-1:] or list(self.trace.asked[:1])
        for each in reversed(self.trace.main):
            if each.span.start <= found[0].span.start and _goes_on(each, found[0]):
                found.insert(0, each)
        return found

    @cached_property
    def history(self) -> Sequence[Said]:
        """What its first request repeats of the conversation."""
        return _split(self.thread[0])[0] if self.thread else ()

    @property
    def resumes(self) -> bool:
        """Whether it begins with a tool's output, and so in the middle of a turn."""
        new = _split(self.thread[0])[1] if self.thread else ()
        return any(each.results for each in new) and not any(map(_of_user, new))

    @cached_property
    def reply(self) -> str | None:
        """None if it ends at a call. An application may give a call's arguments as its reply."""
        answer = self.thread[-1].answer if self.thread else None
        said, given = answer.text if answer and is_reply(answer) else None, self.returned
        whole = isinstance(given, str) and (said is None or isinstance(unpacked(given), str))
        return given if whole and self.trace.author(given) else said

    @property
    def doubt(self) -> str:
        """Why a call may be missing, if one may."""
        trace = self.trace
        if trace.roots() is None:
            return _NO_PARENT
        if not trace.answers_shown or any(each.sent is None for each in self.thread):
            return _NO_CONTENT
        answers = (each.answer for each in trace.asked if each.answer)
        seen = {call.id for said in (*self.history, *answers) for call in said.calls}
        repeated = {call.id for e in self.thread for said in e.sent or () for call in said.calls}
        return _BROKEN if self.broken else _NO_REQUEST if repeated - seen else ""

    @property
    def unsure(self) -> str:
        """Why its reply may not be what the user was given, if it may not."""
        text = isinstance(self.returned, str) and isinstance(unpacked(self.returned), str)
        replaced = text and self.returned.strip() and self.returned != self.reply
        return _WHOSE_REPLY if replaced or len(self._ends) > 1 else ""

    def steps(self) -> list[Step]:
        """As for a live application, what a model says beside a call is not a reply."""
        trace, timed = self.trace, []
        for number, call in enumerate(self.thread):
            time, turn = call.span.start if number else -1, trace.turn_at(call.span.start + 1)
            users = filter(_of_user, _split(call)[1])
            timed += [(time, 1, Step("user", each.text, turn=turn - 1)) for each in users]
            if call is not self.thread[-1] and call.answer and is_reply(call.answer):
                timed.append((call.span.end, 0, Step("say", call.answer.text, turn=turn)))
        for time, step in trace.calls(CallContext(), self.reply or ""):
            unanswered = step.id not in trace.spans and not step.text
            timed.append((time, 2, evolve(step, result="pending") if unanswered else step))
        steps = [step for *_, step in sorted(timed, key=lambda each: each[:2])]
        if self.reply is not None:
            steps.append(Step("say", self.reply, turn=len(trace.main)))
        return steps


def _of_user(said: Said) -> bool:
    return said.role == "user" and bool(said.text or not said.results)


def _split(call: ModelCall) -> tuple[Sequence[Said], Sequence[Said]]:
    """Its messages up to the model's last, and those that are new."""
    sent = call.sent or ()
    end = max((n + 1 for n, each in enumerate(sent) if each.role == "assistant"), default=0)
    return sent[:end], sent[end:]


def _goes_on(earlier: ModelCall, later: ModelCall) -> bool:
    """Whether the later request holds the earlier one's answer, or the output of its calls."""
    if earlier is later or earlier.answer is None:
        return False
    ids, text = {each.id for each in earlier.answer.calls}, earlier.answer.text.strip()
    return any(
        not ids.isdisjoint([*said.results, *(each.id for each in said.calls)])
        or (not ids and said.role == "assistant" and said.text.strip() == text)
        for said in reversed(later.sent or ())
    )


def _texts(value: Json) -> Iterator[str]:
    """The texts in what an application returned."""
    waiting = [unpacked(value)]
    for each in waiting:
        if isinstance(each, str):
            yield each
        elif isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each


def _point(messages: Sequence[Said]) -> Hashable:
    """Where a conversation stands after these messages, of which the last is a model's."""
    ids = tuple(call.id for each in messages[-1:] for call in each.calls)
    last = ids or messages[-1].text.strip()
    return tuple(each.text.strip() for each in messages if _of_user(each)), last


def conversations(works: Iterable[Work]) -> list[list[Work]]:
    """Each in the order of time."""
    found: list[list[Work]] = []
    named: dict[str, list[Work]] = {}
    waiting: dict[Hashable, list[list[Work]]] = {}
    for work in sorted(works, key=lambda each: each.start):
        if work.conversation:
            own = named.setdefault(work.conversation, [])
        else:
            point = min(work.follows, default=_point(work.history) if work.history else None)
            own = _continued(waiting.get(point, []), point)
        found += [] if own else [own]
        if own and work.resumes:
            own[-1] = Work([*own[-1].operations, *work.operations], own[-1].broken or work.broken)
        else:
            own.append(work)
        for point in () if work.conversation else _points(own):
            waiting.setdefault(point, []).append(own)
    return found


def _points(works: Sequence[Work]) -> list[Hashable]:
    """By which a later request may go on from this conversation."""
    work = works[-1]
    last = work.thread[-1] if work.thread else None
    if last is None or last.answer is None:
        # A request that failed may be sent again. A first one's history may be everyone's examples.
        return [_point(work.history)] if work.history and len(works) > 1 else []
    return [_point([*(last.sent or ()), last.answer]), *filter(None, [last.id])]


def _continued(candidates: list[list[Work]], point: Hashable) -> list[Work]:
    """Two users may say the same and be told the same. Unless tools ran, either one will do."""
    while candidates and point not in _points(candidates[-1]):
        candidates.pop()
    ran = (work.trace.ran for each in candidates[-2:] for work in each)
    return candidates.pop() if len(candidates) == 1 or (candidates and not any(ran)) else []


def examples_in(found: Sequence[Sequence[Work]]) -> list[int]:
    """For each conversation, how many of the messages that it begins with are few-shot examples.

    They are an opening that several share, and that no model in the logs is seen to answer.
    """
    answered = {point for works in found for work in works for point in _points([work])}
    openings = [list(_openings(works[0])) for works in found]
    then: dict[int, set[str]] = defaultdict(set)
    for own in openings:
        for key, _, asked in own:
            then[key].add(asked)
    counts = []
    for works, own in zip(found, openings, strict=True):
        count = max((end for key, end, _ in own if len(then[key]) >= _EXAMPLES_FROM), default=0)
        counts.append(0 if count and _point(works[0].history[:count]) in answered else count)
    return counts


def _openings(work: Work) -> Iterator[tuple[int, int, str]]:
    """Before each message of the user in its first request: a hash, the count, and that message."""
    key = 0
    for count, said in enumerate((work.thread[0].sent or ()) if work.thread else ()):
        if key and _of_user(said) and count <= len(work.history):
            yield key, count, said.text
        key = key if said.role == "system" else hash((key, repr(said)))


def transcript_of(works: Sequence[Work], examples: int) -> Transcript:
    """`examples` is how many messages of the first history are no part of the conversation."""
    steps, whole = _earlier(works[0], examples)
    shown = [each for each in works[0].history[:examples] if _of_user(each)]
    doubts, responses = [] if whole else [_EARLIER], set[str]()
    for work in works:
        users = sum(each.kind == "user" for each in steps)
        asked = list(filter(_of_user, work.history))
        users += len(shown) * (asked[: len(shown)] == shown)
        if work.follows - responses or len(asked) > users:
            doubts.append(_EARLIER)
        responses |= {each.id for each in work.trace.asked}
        turns = max((each.turn for each in steps), default=0)
        steps += [evolve(each, turn=each.turn + turns) for each in work.steps()]
    gaps = [each.doubt for each in works if each.doubt]
    unseen = [Unseen(EVERY_KIND, why) for why in dict.fromkeys([*gaps, *doubts])]
    tools = {name for each in works for name in each.trace.offered} | {e.tool for e in steps}
    if not any(map(is_known, filter(None, tools))):
        unseen.append(Unseen(EVERY_KIND[:-1], _NO_FILE_TOOLS))
    why = next(filter(None, [*gaps, *(each.unsure for each in works)]), "")
    fault = works[-1].trace.fault(works[-1].reply or "")
    ending = fault or (Ending("missing_evidence", why) if why else ending_of(steps))
    usage = sum((each.trace.usage for each in works), Usage())
    model = next((call.model for each in works for call in each.thread), None)
    partial = usage.partial or bool(gaps or doubts)
    return Transcript(
        steps, ending, Proof(model), evolve(usage, partial=partial), (), tuple(unseen)
    )


def _earlier(first: Work, examples: int) -> tuple[list[Step], bool]:
    """The turns that only its history shows, and whether every call of the agent's is among them.

    A call before the user's latest message may be an example's, so it is left out. And many
    applications keep only the words of earlier turns, so words alone prove nothing.
    """
    if not first.thread or not (first.history or first.resumes):
        return [], True
    outputs = [each for each in _split(first.thread[0])[1] if each.results]
    try:
        steps = steps_of([*first.history[examples:], *outputs])
    except ValueError:
        return [], False
    asked = [n for n, each in enumerate(steps) if each.kind == "user"]
    latest = max(asked, default=0) if first.resumes else len(steps)
    over = steps[:latest]
    steps = [*(each for each in over if each.kind != "call"), *steps[latest:]]
    # Two conversations may begin with the same words, but not with the same ids of calls.
    sure = not examples or any(each.calls for each in first.history[:examples])
    # A trace that begins with a tool's run has that call in its history too.
    for run in (each for each in first.trace.ran if each.span.start <= first.thread[0].span.start):
        same = [n for n, step in enumerate(steps) if step.tool == run.name]
        if first.resumes and same:
            del steps[same[-1]]
    return steps, sure and all(each.kind == "say" for each in over)
