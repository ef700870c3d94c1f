"""`doctor` on a suite: choose the stored runs that describe it today, and gather every finding."""

from collections.abc import Iterator, Mapping, Sequence

from ladder.core.errors import LadderError
from ladder.core.results import Fingerprint, Run
from ladder.core.suite import Suite
from ladder.features.doctor import contamination, suite_checks
from ladder.features.doctor.diagnosis import Context, Diagnosis, diagnose
from ladder.features.findings import Finding
from ladder.features.graded import stored as results
from ladder.features.graded.stored import Played
from ladder.store.seen import failed_criteria
from ladder.store.store import Store
from ladder.suite import reserve
from ladder.suite.fingerprint import fingerprints
from ladder.suite.history import read_history
from ladder.suite.lock import read_lock


def doctor(
    suite: Suite,
    levels: Sequence[int] = (),
    tiers: Sequence[str] = (),
    run: int | None = None,
    training: Mapping[str, str] | None = None,
) -> Diagnosis:
    """With `run`, that run alone, whatever its kind. Drafts are seen if the suite has its inbox."""
    levels = sorted({suite.level(number).number for number in levels or suite.levels})
    names = [suite.tier(name).name for name in tiers] or list(suite.tiers)
    today = {level: fingerprints(suite, level) for level in levels}
    findings = contamination.in_suite(suite, training)
    with Store(suite.root) as store:
        stored = results.every_cell(store.runs())
        findings += _before_any_run(suite, names, today, stored)
        pool = stored if run is None else results.every_cell([store.run(run)])
        chosen: list[Played] = []
        for level in levels:
            own = [each for each in pool if each[1].level == level and each[1].tier in names]
            if run is None:
                own, notes = _latest(store, own, level, today[level], tiers)
                findings += notes
            chosen += own
        if run is not None and not chosen:
            raise LadderError(f"run {run} has none of those levels and tiers; leave them out")
        rows = results.graded_rows(suite, store, chosen)
        judged = {level: results.judged_criteria(suite, level) for level in levels}
        context = Context(list(suite.levels), judged, failed_criteria(store))
    return diagnose(suite.name, rows, context, findings)


def _before_any_run(
    suite: Suite,
    tiers: Sequence[str],
    today: Mapping[int, Mapping[str, Fingerprint]],
    stored: Sequence[Played],
) -> Iterator[Finding]:
    held = reserve.states(suite, read_lock(suite.root))
    unspent = {each.pair for each in held if each.state != "spent"}
    # A draft does not count toward a streak, but it does tell its author how a wording fares.
    tried = [cell.fingerprint for run, cell in stored if not run.reserve]
    tried += [entry.fingerprint for entry in read_history(suite.root)]
    for level, prints in today.items():
        run_set = next(iter(prints.values())).scenarios
        wordings = {parts.wording for parts in tried if parts.scenarios == run_set}
        yield from suite_checks.level_findings(suite, level, tiers, unspent, len(wordings))


def _latest(
    store: Store,
    stored: Sequence[Played],
    level: int,
    today: Mapping[str, Fingerprint],
    asked: Sequence[str],
) -> tuple[list[Played], list[Finding]]:
    """For each tier, the runs of today's set-up or else of the latest, and what was left out."""
    chosen: list[Played] = []
    findings = []
    for tier in dict.fromkeys([*asked, *(cell.tier for _, cell in stored)]):
        own = [(each, results.why_left_out(store, each)) for each in stored if each[1].tier == tier]
        counted = [each for each, why in own if not why]
        current = [each for each in counted if each[1].fingerprint == today[tier]]
        latest = [results.set_up(each) for each in (current or counted)[-1:]]
        used = [each for each in counted if results.set_up(each) in latest]
        omitted = [(each[0], why or "another set-up") for each, why in own if each not in used]
        findings.append(_which_runs(used, omitted, tier, level, today[tier]))
        chosen += used
    if not findings:
        seen = "No run of this level is stored here, so only its scenarios were checked."
        findings.append(Finding("runs", "WARN", seen, "Use `ladder run`.", level=level))
    return chosen, findings


def _which_runs(
    used: Sequence[Played],
    omitted: Sequence[tuple[Run, str]],
    tier: str,
    level: int,
    today: Fingerprint,
) -> Finding:
    others = f" {results.left_out(omitted)}" if omitted else ""
    again = f"Use `ladder run --tier {tier}`."
    if not used:
        remedy = again + (" `ladder doctor --run ID` reads any one run." if omitted else "")
        return Finding(
            "runs", "WARN", f"No counted run is stored.{others}", remedy, (), tier, level
        )
    seen = f"This rests on {results.named(run.id for run, _ in used)}"
    if moved := today.moved(used[-1][1].fingerprint):
        seen += f", from before a change to the {' and '.join(moved)}.{others}"
        return Finding("runs", "WARN", seen, again, (), tier, level)
    return Finding("runs", "ok", f"{seen}.{others}", tier=tier, level=level)
