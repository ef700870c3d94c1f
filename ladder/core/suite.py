"""A loaded suite."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import Factory, field, frozen

from ladder.core.agent import MockTool, Tier, Wording
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.fields import INERT, Json
from ladder.core.files import Tree, applied
from ladder.core.moves import Move
from ladder.core.text import nearest

Side: TypeAlias = Literal["positive", "negative"]
SIDES: tuple[Side, ...] = ("positive", "negative")
Band: TypeAlias = Literal["typical", "edge", "adversarial"]
Source: TypeAlias = Literal["handcrafted", "model", "production", "imported"]
Folder: TypeAlias = Literal["scenarios", "reserve", "inbox"]
"""A pair's folder is its state."""
CriterionAction: TypeAlias = Literal["block", "review", "inform"]


@frozen
class Criterion:
    """A named rule. A check written inline in `require` is one too, with no version."""

    name: str
    check: Check
    applies_when: Check | None = None
    required_evidence: tuple[str, ...] = ()
    action: CriterionAction = "block"
    version: int | None = field(default=None, metadata=INERT)
    owner: str = field(default="", metadata=INERT)
    decision: str = field(default="", metadata=INERT)
    review_by: str = field(default="", metadata=INERT)
    """An ISO date."""
    threshold: float = field(default=0.8, metadata=INERT)
    """Its judge is calibrated when the lower end of its kappa's interval reaches this."""

    def checks(self) -> Iterator[Check]:
        for check in (self.applies_when, self.check):
            if check:
                yield from check.walk()

    @property
    def judged(self) -> bool:
        return any(check.needs == "model" for check in self.checks())


@frozen
class Example:
    """A transcript for the dry run, with the outcome that it must get."""

    expect: Literal["pass", "fail"]
    moves: tuple[Move, ...] = ()
    log: str = ""
    """A recorded log to grade instead of playing moves, by its path from the suite's root."""


@frozen
class Scenario:
    pair: str
    side: Side
    level: int
    prompt: str
    fixture: str | None = None
    fixture_files: Tree = field(factory=dict, repr=False)
    files: Tree = Factory(dict)
    setup: tuple[str, ...] = ()
    tools: tuple[MockTool, ...] = ()
    turns: tuple[str, ...] = ()
    user: str = ""
    """The simulated user's brief."""
    within: int | None = None
    trigger: Check | None = None
    require: tuple[Criterion, ...] = ()
    data: Mapping[str, Json] = Factory(dict)
    pinned: bool = False
    compliant: tuple[Move, ...] | None = None
    follows: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.pair}/{self.side}"

    @property
    def request(self) -> str:
        """All that the user is scripted to say."""
        return "\n".join([self.prompt, *self.turns])

    def start(self) -> Tree:
        """The workspace that a trial begins with."""
        return applied(self.fixture_files, self.files)

    def checks(self) -> Iterator[Check]:
        if self.trigger:
            yield from self.trigger.walk()
        for criterion in self.require:
            yield from criterion.checks()


@frozen
class Pair:
    name: str
    level: int
    folder: Folder
    path: str
    scenarios: tuple[Scenario, ...] = field(repr=False)
    cue: str = field(default="", repr=False)
    band: Band | None = None
    source: Source | None = None
    pinned: bool = False
    unpaired: str = field(default="", repr=False)


def requests(pairs: Iterable[Pair]) -> dict[str, str]:
    """What the user says in each scenario, by its id."""
    return {each.id: each.request for pair in pairs for each in pair.scenarios}


def missing_side(pairs: Iterable[Pair]) -> Side | None:
    """The side that these pairs lack, if they have a trigger and so need both."""
    present = {each.side for pair in pairs for each in pair.scenarios if each.trigger}
    return next((side for side in SIDES if side not in present), None) if present else None


@frozen
class Level:
    number: int
    name: str = field(default="", metadata=INERT)
    reps: int = 3
    bar: float = 1.0
    clear_after: int = 2


@frozen
class SimulatedUser:
    tier: str
    max_turns: int = 5


@frozen(repr=False)
class Suite:
    root: Path
    name: str
    trigger: Check | None
    require: tuple[Criterion, ...]
    within: int | None
    tools: tuple[MockTool, ...]
    levels: Mapping[int, Level]
    tiers: Mapping[str, Tier]
    user: SimulatedUser | None
    criteria: Mapping[str, Criterion]
    pairs: tuple[Pair, ...]
    """The run-set and the reserve."""
    wording: Wording
    files: Tree
    """What it was read from: ladder.toml, scenarios/, reserve/ and fixtures/."""
    code: Mapping[str, Tree]
    """The user's code behind each source that an agent or a check names."""
    hidden: tuple[Path, ...] = ()
    """Folders that an agent must not be able to read."""
    variant: str | None = None
    """Where its wording came from, if that is not what ships: a folder, or `none`."""
    left_out: Mapping[str, str] = field(factory=dict, eq=False)
    """What lies among its files and is no part of it: the reason, by the path from its root."""

    def __repr__(self) -> str:
        return f"<Suite {self.name}: levels {list(self.levels)}, tiers {list(self.tiers)}>"

    def pairs_in(self, folder: Folder, level: int | None = None) -> list[Pair]:
        return [p for p in self.pairs if p.folder == folder and level in (None, p.level)]

    def scenarios(self, level: int | None = None) -> list[Scenario]:
        """The run-set. The reserve is reached only through `pairs_in`."""
        return [each for pair in self.pairs_in("scenarios", level) for each in pair.scenarios]

    def tier(self, name: str | None = None) -> Tier:
        """The named tier, or else the first."""
        if name is None:
            return next(iter(self.tiers.values()))
        if name not in self.tiers:
            raise LadderError(f"ladder.toml has no tier '{name}'; {nearest(name, self.tiers)}")
        return self.tiers[name]

    def may_be(self, tier: str, recorded: str) -> bool:
        """Whether a result recorded under that name may be this tier's, from before a rename."""
        return recorded == tier or recorded not in self.tiers

    def level(self, number: int) -> Level:
        if number not in self.levels:
            raise LadderError(f"ladder.toml has no level {number}; {nearest('', self.levels)}")
        return self.levels[number]

    def criterion(self, name: str) -> Criterion:
        if name not in self.criteria:
            raise LadderError(f"there is no criterion '{name}'; {nearest(name, self.criteria)}")
        return self.criteria[name]

    def reps(self, tier: str, level: int) -> int:
        return self.tiers[tier].reps.get(level, self.levels[level].reps)
