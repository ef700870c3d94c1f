"""Whether trials were graded at all, and whether the grader measures something cheaper."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from statsmodels.stats.weightstats import DescrStatsW

from ladder.features.findings import Finding, Severity, percent
from ladder.stats.intervals import ALPHA
from ladder.stats.rows import FEATURES, MARKERS, NONE, SKIPPED, UNFINISHED, by_criterion, criteria

MOST_UNKNOWN = 0.1
SUSPECT_CORRELATION = 0.3
STRONG_CORRELATION = 0.5
FEWEST_PAIRS = 4


def grading(rows: pd.DataFrame) -> Finding:
    ran = rows[rows["outcome"] != SKIPPED]
    causes = ran["cause"][ran["outcome"] == "unknown"].value_counts()
    unknown = causes.to_dict()
    shares = [causes.sum() / max(len(ran), 1)]
    parts = []
    if unknown:
        listed = ", ".join(f"{cause} {count:,}" for cause, count in list(unknown.items())[:5])
        share = percent(shares[0])
        parts.append(f"{causes.sum():,} of {len(ran):,} trials ({share}) are unknown: {listed}.")
    # A criterion that does not block can go ungraded in a trial that has its outcome.
    decided = ran[ran["outcome"] != "unknown"]
    for name in criteria(decided):
        marks = decided[MARKERS + name]
        if missing := int(marks.eq("unknown").sum()):
            graded = int(marks.ne("").sum())
            shares.append(missing / graded)
            parts.append(f"{name} is unknown in {missing:,} of {graded:,} decided trials.")
    if not ran["reward"].notna().any() and not unknown:
        seen = f"None of {len(ran):,} trials was applicable."
        return Finding("grading", "BAD", seen, "Add scenarios to which the criteria apply.")
    if not parts:
        return Finding("grading", "ok", f"All {len(ran):,} trials were graded.")
    remedy = "Fix the cause, then grade or run those trials again. Rates leave them out."
    if list(unknown) == [UNFINISHED]:
        remedy = "Finish the run."
    return Finding(
        "grading", "BAD" if max(shares) > MOST_UNKNOWN else "WARN", " ".join(parts), remedy
    )


def cheap_features(rows: pd.DataFrame, judged: Collection[str | None], behaviours: int) -> Finding:
    """`judged` names the criteria that a model may have graded. None is the trial's own reward."""
    if not judged:
        return Finding("cheap_features", "ok", "No judge grades these trials.")
    tests = [(name, feature) for name in judged for feature in FEATURES]
    found = []
    for name, feature in tests:
        graded = rows if name is None else by_criterion(rows, name)
        if fit := _correlation(graded.dropna(subset=["reward", feature]), feature):
            r, p, trials = fit
            seen = f"The rank correlation of {name or 'reward'} with {feature} is {r:+.2f}"
            significant = p < ALPHA / len(tests) / behaviours
            found.append((significant, abs(r), f"{seen} over {trials:,} trials"))
    if not found:
        seen = f"Testing for a length bias needs {FEWEST_PAIRS} scenarios with replies that differ"
        remedy = "Keep the replies with the rows, and include trials that fail."
        return Finding("cheap_features", "WARN", f"{seen}, and verdicts that do.", remedy)
    significant, strength, seen = max(
        found, key=lambda f: (f[0] and f[1] >= SUSPECT_CORRELATION, f[1])
    )
    if strength < SUSPECT_CORRELATION:
        return Finding("cheap_features", "ok", f"{seen}, and no other is stronger.")
    if not significant and strength < STRONG_CORRELATION:
        return Finding("cheap_features", "ok", f"{seen}, which is within chance.")
    if not significant:
        seen += ", which are too few to tell a bias from chance."
        return Finding("cheap_features", "WARN", seen, "Add scenarios, or run it again.")
    status: Severity = "BAD" if strength >= STRONG_CORRELATION else "WARN"
    remedy = "Read the trials at both extremes. If a judge rewards that feature, fix its rubric."
    return Finding("cheap_features", status, f"{seen}.", remedy)


def _correlation(rows: pd.DataFrame, feature: str) -> tuple[float, float, int] | None:
    """Spearman's r within sides, its p-value with the pair as the unit, and the trials."""
    ranks = rows[["reward", feature]].rank()
    # Positives are longer than negatives and pass at another rate, through no fault of a judge.
    ranks -= ranks.groupby(rows["side"]).transform("mean")
    pairs, names = pd.factorize(rows["pair"])
    if len(names) < FEWEST_PAIRS or not (ranks.std() > 1e-9).all():
        return None
    reward, cheap = (ranks / ranks.std()).to_numpy().T
    products = reward * cheap
    # A regression with clustered errors called chance a bias in one small eval in ten.
    with np.errstate(divide="ignore", invalid="ignore"):
        _, p, _ = DescrStatsW(np.bincount(pairs, products)).ttest_mean()
    return float(products.sum() / (len(rows) - 1)), float(p), len(rows)


def judge_model(rows: pd.DataFrame) -> Finding:
    judges = {name for each in rows["judge_model"].unique() for name in each.split(", ") if name}
    if judges == {NONE}:
        return Finding("judge_model", "ok", "No judge grades these trials.")
    models = {*rows["model"].unique(), *rows["policy_version"].unique()} - {""}
    if not judges or not models:
        seen = "The models of the judge and of the agent are not both recorded."
        return Finding("judge_model", "WARN", seen, "Add `judge_model` and `model` to the rows.")
    if shared := sorted(judges & models):
        seen = f"{shared[0]} judges its own work, which models tend to favour."
        return Finding("judge_model", "BAD", seen, "Give the judge another model.")
    return Finding("judge_model", "ok", f"The judge is another model: {', '.join(sorted(judges))}.")
