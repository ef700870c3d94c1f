"""Find a stored trial by its number, or by the name of its scenario or pair."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from ladder.core.errors import LadderError, Refused, check_above_zero
from ladder.core.results import Grading, Planned, Run, Trial, named_by, pair_of
from ladder.core.suite import Suite
from ladder.core.text import counted, nearest
from ladder.core.transcript import Transcript
from ladder.features.status.levels import most_telling
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.store import Store
from ladder.suite.fingerprint import scenario_checkers, wording_digest


@frozen
class Shown:
    scenario: str
    prompt: str
    reps: tuple[Trial, ...] = ()
    trial: Trial | None = None
    transcript: Transcript | None = None
    grading: Grading | None = None
    regraded: Grading | None = None
    """Under today's checker, if that is another and `regrade` has applied it."""
    diff: str = ""
    seconds: float = 0.0
    caveat: str = ""
    """Why this trial may say nothing of the ladder as it stands."""


def show(
    suite: Where,
    name: str | int,
    *,
    run: int | None = None,
    tier: str | None = None,
    rep: int | None = None,
) -> list[Shown]:
    """A stored trial of a scenario, or of each side of a pair; or the trial with this number."""
    check_above_zero(rep=rep)
    with open_suite(suite) as opened:
        return list(_find(opened, str(name), run, tier, rep))


def _find(
    opened: OpenSuite, name: str, run: int | None, tier: str | None, rep: int | None
) -> Iterator[Shown]:
    suite, store = opened.suite, opened.store
    runs = store.runs() if run is None else [store.run(run)]
    today = {s.id: (pair, s) for pair in suite.pairs for s in pair.scenarios}
    known = dict.fromkeys([*today, *(id for each in runs for id in store.planned(each.id))])
    ids = named_by(name, known)
    if not ids:
        # SQLite's integers end at 19 digits.
        trial = store.trial(int(name)) if name.isdecimal() and len(name) < 18 else None
        if trial is None:
            raise LadderError(_no_such(name, list(known), list(suite.criteria)))
        reps = _reps(store, [store.run(trial.run)], trial.scenario, trial.tier)
        yield _in_context(opened, reps, trial)
    for id in ids:
        reps = _reps(store, runs, id, tier and suite.tier(tier).name)
        if rep is not None and reps and rep > len(reps):
            raise LadderError(f"{id} has {counted(len(reps), 'rep')} in run {reps[0].run}")
        if reps:
            yield _in_context(opened, reps, reps[rep - 1] if rep else most_telling(reps))
        elif id in today and today[id][0].folder == "reserve":
            raise Refused(f"{id} is held out, and has no stored trial to show")
        elif id in today:
            stored = {each.uid for each in runs}
            lines = (e for e in opened.history() if tier in (None, e.tier) and e.run not in stored)
            elsewhere = run is None and any(id in line.roster for line in lines)
            caveat = "It has been run, but its transcript is not on this machine."
            yield Shown(id, today[id][1].prompt, caveat=caveat * elsewhere)


def stored_trial(store: Store, trial: Trial, planned: Planned) -> Shown:
    """One trial by itself, as its run's own checker graded it."""
    shown = Shown(trial.scenario, planned.prompt, trial=trial)
    if trial.attempt is None:
        return shown
    attempt, grading = store.attempt(trial.attempt), store.grading(trial.attempt, planned.checker)
    transcript, diff, seconds = attempt.transcript, attempt.diff, attempt.seconds
    return evolve(shown, transcript=transcript, grading=grading, diff=diff, seconds=seconds)


def _in_context(opened: OpenSuite, reps: Sequence[Trial], trial: Trial) -> Shown:
    """The trial with its scenario's other reps, and with what has changed since it ran."""
    suite, store = opened.suite, opened.store
    planned = store.planned(trial.run)[trial.scenario]
    shown = evolve(stored_trial(store, trial, planned), reps=tuple(reps))
    if trial.attempt is None:
        return shown
    today = [s for pair in suite.pairs for s in pair.scenarios if s.id == trial.scenario]
    checker = scenario_checkers(suite, today).get(trial.scenario, planned.checker)
    regraded = store.grading(trial.attempt, checker) if checker != planned.checker else None
    return evolve(shown, regraded=regraded, caveat=_caveat(suite, store.run(trial.run), trial.tier))


def _caveat(suite: Suite, run: Run, tier: str) -> str:
    said = [f"This run does not count ({run.uncounted})."] if run.uncounted else []
    wording = next(cell.fingerprint.wording for cell in run.cells if cell.tier == tier)
    if tier in suite.tiers and wording != wording_digest(suite, suite.tiers[tier]):
        said.append(f"Its wording, {wording[:6]}, is not the current one.")
    return " ".join(said)


def _reps(store: Store, runs: Sequence[Run], id: str, tier: str | None) -> list[Trial]:
    """The scenario's reps in the latest run that played it."""
    for run in reversed(runs):
        planned = store.planned(run.id).get(id)
        for cell in (c for c in run.cells if planned and c.level_id == planned.level_id):
            reps = [t for t in store.trials(run.id, cell) if t.scenario == id]
            if tier in (None, cell.tier) and any(each.attempt for each in reps):
                return reps
    return []


def _no_such(name: str, ids: Sequence[str], criteria: Sequence[str]) -> str:
    if name.isdecimal():
        return f"there is no trial {name}; `ladder show SCENARIO` gives a trial's number"
    pairs = dict.fromkeys(pair_of(id) for id in ids)
    remedy = nearest(name, ids if "/" in name else [*criteria, *pairs])
    return f"there is no scenario, trial or criterion '{name}'; {remedy}"
