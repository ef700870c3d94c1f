"""`ladder tune`: search for wording that clears a level, and account for what the search spent."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.results import Sides, Spend
from ladder.core.suite import LevelId, Suite
from ladder.core.transcript import Usage
from ladder.engine.events import Listener
from ladder.engine.plan import Request, make_plan
from ladder.engine.run import RunStopped
from ladder.features.drafting import revisions
from ladder.features.drafting.model import DraftingModel
from ladder.features.status.cut_search import SearchCommand
from ladder.features.tune.budget import DEFAULT_ROUNDS, DEFAULT_TRIALS, Budget, BudgetedRuns, Halt
from ladder.features.tune.journal import Journal
from ladder.features.tune.others import Others, other_levels
from ladder.features.tune.search import Round, Search
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.surface import check_frozen

TuneStatus: TypeAlias = Literal["clear", "fail", "inconclusive"]
_EXIT_CODES: dict[TuneStatus, int] = {"clear": 0, "fail": 1, "inconclusive": 3}


@frozen
class Account:
    budget: Budget
    races: Spend
    """The behaviour's uncounted runs, those head to head included."""
    confirmation: Spend
    """Counted runs, of the starting wording too."""
    proposer: Usage
    others: Spend
    """The uncounted runs of other behaviours."""


@frozen
class Tuned:
    behaviour: str
    level: int
    tier: str
    proposer: str
    status: TuneStatus
    """`inconclusive` also stands for a winner that is not yet confirmed."""
    stopped: str
    """Why it ended before the level was clear."""
    resumed: bool
    """It went on from a search that was cut off, whose spending is in `account` too."""
    resumable: bool
    """It was cut off, and the same command goes on from here."""
    start_wording: str | None
    """The `--wording` that it started from."""
    start: Sides | None
    """The starting wording's scenarios that passed, if it was run."""
    rounds: tuple[Round, ...]
    unconfirmed: bool
    """The best wording met the bar, and lacks only its counted runs."""
    unsettled: bool
    """Its counted runs pass the level, but too few scenarios have settled."""
    held: bool
    """It passed those too, and only a judge that is not calibrated keeps it from clear."""
    unclear: tuple[int, ...]
    """The behaviour's levels that are not clear on the best wording."""
    others: Others | None
    """None in a suite with only `[behaviour]`."""
    wording: str | None
    """What `--wording` takes to run the best wording. None for the one that ships."""
    diff_file: Path | None
    """None if nothing beat the starting wording head to head."""
    diff: str
    confirmed_by: tuple[int, ...]
    """The counted runs, those that the starting wording or a candidate failed included."""
    account: Account
    fresh_reserve: int
    """The level's reserve pairs that no run has exposed."""
    notes: tuple[str, ...]
    exit_code: int


def tune(
    suite: Where = None,
    level: int | None = None,
    tier: str | None = None,
    *,
    proposer: str,
    behaviour: str | None = None,
    rounds: int = DEFAULT_ROUNDS,
    max_trials: int | None = None,
    max_cost: float | None = None,
    progress: Listener = lambda _: None,
    on_round: Callable[[Round], None] = lambda _: None,
    on_resume: Callable[[str], None] = lambda _: None,
) -> Tuned:
    """Search for wording that clears a level: by default, the lowest that is not clear.

    An interrupt ends it with a result too. A search that was cut off is resumed.
    """
    with open_suite(suite) as opened:
        suite, tier = opened.suite, opened.suite.tier(tier).name
        _check_wording(suite, tier)
        check_frozen(suite, opened.lock())
        target = _target(opened, tier, behaviour, level)
        name = suite.name_of(target.behaviour)
        # Room for one run of the others, or a large suite could never confirm a winner.
        usual = DEFAULT_TRIALS + sum(
            len(suite.scenarios(each)) * suite.reps(tier, each)
            for each in other_levels(suite, target, tier)
        )
        trials = usual if max_trials is None else max_trials
        budget = Budget(rounds=rounds, trials=trials, cost=max_cost, usual_trials=usual)
        model = DraftingModel(opened, proposer)
        command = SearchCommand(
            tier, name * suite.many, target.number, model.tier, suite.variant, budget.flags()
        )
        journal = Journal(opened, command)
        runs = BudgetedRuns(opened, tier, budget, model, progress, journal)
        search = Search(runs, target, on_round)
        stopped, undecided, resumable, exit_code = "", False, False, None
        try:
            if target.number in _unclear(opened, tier, name):
                if journal.resumed:
                    on_resume(journal.notice())
                search.run()
        except Halt as halt:
            stopped, undecided, resumable = str(halt), halt.undecided, halt.resumable
        except KeyboardInterrupt:
            stopped, undecided, resumable, exit_code = "interrupted", True, True, 130
        except LadderError as error:
            if search.start is None:
                raise
            # A stopped run's advice is to resume that run, which would not resume the search.
            stopped = error.fault if isinstance(error, RunStopped) else str(error)
            undecided, resumable, exit_code = True, True, error.exit_code
        result = _result(runs, search, target, stopped, undecided, resumable, exit_code)
        if not resumable:
            journal.close()
        return result


def _target(opened: OpenSuite, tier: str, name: str | None, number: int | None) -> LevelId:
    suite = opened.suite
    behaviour = suite.behaviour(name)
    if number is None:
        top = max((each.number for each in suite.ladder([behaviour.name])), default=0)
        number = min(_unclear(opened, tier, behaviour.name), default=top or min(suite.levels))
    if suite.many:
        # Among other levels, one that cannot run would be left out in silence.
        make_plan(opened, Request(levels=[number], behaviours=[behaviour.name], tiers=[tier]))
    return LevelId(behaviour.key, suite.level_number(number))


def _unclear(opened: OpenSuite, tier: str, name: str) -> tuple[int, ...]:
    statuses = opened.statuses()
    return tuple(n.number for n in opened.suite.ladder([name]) if not statuses[tier, n].clear)


def _check_wording(suite: Suite, tier: str) -> None:
    if revisions.parts(suite.wording):
        return
    sources = [*suite.tiers[tier].source, *(p.removeprefix("files/") for p in suite.wording.files)]
    if sources and suite.variant is None:
        raise LadderError(
            f"the wording here is only an agent's source ({sources[0]}), and tune edits no code; "
            "move its prompt to wording/instructions.md, and have the agent take it from its task"
        )
    raise LadderError("there is no wording to tune; write wording/instructions.md or a skill")


def _result(
    runs: BudgetedRuns,
    search: Search,
    level: LevelId,
    stopped: str,
    undecided: bool,
    resumable: bool,
    exit_code: int | None,
) -> Tuned:
    suite, best = runs.opened.suite, search.best.suite
    opened = runs.opened.as_suite(best)
    folder = diff_file = None
    if best.wording.digest != suite.wording.digest:
        folder, diff_file = revisions.publish(suite.root, level, suite.wording, best.wording)
    current = opened.statuses()[runs.tier, level]
    clear = current.clear and not stopped
    meets_bar = search.start is not None and not search.best.shortfall(level)
    # A counted run can fail before the search has heard of it, and that failure stands.
    meets_bar &= not (runs.runs["confirmation"] and current.status == "fail")
    unsettled = current.status == "pass" and not current.held
    unsure = undecided or meets_bar or unsettled or search.start is None
    status: TuneStatus = "clear" if clear else "inconclusive" if unsure else "fail"
    states = [e.state for e in opened.reserve() if e.level_id == level]
    name = suite.name_of(level.behaviour)
    unclear = _unclear(opened, runs.tier, name)
    spends = runs.spend("races"), runs.spend("confirmation")
    return Tuned(
        behaviour=name,
        level=level.number,
        tier=runs.tier,
        proposer=runs.proposer.tier,
        status=status,
        stopped=stopped or "; ".join(() if clear else current.blockers),
        resumed=runs.journal.resumed and search.start is not None,
        resumable=resumable,
        start_wording=suite.variant,
        start=search.start.sides(level) if search.start else None,
        rounds=tuple(search.rounds),
        unconfirmed=meets_bar and bool(stopped),
        unsettled=unsettled,
        held=not clear and not stopped and bool(current.blockers),
        unclear=unclear,
        others=search.others.standing(best.wording) if suite.many else None,
        wording=str(folder) if folder else suite.variant,
        diff_file=diff_file,
        diff=revisions.diff(suite.wording, best.wording),
        confirmed_by=tuple(run.id for run in runs.runs["confirmation"]),
        account=Account(runs.budget, *spends, runs.proposer.usage, runs.spend("others")),
        fresh_reserve=states.count("fresh"),
        notes=tuple(_notes(level, unclear, states)) if clear else (),
        exit_code=exit_code or _EXIT_CODES[status],
    )


def _notes(level: LevelId, unclear: Sequence[int], states: Sequence[str]) -> Iterator[str]:
    if unclear:
        yield (
            f"Not clear on this wording: level {', '.join(map(str, unclear))}. Deal with that "
            "before the reserve run, since any later change of wording spends the reserve."
        )
    if all(state == "spent" for state in states):
        yield (
            f"{level.title} has no fresh reserve pair, so nothing shows that this wording holds "
            f"beyond the run-set. Write some in {layout.level_folder(layout.RESERVE, level)}."
        )
