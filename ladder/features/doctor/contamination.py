"""Whether scenarios were seen before they were tested. Findings give names, and never words."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from attrs import evolve

from ladder.core.agent import Wording
from ladder.core.results import pair_of
from ladder.core.suite import Suite, behaviour_of, requests
from ladder.features.findings import Finding
from ladder.stats.similarity import COPIED, Overlap, Seen, overlaps

_Find: TypeAlias = Callable[[Mapping[str, str]], list[Overlap]]
_IN_TRAINING = "the training data", "Drop those scenarios, or train again without them."


def _wording(wording: Wording) -> dict[str, str]:
    # Files that are hashed but never delivered count too: an agent's source holds its prompt.
    texts = {path: file for path, file in wording.files.items() if not file.binary}
    return {path: file.text for path, file in texts.items()}


def in_suite(
    suite: Suite, keys: Collection[str], training: Mapping[str, str] | None
) -> Iterator[Finding]:
    """For each of these behaviours. All share the wording, so any one's run-set can leak."""
    run_set, reserve = (requests(suite.pairs_in(folder)) for folder in ("scenarios", "reserve"))
    every = run_set | reserve
    wording = _wording(suite.wording)
    for tier in suite.tiers.values():
        wording |= _wording(Wording(tier.source))

    def by_behaviour(
        texts: Mapping[str, str], find: _Find, source: str, remedy: str, what: str = "scenarios"
    ) -> Iterator[Finding]:
        found, totals = _once_each(texts, find), Counter(map(_behaviour, texts))
        for key in keys:
            if totals[key] or (texts is every and not suite.many):
                own = [each for each in found if _behaviour(each.name) == key]
                finding = _finding(own, totals[key], source, remedy, what)
                yield evolve(finding, behaviour=suite.name_of(key))

    def in_run_set(texts: Mapping[str, str]) -> list[Overlap]:
        return _with_repeats(overlaps(texts, run_set), texts, run_set)

    remedy = "Put the rule in the wording in its own words, or replace those scenarios."
    yield from by_behaviour(every, partial(overlaps, sources=wording), "the wording", remedy)
    if reserve:
        remedy = "They have in effect been tuned on: `ladder promote` them, and write new ones."
        yield from by_behaviour(reserve, in_run_set, "the run-set", remedy, "reserve scenarios")
    if training is not None:
        yield from by_behaviour(every, partial(overlaps, sources=training), *_IN_TRAINING)


def _behaviour(scenario: str) -> str:
    return behaviour_of(pair_of(scenario))


def _once_each(texts: Mapping[str, str], find: _Find) -> list[Overlap]:
    """A prompt that several behaviours share is one text, or it would pass for a template."""
    repeats: Counter[tuple[str, str]] = Counter()
    sharers: dict[tuple[str, int], list[str]] = {}
    for id, text in texts.items():
        repeats[_behaviour(id), text] += 1
        sharers.setdefault((text, repeats[_behaviour(id), text]), []).append(id)
    by_first = {ids[0]: ids for ids in sharers.values()}
    found = find({id: texts[id] for id in by_first})
    return [evolve(each, name=id) for each in found for id in by_first[each.name]]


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
    return _finding(overlaps(prompts, training), len(prompts), *_IN_TRAINING)


def _finding(
    found: Sequence[Overlap], total: int, source: str, remedy: str, what: str = "scenarios"
) -> Finding:
    if not found:
        seen = f"None of {total:,} {what} shares eight words in a row with {source}."
        return Finding("contamination", "ok", seen)
    found = sorted(found, key=lambda each: -each.share)
    copied = sum(each.share > COPIED for each in found)
    seen = (
        f"{len(found):,} of {total:,} {what} overlap with {source}, {copied:,} of them in most of "
        f"their words. {found[0].name} is closest, to {found[0].source}."
    )
    names = tuple(each.name for each in found)
    return Finding("contamination", "BAD" if copied else "WARN", seen, remedy, names)
