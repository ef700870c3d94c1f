"""Choose the stored runs that describe the suite today, or read a file, and gather the findings."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

from attrs import evolve

from ladder.core.errors import LadderError
from ladder.core.results import Fingerprint, Run
from ladder.core.suite import LevelId, Suite
from ladder.core.text import counted
from ladder.features.arguments import Levels, Names, as_behaviours, as_levels, as_names
from ladder.features.doctor import contamination, health, suite_checks
from ladder.features.doctor.diagnosis import Diagnosis, Rung, SuiteFacts, diagnose, diagnose_rows
from ladder.features.findings import Finding
from ladder.features.graded import stored as results
from ladder.features.graded.elsewhere import read_training
from ladder.features.graded.fair import NOT_FAIR, Sample, Sampler, sample_rows
from ladder.features.graded.file_options import FileOptions, file_rows, refuse_without_file
from ladder.features.graded.stored import Played
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.queries import failed_criteria
from ladder.store.store import Store
from ladder.suite.fingerprint import fingerprints
from ladder.suite.status import LevelStatuses


def doctor(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    run: int | None = None,
    file: Path | str | None = None,
    train: Path | str | None = None,
    **options: Unpack[FileOptions],
) -> Diagnosis:
    """Can this eval's numbers be read? With `file`, results from elsewhere, it needs no suite."""
    training = None if train is None else read_training(Path(train))
    if file is None:
        refuse_without_file(options)
        with open_suite(suite, inbox=True) as opened:
            return diagnose_suite(opened, level, as_names(tier), run, training, as_names(behaviour))
    if run is not None:
        raise LadderError("--run names a stored run; give it or a file, not both")
    rows, notes = file_rows(file, level, tier, behaviour, options)
    return diagnose_rows(str(file), rows, training, notes, bool(behaviour))


def diagnose_suite(
    opened: OpenSuite,
    asked: Levels,
    tiers: Sequence[str],
    run: int | None,
    training: Mapping[str, str] | None = None,
    behaviours: Sequence[str] = (),
) -> Diagnosis:
    """With `run`, that run alone, whatever its kind. Drafts are seen if the suite has its inbox."""
    suite, store = opened.suite, opened.store
    names = [suite.tier(name).name for name in tiers] or list(suite.tiers)
    stored = results.every_cell(store.runs())
    pool = stored if run is None else results.every_cell([store.run(run)])
    keys = [each.key for each in as_behaviours(suite, behaviours)]
    if run is not None and suite.many:
        keys = [key for key in keys if any(cell.behaviour == key for _, cell in pool)]
    levels = [each for each in suite.ladder((), as_levels(asked)) if each.behaviour in keys]
    if as_levels(asked) and not levels:
        raise LadderError("none of those behaviours has those levels; leave --level out")
    today = {level: fingerprints(suite, level) for level in levels}
    findings = [*contamination.in_suite(suite, keys, training), *_untested(suite, keys)]
    chosen: list[Sample] = []
    sampler, statuses = Sampler(opened), opened.statuses()
    for level in levels:
        own = [each for each in pool if each[1].level_id == level and each[1].tier in names]
        if run is None:
            samples, notes = _latest(store, sampler, statuses, own, level, today[level], tiers)
            findings += [evolve(f, behaviour=suite.name_of(level.behaviour)) for f in notes]
            chosen += samples
        elif own:
            chosen.append(Sample(own))
    if run is not None and not chosen:
        what = "behaviours, levels" if suite.many else "levels"
        raise LadderError(f"run {run} has none of those {what} and tiers; leave them out")
    rows = sample_rows(opened, chosen)
    findings += _before_any_run(opened, names, today, stored, health.rates_compared(rows))
    return diagnose(suite.name, rows, _facts(opened, levels, statuses), findings)


def _facts(opened: OpenSuite, levels: Sequence[LevelId], statuses: LevelStatuses) -> SuiteFacts:
    suite = opened.suite

    def rung(level: LevelId) -> Rung:
        return suite.name_of(level.behaviour), level.number

    return SuiteFacts(
        suite.many,
        list(map(rung, suite.ladder())),
        {rung(level): results.judged_criteria(suite, level) for level in levels},
        {(rung(level), name) for level, name in failed_criteria(opened.store)},
        {(tier, rung(at)): each.status for (tier, at), each in statuses.items()},
        {(tier, rung(at)): suite.reps(tier, at) for tier, at in statuses},
    )


def _untested(suite: Suite, keys: Sequence[str]) -> Iterator[Finding]:
    """A behaviour with no pairs has no level at which to be missed."""
    tested = {level.behaviour for level in suite.ladder()}
    for key in (key for key in keys if key not in tested):
        remedy = "Write some, or draft them with `ladder generate --behaviour NAME`."
        yield Finding("size", "WARN", "There are no pairs.", remedy, behaviour=suite.name_of(key))


def _before_any_run(
    opened: OpenSuite,
    tiers: Sequence[str],
    today: Mapping[LevelId, Mapping[str, Fingerprint]],
    stored: Sequence[Played],
    compared: Mapping[str, int],
) -> Iterator[Finding]:
    unspent = {each.pair for each in opened.reserve() if each.state != "spent"}
    # A draft does not count toward clear, but it does tell its author how a wording fares.
    tried = [cell.fingerprint for run, cell in stored if not run.reserve]
    tried += [entry.fingerprint for entry in opened.history()]
    for level, prints in today.items():
        run_set = next(iter(prints.values())).scenarios
        wordings = {parts.wording for parts in tried if parts.scenarios == run_set}
        rates = compared.get(opened.suite.name_of(level.behaviour), 0)
        yield from suite_checks.level_findings(
            opened.suite, level, tiers, unspent, len(wordings), rates
        )


def _latest(
    store: Store,
    sampler: Sampler,
    statuses: LevelStatuses,
    stored: Sequence[Played],
    level: LevelId,
    today: Mapping[str, Fingerprint],
    asked: Sequence[str],
) -> tuple[list[Sample], list[Finding]]:
    """For each tier, the runs of today's set-up or else of the latest, and what was left out."""
    chosen, findings = [], []
    for tier in dict.fromkeys([*asked, *(cell.tier for _, cell in stored)]):
        own = [(each, results.why_left_out(store, each)) for each in stored if each[1].tier == tier]
        counting = [each for each, why in own if not why]
        now, status = today[tier], statuses[tier, level]
        # An edit of wording that staled nothing leaves the last runs as good as today's.
        if status.current and not status.stale and all(c.fingerprint != now for _, c in counting):
            now = evolve(now, wording=status.current.fingerprint.wording)
        current = [each for each in counting if each[1].fingerprint == now]
        latest = [results.set_up(each) for each in (current or counting)[-1:]]
        alike = [each for each in counting if results.set_up(each) in latest]
        sample = sampler.sample(alike)
        omitted = [
            (each[0], why or (NOT_FAIR if each in alike else "another set-up"))
            for each, why in own
            if not sample.has(each)
        ]
        findings.append(_which_runs(sample, omitted, tier, level.number, now))
        if sample.cells and sample.missing:
            seen = f"No trial of {counted(len(sample.missing), 'scenario')} is in these rates."
            again = f"Use `ladder run --tier {tier}` for a rate of the whole level."
            findings.append(
                Finding("runs", "WARN", seen, again, sample.missing, tier, level.number)
            )
        chosen.append(sample)
    if not findings:
        seen = "No run of this level is stored here, so only its scenarios were checked."
        findings.append(Finding("runs", "WARN", seen, "Use `ladder run`.", level=level.number))
    return chosen, findings


def _which_runs(
    sample: Sample,
    omitted: Sequence[tuple[Run, str]],
    tier: str,
    level: int,
    today: Fingerprint,
) -> Finding:
    used = sample.cells
    others = f" {results.left_out(omitted)}" if omitted else ""
    again = f"Use `ladder run --tier {tier}`."
    if not used:
        remedy = again + (" `ladder doctor --run ID` reads any one run." if omitted else "")
        return Finding(
            "runs", "WARN", f"No counted run is stored.{others}", remedy, (), tier, level
        )
    first = "each scenario's first run, in " * bool(sample.first)
    seen = f"This rests on {first}{results.named(run.id for run, _ in used)}"
    if moved := today.moved(used[-1][1].fingerprint):
        seen += f", from before a change to the {' and '.join(moved)}.{others}"
        return Finding("runs", "WARN", seen, again, (), tier, level)
    return Finding("runs", "ok", f"{seen}.{others}", tier=tier, level=level)
