"""From the names of two arms, the baseline and the candidate, to their rows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Unpack

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.results import Cell, CellKey, HistoryLine, Run
from ladder.core.suite import LevelId, Suite
from ladder.core.text import counted, listed
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.compare.comparison import Arm, compare_arms
from ladder.features.compare.names import Meaning, meanings
from ladder.features.compare.records import Comparison
from ladder.features.compare.side_by_side import side_by_side
from ladder.features.findings import Finding, in_order
from ladder.features.graded import stored as results
from ladder.features.graded.fair import NOT_FAIR, Sample, Sampler, sample_rows
from ladder.features.graded.file_options import FileOptions, file_rows, refuse_without_file
from ladder.features.graded.stored import Played
from ladder.features.graded.unknowns import replayed, scored
from ladder.features.history.history import (
    PastWording,
    behaviour_keys,
    current_wordings,
    difference,
    wording_text,
)
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.store import Store
from ladder.suite import history
from ladder.suite.fingerprint import fingerprints, settings_digest, wording_digest
from ladder.suite.wording_parts import wording_parts

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".eval", ".yaml", ".yml")


@frozen
class _Choice:
    """What an arm's name could mean: sets of cells, each of one tier, level and set-up."""

    meant: Meaning
    name: str
    groups: list[list[Played]]
    omitted: list[tuple[Run, str]]

    @property
    def by_id(self) -> bool:
        """Its runs were named, so all their trials are read."""
        return self.meant.kind == "run"


def compare(
    suite: Where,
    base: int | str | Path,
    candidate: int | str | Path,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    **options: Unpack[FileOptions],
) -> Comparison:
    """Did a change do anything? Each arm is a run's number, a tier, a wording, a git revision
    or a file.

    `run:`, `tier:`, `wording:` or `git:` before a name says which. Two files need no suite.
    """
    arms = str(base), str(candidate)
    if any(map(_is_file, arms)):
        ours, theirs = (
            Arm(path, *file_rows(path, level, tier, behaviour, options)) for path in arms
        )
        return compare_arms(ours, theirs, bool(behaviour))
    refuse_without_file(options)
    with open_suite(suite) as opened:
        return _of_stored(opened, arms, as_levels(level), as_names(tier), behaviour)


def _is_file(arm: str) -> bool:
    if arm.startswith("git:"):
        return False
    # A misspelt file should be reported as missing, and not as an unknown wording.
    return Path(arm).suffix.lower() in _SUFFIXES or (Path(arm).is_file() and not arm.isalnum())


def _of_stored(
    opened: OpenSuite,
    arms: tuple[str, str],
    levels: Sequence[int],
    tiers: Sequence[str],
    behaviours: Names,
) -> Comparison:
    suite, lines = opened.suite, opened.history()
    for level in levels:
        suite.level_number(level)
    cells: list[HistoryLine | Cell] = [
        *lines,
        *(cell for run in opened.store.runs() for cell in run.cells),
    ]
    for tier in set(tiers) - {cell.tier for cell in cells}:
        suite.tier(tier)
    keys = behaviour_keys(suite, behaviours, (cell.behaviour for cell in cells))

    def wanted(played: Played) -> bool:
        _, cell = played
        asked = ((cell.behaviour, keys), (cell.level, levels), (cell.tier, tiers))
        return all(not among or own in among for own, among in asked)

    old, new = meanings(opened, arms, keys)
    sampler = Sampler(opened, history.in_order([*old.lines, *new.lines, *lines]))
    for meant in (old, new):
        for (_, at), set_up in meant.set_ups.items():
            sampler.past.learn(at, set_up, meant.rosters[at])
    ours, theirs = (_choice(opened, sampler, each, wanted) for each in (old, new))
    current = current_wordings(suite)
    # A whole suite has one set-up, however far that is from the baseline's.
    later = _closest(_on_own_surface(theirs), () if new.set_ups else ours.groups, current)
    # With one wording in both arms, the baseline's closest runs would be the candidate's own.
    same = old.hashes == new.hashes
    earlier = _closest(_on_own_surface(ours) if same else ours.groups, later, current)
    base = _arm(opened, sampler, "baseline", ours, earlier, later)
    candidate = _arm(opened, sampler, "candidate", theirs, later, earlier)
    kinds = {old.kind, new.kind}
    if "run" not in kinds:
        base, candidate = side_by_side(sampler.past, suite, new, base, candidate, earlier, later)
    owed = () if kinds == {"run"} else _owed(suite, sampler, theirs, earlier, levels, tiers)
    found = compare_arms(base, candidate, suite.many, owed, "git" in kinds and "run" not in kinds)
    try:
        before, after = _text(opened, sampler, old, earlier), _text(opened, sampler, new, later)
    except LadderError:
        seen = "There is no diff, since one wording's text is neither stored here nor in git."
        lost = Finding("runs", "WARN", seen, "In a shallow clone, use `git fetch --unshallow`.")
        return evolve(
            found,
            findings=in_order([*found.findings, lost], (e.behaviour for e in found.behaviours)),
        )
    return evolve(found, diff=difference(suite, before, after).diff) if before and after else found


def _choice(
    opened: OpenSuite, sampler: Sampler, meant: Meaning, wanted: Callable[[Played], bool]
) -> _Choice:
    store, value = opened.store, meant.value
    if meant.kind == "run":
        runs = [store.run(int(number)) for number in dict.fromkeys(value.split(","))]
        cells = list(filter(wanted, results.every_cell(runs)))
        places = dict.fromkeys(cell.key for _, cell in cells)
        groups = [[each for each in cells if each[1].key == at] for at in places]
        choice = _Choice(meant, results.named(run.id for run in runs), groups, [])
    elif meant.kind == "tier":
        own = [each for each in filter(wanted, sampler.cells) if each[1].tier == value]
        choice = _pooled(store, meant, f"tier {value}", own)
    else:
        settings = {name: settings_digest(tier) for name, tier in meant.suite.tiers.items()}
        # A revision says what each tier was, so a commit that changes only the model is an arm.
        cells = [
            (run, cell)
            for run, cell in sampler.cells
            if not meant.set_ups or cell.fingerprint.tier == settings.get(cell.tier)
        ]
        own = [e for e in filter(wanted, cells) if e[1].fingerprint.wording in meant.hashes]
        choice = _pooled(
            store, meant, f"{'revision' if meant.kind == 'git' else 'wording'} {value}", own
        )
        choice.groups.extend(_spared(sampler, cells, meant, wanted))
    if not choice.groups:
        problem = f"{choice.name} has nothing to compare on those behaviours, levels and tiers"
        if choice.omitted:
            raise LadderError(f"{problem}. {results.left_out(choice.omitted)} Name one by its id.")
        if meant.kind == "git":
            problem = f"{choice.name} has no counted run to compare"
        lines = (*meant.lines, *opened.history())
        if any(e.fingerprint.wording in meant.hashes and not e.roster for e in lines):
            problem += f", since its lines in {layout.HISTORY} are too old to hold trials"
        raise LadderError(f"{problem}; {_how_to_run(opened.suite, meant)}")
    return choice


def _how_to_run(today: Suite, meant: Meaning, flags: str = "") -> str:
    """A plain `ladder run` plays today's suite, which does nothing for any other."""
    if meant.suite.variant:
        return f"use `ladder run --wording {meant.value}{flags}`"
    if meant.kind != "git" and set(meant.hashes) <= current_wordings(today):
        tier = f" --tier {meant.value}" if meant.kind == "tier" else ""
        return f"use `ladder run{tier}{flags}`"
    return (
        f"run the suite at a commit with that wording and commit {layout.HISTORY}, "
        "or ask `ladder run --against` with that commit"
    )


def _pooled(store: Store, meant: Meaning, name: str, cells: Sequence[Played]) -> _Choice:
    groups: dict[object, list[Played]] = {}
    omitted = []
    lost: dict[CellKey, list[Played]] = {}
    for played in cells:
        if why := results.why_left_out(store, played):
            omitted.append((played[0], why))
            lost |= {played[1].key: [played]} if why == results.NO_TRIAL else {}
        else:
            groups.setdefault(results.set_up(played), []).append(played)
    # A level that lost every trial is unknown, and must not drop out of an all-clear.
    ran = {group[0][1].key for group in groups.values()}
    unknown = [group for key, group in lost.items() if ran and key not in ran]
    return _Choice(meant, name, [*groups.values(), *unknown], omitted)


def _spared(
    sampler: Sampler, cells: Sequence[Played], meant: Meaning, wanted: Callable[[Played], bool]
) -> Iterator[list[Played]]:
    """The levels that `--changed` did not play on this wording, since their trials stand."""
    counting = [(run, cell) for run, cell in cells if not (run.uncounted or run.reserve)]
    own = [each for each in counting if each[1].fingerprint.wording in meant.hashes]
    by_tier, ran = {each[1].tier: each for each in own}, {cell.key for _, cell in own}
    latest = {e[1].key: e for e in filter(wanted, counting) if e[1].key not in ran}
    suite = meant.suite
    for name in dict.fromkeys(tier for tier, _ in latest):
        levels = [each for key, each in latest.items() if key[0] == name]
        if name in by_tier:
            run, cell = by_tier[name]
            wording, parts = cell.fingerprint.wording, sampler.parts(run)
            yield from filter(None, (sampler.carried(each, wording, parts) for each in levels))
        elif name in suite.tiers:
            # With no run at all, it has a result only if the change made nothing stale.
            wording, parts = wording_digest(suite, suite.tiers[name]), wording_parts(suite.wording)
            levels = [e for e in levels if wording in meant.hashes and suite.has(e[1].level_id)]
            groups = [sampler.carried(each, wording, parts) for each in levels]
            yield from groups if all(groups) else ()


def _on_own_surface(choice: _Choice) -> list[list[Played]]:
    """A level that was never run there keeps its other runs, for the scenarios that still stand."""
    own = [group for group in choice.groups if not choice.meant.elsewhere(group[-1][1])]
    ran = {group[-1][1].key for group in own}
    return own + [group for group in choice.groups if group[-1][1].key not in ran]


def _closest(
    groups: Sequence[list[Played]], others: Sequence[list[Played]], current: set[str]
) -> list[list[Played]]:
    """For each tier and level, the set-up that differs least from one of the other arm's."""

    def distance(group: list[Played]) -> tuple[int, bool]:
        _, cell = group[-1]
        rivals = [each[-1][1] for each in others if each[-1][1].level_id == cell.level_id]
        rivals = [each for each in rivals if each.tier == cell.tier] or rivals
        moved = [
            len(set(cell.fingerprint.moved(each.fingerprint)) - {"bar"})
            + (each.tier == cell.tier and (each.model, each.version) != (cell.model, cell.version))
            for each in rivals
        ]
        return min(moved, default=0), cell.fingerprint.wording not in current

    best: dict[tuple[LevelId, str], list[Played]] = {}
    latest_first = sorted(groups, key=lambda group: group[-1][0].started, reverse=True)
    for group in sorted(latest_first, key=distance):
        best.setdefault((group[-1][1].level_id, group[-1][1].tier), group)
    return [best[place] for place in sorted(best)]


def _arm(
    opened: OpenSuite,
    sampler: Sampler,
    role: str,
    choice: _Choice,
    groups: Sequence[list[Played]],
    others: Sequence[list[Played]],
) -> Arm:
    samples = [Sample(group) if choice.by_id else sampler.sample(group) for group in groups]
    cells = [played for each in samples for played in each.cells]
    used = {(run.id, cell.key) for run, cell in cells}
    omitted = choice.omitted + [
        (run, NOT_FAIR if group in groups else "another set-up")
        for group in choice.groups
        for run, cell in group
        if (run.id, cell.key) not in used
    ]
    if not cells:
        raise LadderError(
            f"{choice.name} has no trial that counts; {_how_to_run(opened.suite, choice.meant)}"
        )
    wordings = listed(list(dict.fromkeys(cell.fingerprint.wording[:6] for _, cell in cells)), 8)
    seen = f"The {role} is {results.named(run.id for run, _ in cells)}, on wording {wordings}."
    seen += f" {results.left_out(omitted)}" if omitted else ""
    findings = [Finding("runs", "ok", seen)]
    findings += _passed_over(opened.suite, role, choice, [*groups, *others])
    rows = scored(sample_rows(opened, samples, sampler.unstored), cells, sampler.unstored)
    if not choice.by_id:
        rows = replayed(opened, rows, [e for group in groups for e in group], sampler.unstored)
    if missing := tuple(id for each in samples for id in each.missing):
        seen = f"The {role} has no trial of {counted(len(missing), 'scenario')}."
        remedy = f"To play them, {_how_to_run(opened.suite, choice.meant, ' --changed')}."
        findings.append(Finding("runs", "WARN", seen, remedy, missing))
    if len(caused := rows["scenario_id"][rows["outcome"].eq("unknown") & rows["reward"].eq(0)]):
        seen = f"The {role} has {counted(len(caused), 'unknown trial')} counted as failed."
        remedy = "`ladder show` gives the cause, such as a crash or a limit."
        findings.append(Finding("runs", "WARN", seen, remedy, tuple(caused.unique())))
    name_of = opened.suite.name_of

    def place(cell: Cell) -> tuple[str, str, int]:
        return cell.tier, name_of(cell.behaviour), cell.level

    statuses = {place(each[-1][1]): sampler.status(each[-1], choice.by_id) for each in groups}
    # The history lacks the address of a wording's snapshot, but has the hashes of its parts.
    delivered = {run.id: digest(sampler.parts(run) or run.uid) for run, _ in cells}
    rows = rows.assign(
        uid=rows["run"].map({run.id: run.uid for run, _ in cells}),
        delivered=rows["run"].map(delivered),
        status=[
            statuses[at] or ""
            for at in zip(rows["tier"], rows["behaviour"], rows["level"], strict=True)
        ],
    )
    return Arm(choice.name, rows, tuple(findings))


def _passed_over(
    today: Suite, role: str, choice: _Choice, chosen: Sequence[list[Played]]
) -> Iterator[Finding]:
    """Today's set-up may be failing while an earlier one, closer to the other arm's, is read."""
    latest = {g[-1][1].key: g for g in sorted(choice.groups, key=lambda g: g[-1][0].started)}
    read = {group[-1][1].key: group[-1][1] for group in chosen if group in choice.groups}
    for group in (group for group in choice.groups if group not in chosen):
        cell = group[-1][1]
        now = today.has(cell.level_id) and fingerprints(today, cell.level_id).get(cell.tier)
        if cell.fingerprint == now and (
            read[cell.key].fingerprint != now or group is latest[cell.key]
        ):
            runs = results.named(run.id for run, _ in group)
            seen = f"The {role} is an earlier set-up. Today's is left out ({runs})."
            remedy = "To read it, compare a git revision with `current`."
            found = Finding("runs", "WARN", seen, remedy)
            yield evolve(
                found, tier=cell.tier, level=cell.level, behaviour=today.name_of(cell.behaviour)
            )


def _owed(
    today: Suite,
    sampler: Sampler,
    candidate: _Choice,
    earlier: Sequence[list[Played]],
    levels: Collection[int],
    tiers: Collection[str],
) -> set[tuple[str, str | None, int]]:
    """The baseline's levels without which the candidate has no all-clear."""
    meant = candidate.meant
    counting = (cell for run, cell in sampler.cells if not (run.uncounted or run.reserve))
    ran = {cell.tier for cell in counting if cell.fingerprint.wording in meant.hashes}
    ran |= {group[-1][1].tier for group in candidate.groups}
    owed: set[tuple[str, str | None, int]] = set()
    for cell in (group[-1][1] for group in earlier):
        if levels or tiers or (meant.hashes and meant.suite.has(cell.level_id)):
            # Where one tier is set against another, the place has no tier.
            owed.add((name := today.name_of(cell.behaviour), None, cell.level))
            if tiers or cell.tier in ran:
                owed.add((name, cell.tier, cell.level))
    return owed


def _text(
    opened: OpenSuite, sampler: Sampler, meant: Meaning, groups: Sequence[list[Played]]
) -> PastWording | None:
    """None if the arm has several wordings."""
    cells = [played for group in groups for played in group]
    if len({digest(sampler.parts(run)) for run, _ in cells}) > 1:
        return None
    hashes = {cell.fingerprint.wording for _, cell in cells}
    source = opened.as_suite(evolve(meant.suite, root=opened.suite.root))
    return wording_text(source, hashes, meant.value)
