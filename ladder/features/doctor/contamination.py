"""Whether scenarios were seen before they were tested. Findings give names, and never words."""

from collections.abc import Mapping, Sequence

from ladder.core.agent import Wording
from ladder.core.suite import Suite, requests
from ladder.features.findings import Finding
from ladder.stats.similarity import COPIED, Overlap, Seen, overlaps


def _wording(wording: Wording) -> dict[str, str]:
    # Files that are hashed but never delivered count too: an agent's source holds its prompt.
    texts = {path: file for path, file in wording.files.items() if not file.binary}
    return {path: file.text for path, file in texts.items()}


def in_suite(suite: Suite, training: Mapping[str, str] | None) -> list[Finding]:
    run_set, reserve = (requests(suite.pairs_in(folder)) for folder in ("scenarios", "reserve"))
    every = run_set | reserve
    wording = _wording(suite.wording)
    for tier in suite.tiers.values():
        wording |= _wording(Wording(tier.source))
    remedy = "Put the rule in the wording in its own words, or replace those scenarios."
    findings = [_finding(overlaps(every, wording), len(every), "the wording", remedy)]
    if reserve:
        found = _with_repeats(overlaps(reserve, run_set), reserve, run_set)
        remedy = "They have in effect been tuned on: `ladder promote` them, and write new ones."
        findings.append(_finding(found, len(reserve), "the run-set", remedy, "reserve scenarios"))
    return findings + ([in_training(every, training)] if training is not None else [])


def _with_repeats(
    found: list[Overlap], texts: Mapping[str, str], sources: Mapping[str, str]
) -> list[Overlap]:
    """One changed word in a short request breaks every 8-gram, so near-duplicates count too."""
    seen = Seen(sources)
    repeats = filter(None, (seen.repeated(name, text) for name, text in texts.items()))
    return list({each.name: each for each in (*found, *repeats)}.values())


def in_training(prompts: Mapping[str, str], training: Mapping[str, str] | None) -> Finding:
    if training is None:
        seen = "There is no training data to check the prompts against."
        return Finding("contamination", "WARN", seen, "If the model was tuned, add --train FILE.")
    if not prompts:
        seen = "The rows have no prompts to check against the training data."
        return Finding("contamination", "WARN", seen, "Name them with --column prompt=NAME.")
    remedy = "Drop those scenarios, or train again without them."
    return _finding(overlaps(prompts, training), len(prompts), "the training data", remedy)


def _finding(
    found: Sequence[Overlap], total: int, source: str, remedy: str, what: str = "scenarios"
) -> Finding:
    if not found:
        seen = f"None of {total:,} {what} shares an 8-gram with {source}."
        return Finding("contamination", "ok", seen)
    found = sorted(found, key=lambda each: -each.share)
    copied = sum(each.share > COPIED for each in found)
    seen = (
        f"{len(found):,} of {total:,} {what} overlap with {source}, {copied:,} of them in most of "
        f"their words. {found[0].name} is closest, to {found[0].source}."
    )
    names = tuple(each.name for each in found)
    return Finding("contamination", "BAD" if copied else "WARN", seen, remedy, names)
