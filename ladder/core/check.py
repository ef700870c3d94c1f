"""The check extension point, and the evidence that a check is given."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal, Protocol, Self

from attrs import Factory, evolve, frozen

from ladder.core import placeholders
from ladder.core.agent import Extension, Message, Skill, Workspace
from ladder.core.fields import Json, Stated, value_at
from ladder.core.mcp import Server
from ladder.core.moves import Move
from ladder.core.text import decode
from ladder.core.transcript import Ending, Step, Transcript, Unknown
from ladder.core.verdict import Verdict


class Ask(Protocol):
    """Send messages to a tier and get its reply. Raises `Unknown` if none came, or it was cut.

    If `sound` is given and accepts the reply, the reply is cached by tier settings and messages.
    """

    async def __call__(
        self, messages: Sequence[Message], sound: Callable[[str], bool] | None = None
    ) -> str: ...


@frozen
class Evidence:
    transcript: Transcript
    workspace: Workspace | None = None
    """None for a production log, which has no files."""
    data: Mapping[str, Json] = Factory(dict)
    asks: Mapping[str, Ask] = Factory(dict)
    """By tier name."""
    skills: Sequence[Skill] = ()
    """Those of the wording that the agent was given."""
    mock_tools: Collection[str] = ()
    servers: Sequence[Server] = ()
    """The real MCP servers of the suite."""
    since: int = 0
    """For a check of one turn, how many steps came before it. The transcript ends with the turn."""
    later: tuple[Step, ...] | None = None
    """For a check of one turn, the steps after it, which the workspace has been through too."""
    negated: bool = False
    """The check stands under a `not`, which no other `not` undoes."""
    ordered: bool = False
    """The check stands under a `before`."""

    def of_turn(self, number: int) -> Self:
        """For a check of one message of the user, from 1, and of what the agent did about it."""
        whole = self.transcript
        starts = [*whole.asked_at, len(whole.steps)]
        last = number == len(whole.asked_at)
        idle = last and starts[-2] + 1 == starts[-1] and whole.ending.kind == "within"
        if number > len(whole.asked_at) or idle:
            by = "`within` ended the trial" if whole.ending.kind == "within" else "the log ends"
            raise whole.gap or Unknown("missing_evidence", f"{by} before this turn")
        marks = [0, *(each.attached for each in whole.exchanges)]
        measured = number < len(marks)
        own = evolve(
            whole,
            steps=whole.steps[: starts[number]],
            ending=whole.ending if last else Ending(),
            attachments=whole.attachments[marks[number - 1] : marks[number]] if measured else (),
            exchanges=whole.exchanges[:number],
        )
        later = whole.steps[starts[number] :]
        return evolve(self, transcript=own, since=starts[number - 1], later=later)

    def turn_by_turn(self) -> Iterator[Self]:
        """As it stood at the end of each turn, with only that turn's replies."""
        whole = self.transcript
        later = (at for at in whole.asked_at if at > self.since)
        for since, end in pairwise([self.since, *later, len(whole.steps)]):
            yield evolve(self, transcript=evolve(whole, steps=whole.steps[:end]), since=since)

    def replies(self, interim: bool = True) -> Iterator[Transcript]:
        """The transcript up to each reply that is complete.

        `interim`: and up to each thing that the agent said on its way to one, before a call.
        """
        whole = self.transcript
        own = [(i, s.kind) for i, s in enumerate(whole.steps) if s.parent is None]
        follows = [*(kind for _, kind in own[1:]), "" if whole.gap else "user"]
        for (index, kind), then in zip(own, follows, strict=False):
            if index >= self.since and kind == "say" and then in ("user", interim and "call"):
                yield evolve(whole, steps=whole.steps[: index + 1], ending=Ending())

    def whole(self) -> None:
        """Raise `Unknown` unless the agent reached a normal end, so that no step can be missing."""
        if gap := self.transcript.gap:
            raise gap

    def finished(self) -> None:
        """Like `whole`, but also accept an agent that attached records and gave no reply."""
        if not (self.transcript.ending.kind == "empty" and self.transcript.attachments):
            self.whole()

    def files(self) -> Workspace:
        if self.workspace is None:
            raise Unknown("missing_evidence", "there is no workspace to look at")
        return self.workspace

    def get(self, name: str) -> Json:
        """A named part of the trial or an attached record. Raises `Unknown` if it is not there.

        The parts are `reply`, `replies`, `prompt`, `transcript`, `diff`, `file:PATH` and `data`.
        Dots reach into records, as in `draft.lines.0.amount`.
        """
        head, *keys = [name] if name.startswith("file:") else name.split(".")
        value = self._part(head)
        try:
            return value_at(value, keys)
        except LookupError:
            raise Unknown("missing_evidence", f"there is no evidence named {name}") from None

    def _part(self, name: str) -> Json:
        if name == "data":
            return self.data
        # An agent that attached its records and said nothing has still finished attaching.
        if name == "reply" or self.transcript.ending.kind != "empty":
            self.whole()
        if name in ("reply", "prompt"):
            return getattr(self.transcript, name)
        if name == "replies":
            self.whole()
            return [each.reply for each in self.replies()]
        if name == "transcript":
            self.whole()
            return self.transcript.text(self.since)
        if name == "diff":
            self.whole()
            return self.files().diff()
        if name.startswith("file:"):
            try:
                return decode(self.files().read(name[5:]))
            except OSError:
                raise Unknown("missing_evidence", f"there is no {name}") from None
        values = [each.value for each in self.transcript.attachments if each.name == name]
        if not values:
            raise Unknown("missing_evidence", f"the agent attached no evidence named {name}")
        if any(value != values[0] for value in values):
            raise Unknown("missing_evidence", f"the agent attached {name} with differing values")
        return values[0]


class Check(Extension):
    """A kind of check, registered under its key in the `ladder.checks` entry-point group.

    The key's value goes to the first field; sibling keys, such as `of`, go to the others.
    """

    needs: ClassVar[Literal["transcript", "files", "code", "sandbox", "model"]] = "transcript"
    """The most expensive resource that this check needs."""
    spread: ClassVar[bool] = False
    """Whether the check's key may take a mapping of its fields, as in `tool: {name, args}`."""
    text_field: ClassVar[str] = ""
    """The field in which `{{data.NAME}}` may stand for text."""
    pattern_field: ClassVar[str] = ""
    """The field in which it may stand for a pattern that matches only that text."""
    of_replies: ClassVar[Literal["any", "each", "together"]] = "together"
    """With `of: replies`, whether one reply must pass it, each one, or the list of them."""

    async def verdict(self, evidence: Evidence) -> Verdict:
        """On an unfinished transcript, answer only what no later step could change."""
        raise NotImplementedError

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        """Steps that would pass, for the dry run's always-trigger agent.

        None if the check cannot make any up. Raises `Invalid` if nothing could pass here.
        """
        return None

    def data_names(self) -> list[str]:
        """Each NAME of its own `{{data.NAME}}`."""
        name = self.text_field or self.pattern_field
        return list(placeholders.names_in(getattr(self, name))) if name else []

    def with_data(self, data: Mapping[str, Json]) -> Self:
        """With its own `{{data.NAME}}` filled in, and not its parts'. Raises `Unknown`."""
        if not self.data_names():
            return self
        name = self.text_field or self.pattern_field
        fill = placeholders.filled if self.text_field else placeholders.filled_pattern
        record: Any = self
        made: Self = evolve(record, **{name: fill(getattr(self, name), data)})
        return made

    @property
    def assumes_last_reply(self) -> bool:
        """It reads the last reply, and only because that is the default."""
        of = getattr(self, "of", "")
        return of == "reply" and not isinstance(of, Stated)

    def parts(self) -> Sequence["Check"]:
        return ()

    def tiers(self) -> tuple[str, ...]:
        """The tiers whose models this check calls."""
        return ()

    def walk(self) -> Iterator["Check"]:
        yield self
        for part in self.parts():
            yield from part.walk()


async def _reply_by_reply(check: Any, evidence: Evidence) -> Verdict:
    one, sought = evolve(check, of="reply"), check.of_replies == "any"
    verdicts = []
    for reply in evidence.replies(interim=sought):
        verdict: Verdict = await one.verdict(evolve(evidence, transcript=reply))
        if verdict.outcome == ("pass" if sought else "fail"):
            several = evidence.later is None and len(evidence.transcript.asked_at) > 1
            where = f"on turn {len(reply.asked_at)}, " * several
            return evolve(verdict, reason=where + verdict.reason)
        verdicts.append(verdict)
    evidence.whole()
    if doubts := [each for each in verdicts if each.outcome == "unknown"]:
        return doubts[0]
    if not verdicts:
        reason = "the agent gave no reply"
        return Verdict("fail", reason) if sought else Verdict("unknown", reason)
    others = f", and so for all {len(verdicts)} replies" * (len(verdicts) > 1)
    return evolve(verdicts[-1], reason=verdicts[-1].reason + others)


def reads_every_reply(check: Check, evidence: Evidence) -> bool:
    """Whether a check with no `of` is under `not` or `before`, on a log of several turns.

    A pair with several turns must name them, but a log's turns are not known beforehand.
    """
    whole_log = evidence.workspace is None and evidence.later is None
    unsaid = (evidence.negated or evidence.ordered) and check.assumes_last_reply
    return whole_log and unsaid and len(evidence.transcript.asked_at) > 1


async def _of_every_reply(check: Any, evidence: Evidence) -> Verdict:
    if check.of_replies == "any":
        return await _reply_by_reply(check, evidence)
    # A form or a probe may be meant for the last reply alone, so the replies must agree.
    last: Verdict = await check.verdict(evidence)
    for reply in evidence.replies(interim=False):
        if (await check.verdict(evolve(evidence, transcript=reply))).outcome != last.outcome:
            remedy = "add `of: replies` for all of them, or `of: reply` for the last"
            raise Unknown("missing_evidence", f"the log's replies differ on this; {remedy}")
    return last


async def evaluate(check: Check, evidence: Evidence) -> Verdict:
    """Apply a check. Whatever goes wrong inside it is `unknown`, never the agent's failure."""
    try:
        check = check.with_data(evidence.data)
        if reads_every_reply(check, evidence):
            verdict = await _of_every_reply(check, evidence)
        elif check.of_replies != "together" and getattr(check, "of", "") == "replies":
            verdict = await _reply_by_reply(check, evidence)
        else:
            verdict = await check.verdict(evidence)
        if verdict.outcome == "unknown" and verdict.cause is None:
            return evolve(verdict, cause="missing_evidence")
    except Unknown as why:
        return Verdict.unknown(why)
    except Exception as error:
        reason = f"the check crashed: {type(error).__name__}: {error}"
        return Verdict.unknown(Unknown("check_error", reason))
    return verdict
