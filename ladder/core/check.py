"""The check extension point, and the evidence that a check is given."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import ClassVar, Literal, Protocol

from attrs import Factory, evolve, frozen

from ladder.core.agent import Extension, Message, Skill, Workspace
from ladder.core.fields import Json, value_at
from ladder.core.mcp import Server
from ladder.core.moves import Move
from ladder.core.text import decode
from ladder.core.transcript import Transcript, Unknown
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

        The parts are `reply`, `prompt`, `transcript`, `diff`, `file:PATH` and `data`. Dots reach
        into records, as in `draft.lines.0.amount`.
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
        if name == "transcript":
            self.whole()
            return self.transcript.text()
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

    async def verdict(self, evidence: Evidence) -> Verdict:
        """On an unfinished transcript, answer only what no later step could change."""
        raise NotImplementedError

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        """Steps that would pass, for the dry run's always-trigger agent.

        None if the check cannot make any up. Raises `Invalid` if nothing could pass here.
        """
        return None

    def parts(self) -> Sequence["Check"]:
        return ()

    def tiers(self) -> tuple[str, ...]:
        """The tiers whose models this check calls."""
        return ()

    def walk(self) -> Iterator["Check"]:
        yield self
        for part in self.parts():
            yield from part.walk()


async def evaluate(check: Check, evidence: Evidence) -> Verdict:
    """Apply a check. Whatever goes wrong inside it is `unknown`, never the agent's failure."""
    try:
        verdict = await check.verdict(evidence)
        if verdict.outcome == "unknown" and verdict.cause is None:
            return evolve(verdict, cause="missing_evidence")
    except Unknown as why:
        return Verdict.unknown(why)
    except Exception as error:
        reason = f"the check crashed: {type(error).__name__}: {error}"
        return Verdict.unknown(Unknown("check_error", reason))
    return verdict
