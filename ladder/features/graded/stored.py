"""A suite's stored runs as the frame of graded rows. It holds no prompt and no reply."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import TypeAlias

import pandas as pd

from ladder.core import layout
from ladder.core.agent import Tier
from ladder.core.fields import Json
from ladder.core.results import Cell, Run, Trial, pair_of, side_of
from ladder.core.rules import unplayed
from ladder.core.suite import LevelId, Suite
from ladder.core.text import counted
from ladder.features.arguments import Names
from ladder.features.graded.unstored import Unstored
from ladder.features.history.history import behaviour_keys
from ladder.features.history.past_set_up import WHOLE
from ladder.stats import rows
from ladder.store import codec, rep_marks
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.queries import has_grading, trial_rows
from ladder.store.store import Store
from ladder.suite.fingerprint import fingerprints

Played: TypeAlias = tuple[Run, Cell]
"""One level of one behaviour on one tier, in one run."""
MOST_TRANSCRIPTS = 2000
"""How many judged trials have their cheap features measured. Reading them all would be slow."""
NO_TRIAL = "no trial ran"
_SPENT = {name: f"played_{name}" for name in rows.SPENT}
_FIELDS = (
    *("scenario", "rep", "pinned", "skipped", "attempt"),
    *("outcome", "cause", "failure", "criteria"),
)
"""Those of `Trial` that the frame is made from."""


def every_cell(runs: Iterable[Run]) -> list[Played]:
    return [(run, cell) for run in runs for cell in run.cells]


def set_up(played: Played) -> tuple[object, ...]:
    """Runs with the same set-up are repeats of each other, so their trials may be pooled."""
    _, cell = played
    return *cell.key, cell.fingerprint, cell.model, cell.version


def judged_criteria(suite: Suite, level: LevelId) -> list[str | None]:
    """The level's criteria that have a judge. None stands for a trigger that has one."""
    scenarios = suite.scenarios(level)
    names: list[str | None] = [c.name for s in scenarios for c in s.require if c.judged]
    triggers = [check for s in scenarios if s.trigger for check in s.trigger.walk()]
    if any(check.needs == "model" for check in triggers):
        names.append(None)
    return list(dict.fromkeys(names))


def frame(suite: Where = None, run: int | None = None, *, behaviour: Names = None) -> pd.DataFrame:
    """A row for each trial of one stored run, or of all. docs/statistics.md lists the columns."""
    with open_suite(suite) as opened:
        runs = opened.store.runs() if run is None else [opened.store.run(run)]
        cells = every_cell(runs)
        keys = behaviour_keys(opened.suite, behaviour, (cell.behaviour for _, cell in cells))
        return graded_rows(opened, [c for c in cells if not keys or c[1].behaviour in keys])


def graded_rows(
    opened: OpenSuite, cells: Sequence[Played], unstored: Unstored | None = None
) -> pd.DataFrame:
    """One row for each planned trial. `unstored` has the runs that only the history knows."""
    store = opened.store
    unstored = unstored or Unstored()
    known = [*unstored.cells, *every_cell(store.runs())]
    names = _ModelNames(opened.suite, known, {cell.level_id for _, cell in cells})
    columns: dict[str, list[Json]] = defaultdict(list)
    found, fields = [], [*_FIELDS, *rows.ROUTE, *_SPENT.values()]
    for run, cell in cells:
        if line := unstored.line(run, cell):
            own = list(map(itemgetter(*fields), rep_marks.trials_of(line)))
        else:
            own = trial_rows(store, run.id, cell, fields)
        found += own
        for name, value in _shared(run, cell, names).items():
            columns[name] += [value] * len(own)
    trials = pd.DataFrame(found, columns=fields, dtype=object)
    judged = [at for at, judge in enumerate(columns["judge_model"]) if judge not in ("", rows.NONE)]
    features = _features(store, trials["attempt"].tolist(), judged)
    route: dict[str, Json] = {name: trials[name].fillna("") for name in rows.ROUTE}
    ran = trials["outcome"].notna() & ~trials["skipped"].astype(bool)
    spent: dict[str, Json] = {
        name: trials[of].astype(float).where(ran) for name, of in _SPENT.items()
    }
    return rows.graded_frame(columns | _graded(trials) | features | route | spent)


def outcome_rows(run: Run, trials: Sequence[Trial]) -> pd.DataFrame:
    """The frame for trials that are already loaded, without their criteria or their set-up."""
    found = pd.DataFrame(map(attrgetter(*_FIELDS), trials), columns=_FIELDS, dtype=object)
    columns = _graded(found.assign(criteria=""))
    return rows.graded_frame(columns).assign(until_decided=run.until_decided)


class _ModelNames:
    """The models of today's tiers, and of the judges of today's checkers."""

    def __init__(self, suite: Suite, cells: Sequence[Played], levels: set[LevelId]) -> None:
        self.suite = suite
        self.today = {n: fingerprints(suite, n) for n in levels if suite.has(n)}
        # A judge's alias, such as `sonnet`, must equal the model that a tier resolved it to.
        self.resolved = {
            _configured(suite.tiers[cell.tier]): cell.model
            for _, cell in cells
            if cell.model and self._unchanged(cell)
        }
        self.judges = {level: self._judges(level) for level in self.today}

    def _unchanged(self, cell: Cell) -> bool:
        today = self.today.get(cell.level_id, {}).get(cell.tier)
        return today is not None and today.tier == cell.fingerprint.tier

    def _of_tier(self, name: str) -> str:
        configured = _configured(self.suite.tiers[name])
        return self.resolved.get(configured, configured)

    def _judges(self, level: LevelId) -> str:
        checks = [check for each in self.suite.scenarios(level) for check in each.checks()]
        models = {self._of_tier(name) for check in checks for name in check.tiers()}
        return ", ".join(sorted(models)) or rows.NONE

    def agent(self, cell: Cell) -> str:
        return cell.model or (self._of_tier(cell.tier) if self._unchanged(cell) else "")

    def judge(self, cell: Cell) -> str:
        checkers = {each.checker for each in self.today.get(cell.level_id, {}).values()}
        return self.judges[cell.level_id] if cell.fingerprint.checker in checkers else ""


def _configured(tier: Tier) -> str:
    """An agent of the user's own has no model, and goes by its code."""
    return str(getattr(tier.agent, "model", "") or " ".join(tier.agent.sources()) or tier.name)


def _shared(run: Run, cell: Cell, names: _ModelNames) -> dict[str, Json]:
    parts = cell.fingerprint
    return {
        "run": run.id,
        "tier": cell.tier,
        "behaviour": names.suite.name_of(cell.behaviour),
        "level": cell.level,
        "wording": parts.wording,
        "delivered": run.wording[:12],
        "model": names.agent(cell),
        "agent_version": cell.version or "",
        "settings": "-".join(filter(None, (parts.tier, parts.server, parts.shell))),
        "surface": parts.scenarios,
        "checker": parts.checker,
        "judge_model": names.judge(cell),
        "user_model": parts.user or rows.NONE,
        "uncounted": run.uncounted,
        "part": "" if run.part in WHOLE else run.part,
        "reserve": run.reserve,
        "until_decided": run.until_decided,
        "bar": cell.bar,
    }


def _graded(trials: pd.DataFrame) -> dict[str, Json]:
    ids, skipped = trials["scenario"], trials["skipped"].astype(bool)
    outcome = trials["outcome"].fillna("unknown").mask(skipped, rows.SKIPPED)
    scenarios = ids.unique()
    columns = {
        "pair": ids.map({each: pair_of(each) for each in scenarios}),
        "scenario_id": ids,
        "side": ids.map({each: side_of(each) for each in scenarios}),
        "rep": trials["rep"],
        "outcome": outcome,
        "reward": outcome.map(rows.REWARDS),
        "cause": trials["cause"].fillna(rows.UNFINISHED).where(outcome == "unknown", ""),
        "failure": trials["failure"].fillna(""),
        "pinned": trials["pinned"],
    }
    criteria = trials["criteria"].fillna("").mask(skipped, "")
    verdicts = {text: dict(codec.criteria(text)) for text in criteria.unique()}
    for name in dict.fromkeys(name for each in verdicts.values() for name in each):
        own = {text: each.get(name, "") for text, each in verdicts.items()}
        columns[rows.MARKERS + name] = criteria.map(own)
    return columns


def _features(store: Store, attempts: Sequence[int], judged: list[int]) -> dict[str, Json]:
    columns = {name: [math.nan] * len(attempts) for name in rows.FEATURES}
    for at in random.Random(0).sample(judged, min(len(judged), MOST_TRANSCRIPTS)):
        if attempt := attempts[at]:
            transcript = store.attempt(attempt).transcript
            columns["length"][at], columns["formatting"][at] = rows.reply_features(transcript.reply)
            columns["steps"][at] = len(transcript.steps)
    return dict(columns)


def why_left_out(store: Store, played: Played) -> str:
    """Why a cell is not pooled with others unless it is asked for by its run. Empty if it is."""
    run, cell = played
    if run.reserve or run.uncounted:
        return "reserve" if run.reserve else run.uncounted
    if run.id < 0:
        return ""
    # A run that never reached its model says nothing, and its unknowns would spoil every later one.
    if not has_grading(store, run.id, cell) and all(map(unplayed, store.trials(run.id, cell))):
        return NO_TRIAL
    return ""


def left_out(reasons: Iterable[tuple[Run, str]]) -> str:
    """A sentence that names the runs, by reason."""
    ids: dict[str, list[int]] = defaultdict(list)
    for run, why in reasons:
        ids[why].append(run.id)
    return "Left out: " + "; ".join(f"{named(own)} ({why})" for why, own in ids.items()) + "."


def named(ids: Iterable[int]) -> str:
    """Such as `run 3` or `runs 3, 4`. A long list is cut to its latest."""
    ordered = sorted(set(ids))
    if unstored := sum(id < 0 for id in ordered):
        others = f"{counted(unstored, 'run')} in {layout.HISTORY}"
        return f"{named(ordered[unstored:])} and {others}" if ordered[unstored:] else others
    listed = ", ".join(map(str, ordered[-6:]))
    earlier = f" and {len(ordered) - 6:,} earlier" if len(ordered) > 6 else ""
    return f"run {listed}" if len(ordered) == 1 else f"runs {listed}{earlier}"
