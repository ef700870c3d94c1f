"""Whether one level's results on one tier have anything to show, and how much of it is noise."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import pandas as pd
from scipy.stats import chi2

from ladder.core.results import LadderStatus
from ladder.core.rules import Tally, level_tally
from ladder.core.text import counted
from ladder.features.findings import Finding, LevelName, percent, points
from ladder.stats.intervals import ALPHA, paired_interval, pairs_needed
from ladder.stats.rates import ByK, Rate, rateable, sides, unbiased
from ladder.stats.rows import FIRST_RUNS, SKIPPED, by_criterion, criteria

CEILING = 0.95
FLOOR = 0.05
LEAST_HEADROOM = 0.02
MOST_NOISE = 0.15


def standing(rows: pd.DataFrame, today: LadderStatus | None) -> LadderStatus | None:
    """The level's status today, unless the latest run among these rows did not itself pass."""
    bars = rows["bar"].dropna()
    if bars.empty or rows["part"].ne("").any():
        return today
    latest = rows[rows["run"] == rows["run"].iloc[-1]].replace({"outcome": {SKIPPED: "unknown"}})
    scenarios = {
        str(id): Tally(own["side"].iloc[0], list(own["outcome"]), bool(own["pinned"].any()))
        for id, own in latest.groupby("scenario_id", sort=False)
    }
    status = level_tally(scenarios, float(bars.iloc[-1])).status
    return today if status == "pass" else status


def room_to_move(
    rates: Sequence[Rate], level: LevelName, levels: Collection[int], status: LadderStatus | None
) -> Finding:
    """`levels` are the ladder's. Rows from elsewhere have none, and so no next rung."""
    if not rates:
        return Finding(
            "room_to_move",
            "WARN",
            "There is no rate.",
            "Run it to the end, with its trials graded.",
        )
    parts = [percent(each.rate) + (f" of {each.side}" if each.side else " of") for each in rates]
    seen = " and ".join(parts) + " trials pass"
    if all(each.rate <= FLOOR for each in rates):
        remedy = "Read some failures to see that the checker can pass, then add easier scenarios."
        return Finding("room_to_move", "WARN", f"{seen}, so a loss could not show.", remedy)
    if any(round(each.rate, 9) < CEILING for each in rates):
        return Finding("room_to_move", "ok", f"{seen}.")
    if status == "fail":
        remedy = "Fix the scenarios that fail, which `ladder status` names."
        return Finding("room_to_move", "WARN", f"{seen}, yet the level fails.", remedy)
    if not isinstance(level, int) or level not in levels:
        seen += ", so this can show a regression but is no evidence of a gain."
        return Finding("room_to_move", "BAD", seen, "Add harder scenarios.")
    if status not in ("clear", None):
        seen += ", but the level is not clear."
        return Finding("room_to_move", "ok", seen, "Clear it first: `ladder status` says how.")
    above = min((each for each in levels if each > level), default=None)
    step = f"tune on level {above}" if above else "add a harder level above it"
    remedy = f"Keep this level to catch regressions, and {step}."
    return Finding("room_to_move", "ok", f"{seen}, so no gain could show.", remedy)


def headroom(pass_at_k: ByK, pass_all_k: ByK) -> Finding:
    defined = {k: value for k, value in pass_at_k.items() if value is not None}
    k = max(defined, default=0)
    if k < 2:
        seen = "It takes two graded trials of every scenario to tell whether a retry helps."
        return Finding("headroom", "WARN", seen, "Run 3 reps of each, without stopping early.")
    gap = defined[k] - defined[1]
    seen = (
        f"One trial passes {percent(defined[1])} of the time, at least one of {k} "
        f"{percent(defined[k])}, and all {k} {percent(pass_all_k[k] or 0)}."
    )
    if gap >= LEAST_HEADROOM or defined[k] >= CEILING:
        return Finding("headroom", "ok", seen)
    remedy = "Read the scenarios that always fail: they may be impossible, or wrongly checked."
    return Finding("headroom", "WARN", f"{seen} So retries add almost nothing.", remedy)


def criteria_fail(rows: pd.DataFrame, failed_before: Collection[str]) -> Finding:
    """A criterion that never fails here cannot show an improvement here."""
    names = criteria(rows)
    own = rows["bar"].notna().any()
    if not names and own:
        return Finding("criteria_fail", "ok", "The trigger alone grades this level.")
    if not names:
        remedy = "Add `markers`, with each criterion's result, to the rows."
        return Finding("criteria_fail", "WARN", "The rows name no criteria.", remedy)
    counts, never = [], []
    for name in names:
        outcome = by_criterion(rows, name)["outcome"]
        fails, graded = outcome.eq("fail").sum(), outcome.isin(["pass", "fail"]).sum()
        earlier = not fails and name in failed_before
        counts.append(f"{name} {fails:,} of {graded:,}" + (" (but in other runs)" * earlier))
        if not fails and not earlier:
            never.append(name)
    if not never:
        return Finding("criteria_fail", "ok", f"Trials that failed each: {'; '.join(counts)}.")
    seen = f"{len(never):,} of {len(names):,} criteria never failed, so cannot show an improvement."
    if own:
        remedy = "See whether it can fail, with `ladder run --wording none`."
        return Finding("criteria_fail", "WARN", seen, remedy, tuple(never))
    remedy = "Add scenarios that tempt the agent to break it."
    return Finding("criteria_fail", "BAD", seen, remedy, tuple(never))


def self_noise(rows: pd.DataFrame, behaviours: int) -> Finding:
    """How far the rate moves between runs in which nothing changed. `behaviours` are so tested."""
    tables = [_rates_by_run(own) for _, own in sides(rateable(rows))]
    tables = [table for table in tables if len(table.columns) > 1 and len(table)]
    if not tables:
        seen = "It takes two identical runs to see how far the rate moves by chance."
        return Finding("self_noise", "WARN", seen, "Run it again, unchanged.")
    noise = max(float(table.mean().std()) for table in tables)
    runs = max(len(table.columns) for table in tables)
    seen = (
        f"Over {runs:,} identical runs the rate has a standard deviation of {points(noise)}. "
        f"A change under {points(2 * noise)} looks like running it again."
    )
    alpha = ALPHA / len(tables) / behaviours
    if any(_drifted(table, alpha) for table in tables):
        seen += " The runs differ by more than chance."
        return Finding("self_noise", "BAD", seen, "Find what changed between them, and pin it.")
    if noise > MOST_NOISE:
        # The noisiest of many behaviours is over the limit by luck alone.
        sure = behaviours == 1 or chi2.sf((runs - 1) * (noise / MOST_NOISE) ** 2, runs - 1) < alpha
        return Finding("self_noise", "BAD" if sure else "WARN", seen, "Add reps, or pairs.")
    return Finding("self_noise", "ok", seen)


def _rates_by_run(rows: pd.DataFrame) -> pd.DataFrame:
    """A column for each run, and a row for each pair that was graded in all of them."""
    graded = unbiased(rows).dropna(subset="reward")
    return graded.groupby(["pair", "run"], sort=False)["reward"].mean().unstack().dropna()


def _drifted(table: pd.DataFrame, alpha: float) -> bool:
    means, runs = table.mean(), len(table.columns)
    # The best and worst runs were picked from every two, so the test is corrected for them all.
    differences = table[means.idxmax()] - table[means.idxmin()]
    return paired_interval(differences, alpha / (runs * (runs - 1) / 2)).low > 0


def rates_compared(rows: pd.DataFrame) -> Counter[str]:
    """By behaviour, how many rates `compare` would test: each side's, and its criteria's."""
    counts: Counter[str] = Counter()
    for _, own in rows.groupby(["behaviour", "tier", "level", "side"], sort=False):
        counts[own["behaviour"].iloc[0]] += 1 + sum(applied(own, name) for name in criteria(own))
    return counts


def applied(rows: pd.DataFrame, criterion: str) -> bool:
    return bool(by_criterion(rows, criterion)["outcome"].isin(["pass", "fail", "unknown"]).any())


def size(pairs: int, sides: int, rates: int) -> Finding:
    """`pairs` is the count on the smaller side. To compare more `rates` takes more."""
    seen = f"With {counted(pairs, 'scenario')}" + (" a side" if sides > 1 else "")
    seen += f", one of them moves the rate by {points(1 / pairs)}."
    least = pairs_needed(ALPHA / rates)
    if pairs >= least:
        return Finding("size", "ok", seen)
    remedy = f"Add {least - pairs} or more: with under {least}, `ladder compare` cannot speak for "
    remedy += "other scenarios like these."
    return Finding("size", "WARN", seen, remedy)


def routing(rows: pd.DataFrame) -> Iterator[Finding]:
    """Name the skill that took most of the positives that failed, if another skill took any."""
    used, own = rows["used"], rows["side"].eq("positive") & rows["outcome"].isin(["pass", "fail"])
    taken = own & rows["outcome"].eq("fail") & used.ne("") & used.ne(rows["expected"])
    if taken.any():
        takers = used[taken].value_counts()
        skill = rows["expected"][taken].iloc[0] or "the skill"
        whose = f"{skill}'s {own.sum():,} positive trials"
        seen = f"{takers.index[0]} took {takers.iloc[0]:,} of {whose}."
        remedy = "Say in both skills' descriptions where the line between them lies."
        yield Finding("routing", "WARN", seen, remedy, tuple(rows["scenario_id"][taken].unique()))


def kind_of_run(rows: pd.DataFrame, whose: str) -> Iterator[Finding]:
    """Say so when trials are of the reserve, do not count, or are of chosen scenarios."""
    if rows["reserve"].any():
        yield Finding("runs", "ok", f"{whose} are of the reserve.")
    if reasons := ", ".join(sorted(set(rows["uncounted"].unique()) - {""})):
        seen = f"{whose} include a run that does not count ({reasons})."
        yield Finding("runs", "WARN", seen, "Confirm the result on a run that counts.")
    if parts := ", ".join(sorted(set(rows["part"].unique()) - {"", FIRST_RUNS})):
        seen = f"{whose} include a run of chosen scenarios ({parts}), so their rate may be biased."
        yield Finding("runs", "WARN", seen, "Read the suite's own runs, and name none by its id.")
