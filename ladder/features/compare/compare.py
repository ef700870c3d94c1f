"""From the names of two arms, the baseline and the candidate, to their rows."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Unpack

from attrs import frozen

from ladder.core.errors import LadderError
from ladder.core.results import Run
from ladder.core.suite import LevelId, Suite
from ladder.core.text import counted, listed
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.compare.comparison import Arm, Comparison, compare_arms
from ladder.features.findings import Finding
from ladder.features.graded import stored as results
from ladder.features.graded.fair import NOT_FAIR, Sample, Sampler, sample_rows
from ladder.features.graded.file_options import FileOptions, file_rows, refuse_without_file
from ladder.features.graded.stored import Played
from ladder.features.history.history import behaviour_keys, current_wordings, find_wording
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.store import Store

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".eval", ".yaml", ".yml")
_KINDS = ("run", "tier", "wording")


@frozen
class _Choice:
    """What an arm's name could mean: sets of cells, each of one tier, level and set-up."""

    name: str
    groups: list[list[Played]]
    omitted: list[tuple[Run, str]]
    by_id: bool = False
    """Its runs were named, so all their trials are read."""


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
    """Did a change do anything? Each arm is a run's number, a tier, a wording or a file.

    `run:`, `tier:` or `wording:` before a name says which. Two files need no suite.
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
    # A misspelt file should be reported as missing, and not as an unknown wording.
    return Path(arm).suffix.lower() in _SUFFIXES or (Path(arm).is_file() and not arm.isalnum())


def _of_stored(
    opened: OpenSuite,
    arms: tuple[str, str],
    levels: Sequence[int],
    tiers: Sequence[str],
    behaviours: Names,
) -> Comparison:
    suite, store = opened.suite, opened.store
    for level in levels:
        suite.level_number(level)

    store.run()  # Raises if nothing was ever run.
    cells = [cell for _, cell in results.every_cell(store.runs())]
    for tier in set(tiers) - {cell.tier for cell in cells}:
        suite.tier(tier)
    keys = behaviour_keys(suite, behaviours, (cell.behaviour for cell in cells))

    def wanted(played: Played) -> bool:
        _, cell = played
        asked = ((cell.behaviour, keys), (cell.level, levels), (cell.tier, tiers))
        return all(not among or own in among for own, among in asked)

    sampler = Sampler(opened)
    ours, theirs = (_choice(opened, sampler, name, wanted, keys) for name in arms)
    current = current_wordings(suite)
    later = _closest(theirs.groups, ours.groups, current)
    earlier = _closest(ours.groups, later, current)
    return compare_arms(
        _arm(opened, sampler, "baseline", ours, earlier),
        _arm(opened, sampler, "candidate", theirs, later),
        suite.many,
    )


def _choice(
    opened: OpenSuite,
    sampler: Sampler,
    name: str,
    wanted: Callable[[Played], bool],
    behaviours: set[str],
) -> _Choice:
    suite, store = opened.suite, opened.store
    stored = results.every_cell(store.runs())
    kind, value = _kind(suite, stored, name)
    if kind == "run":
        runs = [store.run(int(number)) for number in dict.fromkeys(value.split(","))]
        cells = list(filter(wanted, results.every_cell(runs)))
        places = dict.fromkeys(cell.key for _, cell in cells)
        groups = [[each for each in cells if each[1].key == at] for at in places]
        choice = _Choice(results.named(run.id for run in runs), groups, [], by_id=True)
    elif kind == "tier":
        own = [each for each in filter(wanted, stored) if each[1].tier == value]
        choice = _pooled(store, f"tier {value}", own)
    else:
        hashes = find_wording(opened, value, behaviours)
        own = [each for each in filter(wanted, stored) if each[1].fingerprint.wording in hashes]
        choice = _pooled(store, f"wording {value}", own)
        choice.groups.extend(_spared(sampler, stored, hashes, wanted))
    if not choice.groups:
        what = "behaviours, levels" if behaviours else "levels"
        problem = f"{choice.name} has nothing to compare on those {what} and tiers"
        if choice.omitted:
            raise LadderError(f"{problem}. {results.left_out(choice.omitted)} Name one by its id.")
        spared = ", which `--changed` does not if nothing is stale" * (name == "current")
        raise LadderError(f"{problem}; `ladder run` makes a counted run{spared}")
    return choice


def _kind(suite: Suite, stored: Sequence[Played], name: str) -> tuple[str, str]:
    kind, _, value = name.partition(":")
    if kind not in _KINDS or not value:
        kind, value = "", name
    numbers = all(part.isdecimal() for part in value.split(","))
    if kind == "run" and not numbers:
        raise LadderError(f"'{value}' is not a run's id, such as 7, or several, such as 7,8")
    is_tier = value in {*suite.tiers, *(cell.tier for _, cell in stored)}
    # Six digits are more likely the start of a hash than the id of a run.
    is_run = numbers and (len(value) < 6 or "," in value)
    if kind:
        return kind, value
    if is_tier and (is_run or value in ("current", "previous", "none")):
        other = "run" if is_run else "wording"
        raise LadderError(
            f"'{value}' could be a tier or a {other}; write tier:{value} or {other}:{value}"
        )
    if is_tier or is_run:
        return "tier" if is_tier else "run", value
    return "wording", value


def _pooled(store: Store, name: str, cells: Sequence[Played]) -> _Choice:
    groups: dict[object, list[Played]] = {}
    omitted = []
    for played in cells:
        if why := results.why_left_out(store, played):
            omitted.append((played[0], why))
        else:
            groups.setdefault(results.set_up(played), []).append(played)
    return _Choice(name, list(groups.values()), omitted)


def _spared(
    sampler: Sampler, stored: Sequence[Played], hashes: set[str], wanted: Callable[[Played], bool]
) -> Iterator[list[Played]]:
    """The levels that `--changed` did not play on this wording, since their trials stand."""
    counting = [(run, cell) for run, cell in stored if not (run.uncounted or run.reserve)]
    own = [each for each in counting if each[1].fingerprint.wording in hashes]
    by_tier, ran = {each[1].tier: each for each in own}, {cell.key for _, cell in own}
    for key, latest in {each[1].key: each for each in filter(wanted, counting)}.items():
        if key not in ran and key[0] in by_tier:
            yield from filter(None, [sampler.carried(latest, by_tier[key[0]])])


def _closest(
    groups: Sequence[list[Played]], others: Sequence[list[Played]], current: set[str]
) -> list[list[Played]]:
    """For each tier and level, the set-up that differs least from one of the other arm's."""

    def distance(group: list[Played]) -> tuple[int, bool, int]:
        run, cell = group[-1]
        rivals = [each[-1][1] for each in others if each[-1][1].level_id == cell.level_id]
        rivals = [each for each in rivals if each.tier == cell.tier] or rivals
        moved = [
            len(set(cell.fingerprint.moved(each.fingerprint)) - {"bar"})
            + (each.tier == cell.tier and (each.model, each.version) != (cell.model, cell.version))
            for each in rivals
        ]
        return min(moved, default=0), cell.fingerprint.wording not in current, -run.id

    best: dict[tuple[LevelId, str], list[Played]] = {}
    for group in sorted(groups, key=distance):
        best.setdefault((group[-1][1].level_id, group[-1][1].tier), group)
    return [best[place] for place in sorted(best)]


def _arm(
    opened: OpenSuite, sampler: Sampler, role: str, choice: _Choice, groups: Sequence[list[Played]]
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
        raise LadderError(f"{choice.name} has no trial that counts; `ladder run` makes some")
    wordings = listed(list(dict.fromkeys(cell.fingerprint.wording[:6] for _, cell in cells)), 8)
    seen = f"The {role} is {results.named(run.id for run, _ in cells)}, on wording {wordings}."
    seen += f" {results.left_out(omitted)}" if omitted else ""
    findings = [Finding("runs", "ok", seen)]
    if missing := tuple(id for each in samples for id in each.missing):
        seen = f"The {role} has no trial of {counted(len(missing), 'scenario')}."
        findings.append(Finding("runs", "WARN", seen, "Use `ladder run --changed`.", missing))
    return Arm(choice.name, sample_rows(opened, samples), tuple(findings))
