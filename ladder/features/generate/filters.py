"""Which drafts are worth a person's review."""

import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from ladder.checks.actions import ReadCheck, SkillCheck, ToolCheck, WriteCheck
from ladder.checks.grading import skills_of
from ladder.core import layout
from ladder.core.check import Check
from ladder.core.errors import Invalid, SuiteError
from ladder.core.files import File
from ladder.core.rules import same_skill
from ladder.core.suite import LevelId, Pair, Suite, requests
from ladder.engine.blocking import wait_for
from ladder.features.drafting.revisions import parts_for
from ladder.features.dry_run.rehearsal import rehearse
from ladder.features.generate.templates import siblings
from ladder.stats.pair_likeness import UNLIKE, give_aways, likeness
from ladder.stats.similarity import COPIED, Seen, overlaps, terms
from ladder.suite.load import reparse

_FORBIDDING = r"\b(do not|don['’]t|never|without|no need to|skip)\b[^.;\n]{0,40}"


class DraftFilter:
    """For a suite that was loaded with its inbox. Each draft meets those kept before it."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._pairs: list[Pair] = []
        self._claimed = Seen()
        self._owners: dict[str, str] = {}
        """By its id, the skill that each positive is for. `_claimed` has their requests."""
        for pair in suite.pairs:
            if pair.folder != "reserve":
                self.keep(pair, pair.name)
        paths = {pair.path for pair in suite.pairs}
        self._frame = {path: file for path, file in suite.files.items() if path not in paths}

    def check(self, text: str, level: LevelId, completes: Pair | None = None) -> Pair:
        """The pair that this text holds. Raises `Invalid` with the reason to drop it."""
        path = layout.pair_path("inbox", level, "draft")
        try:
            suite = reparse(self._suite, {**self._frame, path: File(text.encode("utf-8"))})
        except SuiteError as error:
            raise Invalid(f"it is no valid pair: {error.mistakes[0].message}") from None
        [pair] = suite.pairs
        if reason := next(self._faults(pair, completes), None):
            raise Invalid(reason)
        if found := wait_for(rehearse(suite, [pair], thorough=False)).contradictions:
            raise Invalid(f"it fails the dry run: {found[0]}")
        return pair

    def keep(self, pair: Pair, name: str) -> None:
        scenarios = tuple(evolve(each, pair=name) for each in pair.scenarios)
        self._pairs.append(evolve(pair, scenarios=scenarios))
        for each in scenarios:
            if each.side == "positive" and isinstance(each.trigger, SkillCheck):
                self._claimed.add(each.id, each.request)
                self._owners[each.id] = each.trigger.name

    def owner(self, prompt: str, skills: Iterable[str]) -> str:
        """The one of these skills that has a positive which this prompt nearly repeats."""
        if not (repeat := self._claimed.repeated("", prompt)):
            return ""
        return next((each for each in skills if same_skill(each, self._owners[repeat.source])), "")

    def _faults(self, pair: Pair, completes: Pair | None) -> Iterator[str]:
        prompts = {each.side: each.prompt for each in pair.scenarios}
        given = {each.side for each in completes.scenarios} if completes else set()
        # A drafted side is meant to be close to the side that it completes.
        own = [p for p in self._pairs if p.behaviour == pair.behaviour and p != completes]
        seen, trigger = Seen(requests(own)), pair.scenarios[0].trigger
        wording = parts_for(self._suite.wording, skills_of(trigger), descriptions=True)
        for side in (each for each in prompts if each not in given):
            if repeat := seen.repeated(side, prompts[side]):
                yield f"its {side} nearly repeats {repeat.source}"
            copies = overlaps({side: prompts[side]}, wording)
            if any(each.share > COPIED for each in copies):
                yield f"its {side} copies the wording"
        others = (each.name for each in siblings(self._suite, trigger))
        if "positive" not in given and (owner := self.owner(prompts["positive"], others)):
            yield f"its positive nearly repeats one of {owner}'s"
        if len(prompts) == 2:
            yield from self._give_aways(pair, prompts["positive"], prompts["negative"])

    def _give_aways(self, pair: Pair, positive: str, negative: str) -> Iterator[str]:
        if terms(positive) == terms(negative):
            yield "its two sides are the same"
        if likeness(positive, negative) < UNLIKE:
            yield "its negative is another request, not a near miss"
        for name in _names(pair.scenarios[0].trigger):
            if re.search(_FORBIDDING + re.escape(name), negative, re.IGNORECASE):
                yield f"its negative tells the agent to keep away from {name}"
        peers = [
            p for p in (*self._pairs, pair) if p.level_id == pair.level_id and len(p.scenarios) == 2
        ]
        positives, negatives = ([p.scenarios[at].prompt for p in peers] for at in (0, 1))
        own = set(terms(negative)) - set(terms(positive))
        for each in give_aways(positives, negatives):
            if each.side == "negative" and each.word in own:
                yield f"'{each.word}' would give away {each.count} of the level's negatives"


def _names(trigger: Check | None) -> Iterator[str]:
    """What a prompt would call the things that the trigger looks for."""
    for check in trigger.walk() if trigger else ():
        if isinstance(check, SkillCheck | ToolCheck):
            yield check.name
        elif isinstance(check, ReadCheck | WriteCheck):
            yield from filter(None, [re.split(r"[*?\[{]", check.glob)[0].rstrip("/")])
