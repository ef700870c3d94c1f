"""The command that a user most likely wants next."""

import shlex
from collections.abc import Iterator, Sequence

from ladder.core import layout
from ladder.core.errors import Refused
from ladder.core.results import Run
from ladder.core.suite import Suite
from ladder.core.transcript import LOST
from ladder.engine import resume
from ladder.engine.estimate import unfinished
from ladder.engine.plan import Request
from ladder.features import terminal
from ladder.features.status.cut_search import SearchCommand, cut_search
from ladder.features.status.level_text import notable_worst_first
from ladder.features.status.many_text import worst_first
from ladder.features.status.records import LevelReport
from ladder.features.status.report import Report
from ladder.store.opened import OpenSuite
from ladder.suite import reserve
from ladder.suite.attempts import reserve_results


def run_flags(tier: str, level: int | None, wording: str | None, behaviour: str = "") -> str:
    """Without its `--wording`, a command would run, or spend the reserve on, the one that ships."""
    parts = [f"--behaviour {shlex.quote(behaviour)}"] if behaviour else []
    parts += [] if level is None else [f"--level {level}"]
    parts.append(f"--tier {shlex.quote(tier)}")
    if wording:
        parts.append(f"--wording {wording if wording == 'none' else terminal.shell_path(wording)}")
    return " ".join(parts)


def tune_command(search: SearchCommand) -> str:
    at = run_flags(search.tier, search.level, search.wording, search.behaviour)
    return f"ladder tune {at} --proposer {shlex.quote(search.proposer)}{search.budget}"


def next_command(opened: OpenSuite, report: Report) -> str:
    suite, runs = opened.suite, opened.store.runs()
    if not report.levels:
        drafted = any((suite.root / layout.INBOX).glob("*/level-*/*.y*ml"))
        return "ladder accept" if drafted else "ladder generate"
    if runs and (search := cut_search(suite, runs[-1])):
        return tune_command(search)
    if runs and runs[-1].part == "against" and unfinished(opened.store, runs[-1]):
        # Its last run may be the base's, whose wording is never today's.
        series = (run for run in reversed(runs) if run.asked == runs[-1].asked)
        if any(_is_unchanged(opened, run) for run in series):
            return "ladder run --resume"
    if command := next(_resumes(opened, report, runs), None):
        return command
    undecided = [
        s for each in report.levels if each.status == "inconclusive" for s in each.scenarios
    ]
    if any(each.pending or each.cause in LOST for each in undecided):
        return "ladder run --resume"
    if any(each.cause == "judge" for each in undecided):
        return "ladder regrade"
    if command := next(_shows(report, runs), None):
        return command
    if report.uncounted == "draft":
        return "ladder run --freeze"
    tier = next((each for each in report.levels if each.status != "not_run"), report.levels[0]).tier
    own = [each for each in report.ladder if each.tier == tier]
    unclear = [each for each in own if each.status != "clear"]
    if not unclear:
        return _after_the_ladder(opened, tier)
    if all(each.held for each in unclear):
        return "calibrate the judge, as above"
    return _run(suite, [each for each in unclear if not each.held])


def _run(suite: Suite, levels: Sequence[LevelReport]) -> str:
    """The cheapest command that moves the lowest of these levels on."""
    first = min(levels, key=lambda each: each.level)
    lowest = [each for each in levels if each.level == first.level]
    how = "--changed " if any(each.stale for each in lowest) else "--until-clear "
    if all(each.status == "not_run" or (each.given_up and not each.stale) for each in lowest):
        how = ""
    alone = suite.many and len(lowest) == 1
    flags = run_flags(first.tier, first.level, suite.variant, first.behaviour * alone)
    return f"ladder run {how}{flags}"


def _resumes(opened: OpenSuite, report: Report, runs: Sequence[Run]) -> Iterator[str]:
    """For each level whose latest run was cut off before it was decided."""
    own = (r for r in runs if not (r.uncounted or r.reserve) and r.variant == opened.suite.variant)
    latest = {cell.key: (run, cell) for run in own for cell in run.cells}
    tried = set()
    for level in report.levels:
        run, cell = latest.get(level.key, (None, None))
        decided = run and run.id == level.run and level.result in ("pass", "fail")
        if not run or decided or run.id < (level.run or 0) or run.id in tried:
            continue
        if not unfinished(opened.store, run, cell):
            continue
        tried.add(run.id)
        name = level.behaviour * opened.suite.many
        narrow = Request(levels=[level.level], tiers=[level.tier], behaviours=[name] * bool(name))
        if _would_resume(opened, Request(), run):
            yield "ladder run --resume"
        elif _would_resume(opened, narrow, run):
            yield f"ladder run --resume {run_flags(level.tier, level.level, None, name)}"


def _would_resume(opened: OpenSuite, request: Request, run: Run) -> bool:
    return _is_unchanged(opened, run) and resume.find(opened, request) == run


def _is_unchanged(opened: OpenSuite, run: Run) -> bool:
    try:
        resume.plan_again(opened, run)
    except Refused:
        return False
    return True


def _shows(report: Report, runs: Sequence[Run]) -> Iterator[str]:
    """For each scenario that holds a level back, failures first."""
    several = len({cell.tier for run in runs for cell in run.cells}) > 1
    levels = [each for own in worst_first(report.levels).values() for each in own]
    for wanted in ("fail", "inconclusive"):
        for level in (each for each in levels if each.status == wanted and each.run):
            where = f" --tier {shlex.quote(level.tier)}" * several
            where += f" --run {level.run}" * _played_since(level, runs)
            ids = (each.id for each in notable_worst_first(level) if each.status == wanted)
            yield from (f"ladder show {shlex.quote(id)}{where}" for id in ids)


def _played_since(level: LevelReport, runs: Sequence[Run]) -> bool:
    """`show` takes the latest run, in which a variant or a canary may have passed."""
    later = (cell for run in runs if run.id > (level.run or 0) for cell in run.cells)
    return any(cell.key == level.key for cell in later)


def _after_the_ladder(opened: OpenSuite, tier: str) -> str:
    suite = opened.suite
    if suite.variant == "none":
        return "ladder compare none current"
    lock = opened.lock()
    held = reserve.states(suite, lock)
    results = {
        e.level: e.deciding.result.status for e in reserve_results(suite, lock) if e.tier == tier
    }
    for each in held:
        if each.state == "spent" or (each.state, results.get(each.level_id)) == ("exposed", "fail"):
            return "ladder promote"
    last = next((run for run in reversed(opened.store.runs()) if run.reserve), None)
    cut_off = last and tier in {cell.tier for cell in last.cells} and unfinished(opened.store, last)
    if last and cut_off and _would_resume(opened, Request(reserve=True), last):
        return "ladder reserve run --resume"
    waiting = [e.level for e in held if e.state == "fresh" or e.level_id not in results]
    if waiting:
        return f"ladder reserve run {run_flags(tier, min(waiting), suite.variant)}"
    return "ladder audit LOGS"


def at_the_top(suite: Suite, ladder: Sequence[LevelReport]) -> Iterator[str]:
    """What is left to do for each tier whose top level is clear."""
    tops = set({level.behaviour: level for level in suite.ladder()}.values())
    for tier in dict.fromkeys(each.tier for each in ladder) if suite.variant != "none" else ():
        if tops <= {e.level_id for e in ladder if (e.tier, e.status) == (tier, "clear")}:
            step = (
                "Once tuning is over, `ladder reserve run` tests it on held-out pairs, "
                "and then `ladder audit` on real logs."
                if suite.pairs_in("reserve")
                else "No pair is held out in reserve/, so nothing shows that this holds beyond "
                "these prompts."
            )
            yield f"{tier}'s top level is clear{' for every behaviour' * suite.many}. {step}"
