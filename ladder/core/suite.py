"""A loaded suite."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from attrs import Factory, field, frozen

from ladder.core.agent import MockTool, Tier, Wording
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.fields import INERT, Json
from ladder.core.files import Tree, applied
from ladder.core.mcp import Server
from ladder.core.moves import Move
from ladder.core.text import nearest

Side: TypeAlias = Literal["positive", "negative"]
SIDES: tuple[Side, ...] = ("positive", "negative")
Band: TypeAlias = Literal["typical", "edge", "adversarial"]
Source: TypeAlias = Literal["handcrafted", "model", "production", "imported"]
Folder: TypeAlias = Literal["scenarios", "reserve", "inbox"]
"""A pair's folder is its state."""
CriterionAction: TypeAlias = Literal["block", "review", "inform"]


class LevelId(NamedTuple):
    """One level of one behaviour. Nothing is ever pooled across two of these."""

    behaviour: str
    """Its `key`."""
    number: int

    def __str__(self) -> str:
        return f"{self.behaviour} level {self.number}".lstrip()

    @property
    def title(self) -> str:
        """To start a sentence."""
        return str(self) if self.behaviour else f"Level {self.number}"


def behaviour_of(pair: str) -> str:
    """The key of a pair's behaviour, with which its name begins."""
    return pair.rpartition("/")[0]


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
    turns: tuple[int, ...] = ()
    """The turns of a conversation that require it, if any do. The prompt is 1, and 0 the whole."""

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
    belongs_to: str = ""
    """The skill whose prompt this negative is."""
    stop_when_decided: bool = False
    servers: tuple[Server, ...] = ()
    trigger_on: Mapping[int, bool] = Factory(dict)
    """By turn, the prompt being 1: whether the trigger must happen there, or must not."""

    @property
    def level_id(self) -> LevelId:
        return LevelId(behaviour_of(self.pair), self.level)

    @property
    def by_turn(self) -> bool:
        """Whether it expects something of a single turn."""
        return bool(self.trigger_on) or any(each.turns for each in self.require)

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
    """`BEHAVIOUR/FILE`, or only the file's name for a pair of `[behaviour]`."""
    level: int
    folder: Folder
    path: str
    scenarios: tuple[Scenario, ...] = field(repr=False)
    cue: str = field(default="", repr=False)
    band: Band | None = None
    source: Source | None = None
    pinned: bool = False
    unpaired: str = field(default="", repr=False)

    @property
    def behaviour(self) -> str:
        return behaviour_of(self.name)

    @property
    def level_id(self) -> LevelId:
        return LevelId(self.behaviour, self.level)


def requests(pairs: Iterable[Pair]) -> dict[str, str]:
    """What the user says in each scenario, by its id."""
    return {each.id: each.request for pair in pairs for each in pair.scenarios}


def missing_side(held: Iterable[Pair | Scenario]) -> Side | None:
    """The side that these pairs or scenarios lack, if they have a trigger and so need both."""
    scenarios = (s for each in held for s in (each.scenarios if isinstance(each, Pair) else [each]))
    present = {each.side for each in scenarios if each.trigger}
    return next((side for side in SIDES if side not in present), None) if present else None


@frozen
class Level:
    number: int
    name: str = field(default="", metadata=INERT)
    reps: int = 3
    bar: float = 1.0
    clear_after: int = 2


@frozen
class Behaviour:
    key: str
    """Its folder, and its name in all that is stored. Empty for `[behaviour]`."""
    name: str
    trigger: Check | None
    require: tuple[Criterion, ...]
    within: int | None
    stop_when_decided: bool
    levels: Mapping[int, Level]
    """Each of the suite's levels, with this behaviour's own settings."""


@frozen
class SimulatedUser:
    tier: str
    max_turns: int = 5


@frozen(repr=False, slots=False)
class Suite:
    root: Path
    name: str
    behaviours: Mapping[str, Behaviour]
    """By key."""
    tools: tuple[MockTool, ...]
    levels: Mapping[int, Level]
    """As `[levels]` has them. A behaviour's own settings come from `level`."""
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
    servers: tuple[Server, ...] = ()

    def __repr__(self) -> str:
        return f"<Suite {self.name}: levels {list(self.levels)}, tiers {list(self.tiers)}>"

    @property
    def many(self) -> bool:
        """Whether it has `[behaviours.NAME]` tables."""
        return any(self.behaviours)

    @cached_property
    def _pairs_by_level(self) -> Mapping[tuple[Folder, LevelId], list[Pair]]:
        found: dict[tuple[Folder, LevelId], list[Pair]] = {}
        for pair in self.pairs:
            found.setdefault((pair.folder, pair.level_id), []).append(pair)
        return found

    def pairs_in(self, folder: Folder, level: LevelId | None = None) -> list[Pair]:
        if level is None:
            return [pair for pair in self.pairs if pair.folder == folder]
        return list(self._pairs_by_level.get((folder, level), ()))

    def scenarios(self, level: LevelId | None = None) -> list[Scenario]:
        """The run-set. The reserve is reached only through `pairs_in`."""
        return [each for pair in self.pairs_in("scenarios", level) for each in pair.scenarios]

    def behaviour(self, name: str | None = None) -> Behaviour:
        """The one that a user names, or else the only one."""
        named = {each.name: each for each in self.behaviours.values()}
        if name is None and len(named) > 1:
            raise LadderError(f"name one behaviour with --behaviour; {nearest('', named)}")
        if name is not None and name not in named:
            raise LadderError(f"ladder.toml has no behaviour '{name}'; {nearest(name, named)}")
        return named[name] if name is not None else next(iter(named.values()))

    def name_of(self, key: str) -> str:
        """A behaviour's name, by the key under which its results are stored."""
        return self.behaviours[key].name if key in self.behaviours else key or self.name

    def ladder(self, behaviours: Iterable[str] = (), numbers: Iterable[int] = ()) -> list[LevelId]:
        """The levels of the named behaviours, by default of all, each from its lowest.

        A behaviour has the levels for which it has pairs. `[behaviour]` alone has every level.
        """
        keys = [self.behaviour(name).key for name in behaviours] or self.behaviours
        wanted = sorted({self.level_number(number) for number in numbers or self.levels})
        every = (LevelId(key, number) for key in dict.fromkeys(keys) for number in wanted)
        found = self._pairs_by_level
        return [
            each
            for each in every
            if not self.many or ("scenarios", each) in found or ("reserve", each) in found
        ]

    def check_tested(self, behaviours: Iterable[str], numbers: Sequence[int]) -> None:
        """A behaviour that is asked for by name must not pass for having nothing to run."""
        for name in (name for name in behaviours if not self.ladder([name], numbers)):
            where = " at those levels" if numbers else ""
            raise LadderError(f"{name} has no pair{where}; `ladder generate` drafts some")

    def has(self, level: LevelId) -> bool:
        """Whether ladder.toml still has the level of a stored result."""
        return level.behaviour in self.behaviours and level.number in self.levels

    def level_number(self, number: int) -> int:
        if number not in self.levels:
            raise LadderError(f"ladder.toml has no level {number}; {nearest('', self.levels)}")
        return number

    def level(self, level: LevelId) -> Level:
        return self.behaviours[level.behaviour].levels[self.level_number(level.number)]

    def reps(self, tier: str, level: LevelId) -> int:
        return max(self.tiers[tier].reps.get(level.number, 0), self.level(level).reps)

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

    def criterion(self, name: str) -> Criterion:
        if name not in self.criteria:
            raise LadderError(f"there is no criterion '{name}'; {nearest(name, self.criteria)}")
        return self.criteria[name]


def judge_tiers(scenarios: Iterable[Scenario]) -> list[str]:
    return sorted({tier for each in scenarios for check in each.checks() for tier in check.tiers()})


def user_tiers(suite: Suite, scenarios: Sequence[Scenario]) -> list[str]:
    return [suite.user.tier] if suite.user and any(each.user for each in scenarios) else []
