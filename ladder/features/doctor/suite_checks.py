"""What can be said of a suite's scenarios before any run. It never quotes a reserve pair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import get_args

from attrs import evolve

from ladder.core.layout import RUN_SET, level_folder
from ladder.core.suite import SIDES, Band, LevelId, Pair, Suite
from ladder.core.text import counted
from ladder.features.doctor.health import size
from ladder.features.doctor.reps import planned_reps
from ladder.features.findings import Finding, Severity
from ladder.stats.pair_likeness import UNLIKE, give_aways, likeness
from ladder.stats.similarity import near_duplicates, terms
from ladder.suite.identity import identity

MOST_WORDINGS = 5


def level_findings(
    suite: Suite,
    level: LevelId,
    tiers: Sequence[str],
    fresh: Collection[str],
    wordings: int,
    rates: int,
) -> Iterator[Finding]:
    """`fresh` names the reserve pairs that are unspent, and `wordings` were tried on the level.

    `rates` is how many of the behaviour's `compare` would test, or 0 before any run.
    """
    run_set, reserve = suite.pairs_in("scenarios", level), suite.pairs_in("reserve", level)
    behaviour = suite.name_of(level.behaviour)
    if not run_set:
        remedy = f"Add pairs to {level_folder(RUN_SET, level)}/."
        seen = "The level has no scenarios."
        yield Finding("size", "BAD", seen, remedy, level=level.number, behaviour=behaviour)
        return
    every, scenarios = run_set + reserve, suite.scenarios(level)
    sides = Counter(each.side for each in scenarios)
    required = {(each.side, rule.name) for each in scenarios for rule in each.require}
    found = [
        _near_duplicates(run_set, reserve),
        _unreviewed(suite.pairs_in("inbox", level)),
        _bands(run_set),
        _sources(run_set),
        _reserve(len(run_set), sum(pair.name in fresh for pair in reserve)),
        size(min(sides.values()), len(sides), rates or len(sides) + len(required)),
        _wordings_tried(wordings),
    ]
    if any(each.trigger for each in scenarios):
        found += [_unpaired(every, sides), _give_away(run_set, reserve), _unlike(every)]
    for reps in dict.fromkeys(suite.reps(tier, level) for tier in tiers):
        own = [tier for tier in tiers if suite.reps(tier, level) == reps]
        finding = planned_reps(scenarios, reps, suite.level(level).bar)
        shared = reps == suite.level(level).reps
        found += [finding] if shared else [evolve(finding, tier=tier) for tier in own]
    yield from (evolve(each, level=level.number, behaviour=behaviour) for each in found)


def _unpaired(pairs: Sequence[Pair], sides: Collection[str]) -> Finding:
    names = tuple(pair.name for pair in pairs if len(pair.scenarios) < len(SIDES))
    if not names:
        return Finding("unpaired", "ok", f"All {counted(len(pairs), 'pair')} have both sides.")
    seen = f"{len(names):,} of {len(pairs):,} pairs have one side only, so no near miss tests them."
    status: Severity = "WARN" if len(sides) == len(SIDES) else "BAD"
    return Finding("unpaired", status, seen, "Write the other side of each.", names)


def _near_misses(pairs: Sequence[Pair]) -> list[Pair]:
    """A negative that is another skill's prompt is meant to be about something else."""
    return [pair for pair in pairs if not any(each.belongs_to for each in pair.scenarios)]


def _unlike(pairs: Sequence[Pair]) -> Finding:
    own = _near_misses(pairs)
    whole = [pair for pair in own if len(pair.scenarios) == len(SIDES)]
    if not whole and len(own) < len(pairs):
        return Finding("unlike_negatives", "ok", "Each negative is another skill's prompt.")
    if not whole:
        seen = "No pair has two sides to compare."
        return Finding("unlike_negatives", "WARN", seen, "Write the other side of each.")
    names = tuple(p.name for p in whole if likeness(*(s.request for s in p.scenarios)) < UNLIKE)
    seen = f"{len(names):,} of {len(whole):,} negatives share under {UNLIKE:.0%} of their words"
    seen += " with their positive."
    if not names:
        return Finding("unlike_negatives", "ok", seen)
    remedy = "Start from the positive, and change the fewest words that take it across the line."
    status: Severity = "BAD" if 2 * len(names) > len(whole) else "WARN"
    return Finding("unlike_negatives", status, seen, remedy, names)


def _give_away(run_set: Sequence[Pair], reserve: Sequence[Pair]) -> Finding:
    remedy = "Vary the cue, or use that word on both sides."
    # The run-set is looked at alone, so that no word it names can have come from the reserve.
    for pairs, secret in ((run_set, False), (reserve, True)):
        scenarios = [each for pair in _near_misses(pairs) for each in pair.scenarios]
        positives, negatives = ([s.request for s in scenarios if s.side == side] for side in SIDES)
        for best in give_aways(positives, negatives):
            word = "A word in the reserve" if secret else f"The word '{best.word}'"
            total = len(positives if best.side == "positive" else negatives)
            seen = (
                f"{word} gives the side away: it is in {best.count:,} of {total:,} {best.side}s "
                f"and {best.others:,} of the others."
            )
            own = [each for each in scenarios if each.side == best.side]
            names = tuple(each.id for each in own if best.word in terms(each.request))
            return Finding("give_away", "BAD", seen, remedy, names)
    return Finding("give_away", "ok", "No single word gives the side away.")


def _near_duplicates(run_set: Sequence[Pair], reserve: Sequence[Pair]) -> Finding:
    # One request in two workspaces is two scenarios, and a pair's sides are meant to be alike.
    groups: dict[object, dict[str, str]] = defaultdict(dict)
    for held, pairs in enumerate((run_set, reserve)):
        for each in (scenario for pair in pairs for scenario in pair.scenarios):
            extras = (each.files, each.setup, each.tools, each.user)
            key = (held, each.side, each.fixture, identity(extras) if any(extras) else "")
            groups[key][each.id] = each.request
    repeats = [each for group in groups.values() for each in near_duplicates(group)]
    if not repeats:
        return Finding("near_duplicates", "ok", "No scenario nearly repeats another.")
    message = (
        f"Near-duplicates of another scenario: {len(repeats):,}, such as {repeats[0].name} of "
        f"{repeats[0].source}. They count twice, and so narrow every interval."
    )
    names = tuple(each.name for each in repeats)
    return Finding("near_duplicates", "WARN", message, "Drop or rewrite them.", names)


def _unreviewed(drafts: Sequence[Pair]) -> Finding:
    names = tuple(pair.name for pair in drafts)
    if not names:
        return Finding("unreviewed", "ok", "No draft waits for review.")
    generated = sum(pair.source == "model" for pair in drafts)
    seen = f"inbox/ holds {counted(len(names), 'unreviewed pair')}, {generated:,} from a model."
    return Finding("unreviewed", "WARN", seen, "Read each, then `ladder accept` it.", names)


def _mix(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def _bands(pairs: Sequence[Pair]) -> Finding:
    counts: Counter[str] = Counter(pair.band or "with no band" for pair in pairs)
    if missing := [band for band in get_args(Band) if band not in counts]:
        seen = f"No pair is marked {' or '.join(missing)}. The pairs: {_mix(counts)}."
        return Finding("bands", "WARN", seen, "Add such pairs, and give each its `band`.")
    return Finding("bands", "ok", f"The pairs are {_mix(counts)}.")


def _sources(pairs: Sequence[Pair]) -> Finding:
    counts: Counter[str] = Counter(pair.source or "not stated" for pair in pairs)
    seen = f"The pairs' sources: {_mix(counts)}."
    if counts.keys() - {"model", "not stated"}:
        return Finding("sources", "ok", seen)
    remedy = "Add pairs from people, or from production with `ladder audit`, and set `source`."
    return Finding("sources", "WARN", f"{seen} None is known to be a real request.", remedy)


def _reserve(run_set: int, fresh: int) -> Finding:
    seen = f"The reserve has {counted(fresh, 'unspent pair')} beside {run_set:,} in the run-set"
    # An odd number of pairs cannot be halved.
    if fresh and fresh >= run_set - 1:
        return Finding("reserve", "ok", f"{seen}.")
    remedy = f"Add {run_set - fresh:,} to reserve/, before you tune."
    return Finding("reserve", "WARN", f"{seen}, which is under half.", remedy)


def _wordings_tried(wordings: int) -> Finding:
    seen = f"Wordings tried on this run-set: {wordings:,}."
    if wordings <= MOST_WORDINGS:
        return Finding("wordings_tried", "ok", seen)
    seen += " The best of that many owes part of its result to chance."
    return Finding("wordings_tried", "WARN", seen, "Confirm it with `ladder reserve run`.")
