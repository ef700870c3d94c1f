"""What a run plans, and what it leaves in the store and the history."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

import attrs
from attrs import Factory, frozen

from ladder.core.errors import LadderError
from ladder.core.files import Changes
from ladder.core.suite import CriterionAction, LevelId, Side, behaviour_of
from ladder.core.text import listed
from ladder.core.transcript import Cause, Transcript, Usage
from ladder.core.verdict import Outcome, Verdict

Status: TypeAlias = Literal["pass", "fail", "inconclusive"]
EXIT_CODES: Mapping[Status, int] = {"pass": 0, "fail": 1, "inconclusive": 3}
LadderStatus: TypeAlias = Status | Literal["clear", "stale", "not_run"]
"""Where a level stands, given all its counted runs."""
Sides: TypeAlias = Mapping[Side, tuple[int, int]]
"""For each side, how many scenarios passed and how many there are."""
Uncounted: TypeAlias = Literal[
    "", "draft", "tuning", "ablation", "changed checker", "canary", "filtered", "other reps"
]
"""Why a run does not count toward clear, or empty. Only format 1 has the last three."""
Part: TypeAlias = Literal[
    "", "canary", "filtered", "other reps", "changed", "until clear", "against"
]
"""Why a run is not every scenario of its levels with their own reps. Empty for one that is."""
EVERY_SKILL = "*"
ResultKind: TypeAlias = Literal["", "first", "repeat", "regrade"]
"""What a reserve result is, if it is not the one that decides."""
AGENT_FILES = "agent's files"
"""What is said to have moved when that is all that moved in the `wording` part."""


def explain(kind: str | None, reason: str) -> str:
    """Why a trial came out as it did: the kind of failure or the cause, and then the reason."""
    return ": ".join(filter(None, (kind, reason)))


@frozen
class Fingerprint:
    """A hash for each part of the set-up of one level on one tier."""

    wording: str
    scenarios: str
    bar: str
    checker: str
    tier: str
    user: str
    server: str = ""
    """Of the servers that this machine's variables name. Empty for the providers' own."""
    shell: str = ""
    """`withheld` where the tier offers a shell and this machine could not give it one."""
    words: str = attrs.field(default="", eq=False)
    """For an agent of the user's own, `wording` less the agent's files, to tell which moved."""

    def moved(self, other: "Fingerprint") -> list[str]:
        parts = (part.name for part in attrs.fields(Fingerprint) if part.eq)
        moved = [part for part in parts if getattr(self, part) != getattr(other, part)]
        same_words = self.words and self.words == other.words
        return [AGENT_FILES if part == "wording" and same_words else part for part in moved]


@frozen
class Cell:
    """One level of one behaviour on one tier, in one run."""

    tier: str
    level: int
    reps: int
    bar: float
    fingerprint: Fingerprint
    model: str | None = None
    """The model that the tier resolved to when the run began."""
    version: str | None = None
    behaviour: str = ""
    """Its key."""

    @property
    def level_id(self) -> LevelId:
        return LevelId(self.behaviour, self.level)

    @property
    def key(self) -> "CellKey":
        return self.tier, self.level_id


CellKey: TypeAlias = tuple[str, LevelId]
"""A tier and a level."""


@frozen
class Run:
    id: int
    uid: str
    """Names the run in the history and the ledger, which outlive any one database."""
    started: str
    cells: tuple[Cell, ...]
    surface: str
    """The address of the stored snapshot of the suite."""
    wording: str
    """The address of the stored snapshot of the wording."""
    variant: str | None = None
    """The `--wording` that it ran with."""
    uncounted: Uncounted = ""
    reserve: bool = False
    until_decided: bool = False
    climb: bool = False
    commit: str | None = None
    part: Part = ""
    asked: str = ""
    """For one of the several runs of a command such as `--until-clear`, its flags, as JSON."""

    @property
    def draft(self) -> bool:
        return self.uncounted == "draft"


@frozen
class Attempt:
    """One try at a slot: all that is needed to grade it again."""

    transcript: Transcript
    changes: Changes = Factory(dict)
    prepared: Changes = Factory(dict)
    """What `setup:` changed before the agent began."""
    diff: str = ""
    seconds: float = 0.0
    verbatim: bool = False
    """It is known that nothing in it was masked. The store does not keep this."""
    real: "Attempt | None" = attrs.field(default=None, repr=False, eq=False)
    """What happened, if a key had to be masked. It never leaves the process that played it."""


@frozen
class Judgment:
    """One criterion's verdict on one trial."""

    criterion: str
    verdict: Verdict
    action: CriterionAction = "block"
    version: int | None = None


@frozen
class Route:
    """Which skill took a prompt that is known to be one skill's."""

    expected: str
    used: str | None
    """The first that was used. For a positive, the expected one if that was used at all."""


@frozen
class Grading:
    verdict: Verdict
    failure: str = ""
    """`under-trigger`, `over-trigger` or a criterion's name."""
    trigger: Verdict | None = None
    judgments: tuple[Judgment, ...] = ()
    route: Route | None = None
    shown: tuple[str, ...] = ()
    """The skills whose body or files may have been seen before the verdict was decided."""

    @property
    def why(self) -> str:
        return explain(self.failure or self.verdict.cause, self.verdict.reason)


@frozen
class Trial:
    """One planned rep, with a summary of its latest attempt and grading.

    It is a row of the store's `trials` view, whose columns have the same names.
    """

    id: int
    run: int
    tier: str
    level: int
    scenario: str
    rep: int
    pinned: bool = False
    skipped: bool = False
    attempt: int | None = None
    ending: str | None = None
    outcome: Outcome | None = None
    """None until it is graded."""
    cause: Cause | None = None
    failure: str = ""
    reason: str = ""
    step: int | None = None
    """The deciding step."""
    criteria: tuple[tuple[str, Outcome], ...] = ()
    """Each criterion's name and outcome."""

    def graded(self, grading: Grading) -> "Trial":
        verdict = grading.verdict
        return attrs.evolve(
            self,
            outcome=verdict.outcome,
            cause=verdict.cause,
            failure=grading.failure,
            reason=verdict.reason,
            step=verdict.steps[0] if verdict.steps else None,
            criteria=tuple((each.criterion, each.verdict.outcome) for each in grading.judgments),
        )

    @property
    def pair(self) -> str:
        return pair_of(self.scenario)

    @property
    def side(self) -> Side:
        return side_of(self.scenario)

    @property
    def level_id(self) -> LevelId:
        return LevelId(behaviour_of(self.pair), self.level)


@frozen
class Planned:
    """A scenario as it was when one run began."""

    id: str
    level: int
    pinned: bool
    prompt: str
    task: str
    """The hash of all that the agent meets."""
    checker: str
    """The hash of all that grades it."""

    @property
    def level_id(self) -> LevelId:
        return LevelId(behaviour_of(pair_of(self.id)), self.level)


def pair_of(scenario: str) -> str:
    return scenario.rpartition("/")[0]


def named_by(name: str, ids: Iterable[str]) -> list[str]:
    """The scenarios meant by an id or a pair's name, or by an unambiguous end of one."""
    ids = list(ids)
    if exact := [id for id in ids if name in (id, pair_of(id))]:
        return exact
    found = [id for id in ids if id.endswith(f"/{name}") or pair_of(id).endswith(f"/{name}")]
    if len(pairs := list(dict.fromkeys(map(pair_of, found)))) > 1:
        raise LadderError(f"'{name}' could be {listed(pairs, 5)}; give more of its name")
    return found


def side_of(scenario: str) -> Side:
    return "positive" if scenario.endswith("/positive") else "negative"


@frozen
class Spend:
    """What some attempts took together."""

    attempts: int = 0
    usage: Usage = Usage()
    seconds: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        usage = self.usage + other.usage
        return Spend(self.attempts + other.attempts, usage, self.seconds + other.seconds)


@frozen
class LevelResult:
    """What one run made of one level on one tier, as the history or the ledger keeps it."""

    status: Status
    sides: Sides
    """Empty if the run stopped with scenarios undecided, since the counts are then no rate."""
    failed: tuple[str, ...]
    at: str
    kind: ResultKind = ""


@frozen
class HistoryLine:
    """A line of ladder.history: one counted run of one level on one tier."""

    at: str
    run: str
    tier: str
    level: int
    status: Status
    fingerprint: Fingerprint
    sides: Sides
    failed: tuple[str, ...] = ()
    model: str | None = None
    version: str | None = None
    commit: str | None = None
    partial: bool = False
    """Some scenarios were left undecided, so `sides` is not a rate."""
    behaviour: str = ""
    part: Part = ""
    written: str = ""
    """When the line was last brought up to date. Empty in format 1, which has none of the rest."""
    roster: Mapping[str, str] = Factory(dict)
    """For each of the run's scenarios, the hashes of its task and of its checker."""
    marks: str = ""
    """Each scenario's, in the roster's order, with a space between."""
    cost: str = ""
    tokens: str = ""
    seconds: str = ""
    """Likewise, the mean of each scenario's trials, or `?`. Older lines have no `seconds`."""
    reps: str = ""
    """Like `marks`, but of every planned rep, counted or not. Empty if that is no different."""
    criteria: Mapping[str, str] = Factory(dict)
    """Each criterion's marks, for every planned rep."""
    until_decided: bool = False
    wording: Mapping[str, str] = Factory(dict)
    """The hash of each part of the wording. Empty if it is not known what the trials were shown."""
    shown: Mapping[str, str] = Factory(dict)
    """By skill, the places in the roster of the scenarios that were shown its body or files."""

    @property
    def level_id(self) -> LevelId:
        return LevelId(self.behaviour, self.level)

    @property
    def key(self) -> tuple[str, str, LevelId]:
        return self.run, self.tier, self.level_id

    @property
    def result(self) -> LevelResult:
        return LevelResult(self.status, {} if self.partial else self.sides, self.failed, self.at)
