"""Prompts that two skills share: one skill's positive is its sibling's negative.

The two scenarios have exactly the same task, so one trial serves both.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from attrs import evolve

from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_of
from ladder.core.agent import invokes
from ladder.core.rules import same_skill
from ladder.core.suite import Folder, Pair, Scenario, Suite
from ladder.core.text import counted
from ladder.features.importing.candidates import Candidate
from ladder.features.importing.cases import EvalCase
from ladder.features.importing.nearness import Nearness
from ladder.features.importing.splitting import Chains
from ladder.stats.similarity import tokens

Task: TypeAlias = tuple[object, ...]
_RESERVE_CHAINS = (2, 4, 8, math.inf)
"""`promote` moves pairs that share a task together, so the shortest chains are tried first."""
_FILLER = frozenset({"a", "an", "the", "please", "can", "could", "would", "you", "thanks", "hi"})


def _request(case: EvalCase) -> tuple[str, ...]:
    """What a prompt asks. One other word may make it another skill's, so only filler is dropped."""
    return tuple(word for word in tokens(case.prompt) if word not in _FILLER)


def _asks_for(prompt: str, skill: str) -> bool:
    name = skill.rpartition(":")[2]
    return invokes(prompt, name) or bool(
        re.search(rf"(?i)(?<![\w-]){re.escape(name)}\W+skill\b", prompt)
    )


def _words(case: EvalCase) -> tuple[str, ...]:
    return tuple(case.prompt.casefold().split())


def _task(case: EvalCase) -> Task:
    return _words(case), case.fixture, *sorted(case.files.items())


def _as_case(scenario: Scenario) -> EvalCase:
    return EvalCase(
        scenario.id,
        scenario.prompt,
        scenario.side,
        skills_of(scenario.trigger),
        fixture=scenario.fixture,
        files={path: file.data for path, file in scenario.files.items()},
        behaviour=scenario.level_id.behaviour,
    )


def _copyable(suite: Suite, scenario: Scenario) -> bool:
    """Whether it is one skill's positive, and an imported case could have its very task."""
    more = scenario.turns or scenario.user or scenario.setup or scenario.tools != suite.tools
    return scenario.side == "positive" and isinstance(scenario.trigger, SkillCheck) and not more


def _forbids(case: EvalCase, skill: str) -> bool:
    return any(same_skill(each, skill) for each in case.skills)


def sharing_tasks(suite: Suite, cases: Sequence[EvalCase], notes: list[str]) -> list[EvalCase]:
    """Say whose prompt each negative is. What one behaviour is tuned on, none holds out."""
    present = [each for pair in suite.pairs for each in pair.scenarios]
    owners: dict[Task, list[EvalCase]] = defaultdict(list)
    for case in (*(_as_case(each) for each in present if _copyable(suite, each)), *cases):
        if case.side == "positive" and case.skills:
            owners[_task(case)].append(case)
    tuners: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for case in (*map(_as_case, suite.scenarios()), *cases):
        if not case.held_out:
            tuners[tokens(case.prompt)].add(case.behaviour)
    found, released = [], 0
    for case in cases:
        if case.side == "negative" and case.skills:
            owner = next((e for e in owners[_task(case)] if not _forbids(case, e.skills[0])), None)
            stated = "" if _forbids(case, case.belongs_to) else case.belongs_to
            case = evolve(case, belongs_to=stated)
            if owner:
                case = evolve(case, prompt=owner.prompt, belongs_to=stated or owner.skills[0])
        elif case.belongs_to:
            # A rule may be broken after a skill is used, so that use must not pass its negative.
            case = evolve(case, belongs_to="")
        if case.held_out and tuners[tokens(case.prompt)] - {case.behaviour}:
            case, released = evolve(case, held_out=False), released + 1
        found.append(case)
    if released:
        notes.append(
            f"{counted(released, 'held-out case')} joined the run-set, since another behaviour is "
            "tuned on the same prompt"
        )
    return found


def paired(suite: Suite, dealt: Sequence[Candidate]) -> list[Candidate]:
    """Each lone positive of a skill gets a sibling's nearest positive as its negative."""
    found = {each.pair.name: each for each in dealt}
    for folder in ("scenarios", "reserve"):
        own = [each for each in dealt if each.pair.folder == folder]
        if not any(map(_is_lone, own)):
            continue
        # A negative that the skill's own file gives for that prompt is used in place of a copy.
        spare = {
            (each.pair.behaviour, _task(each.cases[0])): each
            for each in own
            if each.cases[0].belongs_to
        }
        for each, lent in _nearest(suite, own, folder, set(spare)):
            positive = each.cases[0]
            if written := spare.get((positive.behaviour, _task(lent))):
                negative = found.pop(written.pair.name).cases[0]
            else:
                negative = evolve(positive, place=lent.place, side="negative", prompt=lent.prompt)
                negative = evolve(negative, files=lent.files, data={}, require=(), cue="")
                negative = evolve(negative, belongs_to=lent.skills[0], borrowed=True)
            found[each.pair.name] = each.with_negative(suite, negative)
    return list(found.values())


def _is_lone(each: Candidate) -> bool:
    [case, *others] = each.cases
    return case.side == "positive" and len(case.skills) == 1 and not others


def _nearest(
    suite: Suite, new: Sequence[Candidate], folder: Folder, spare: set[tuple[str, Task]]
) -> Iterator[tuple[Candidate, EvalCase]]:
    """Each lone positive that can be paired, with the positive that it borrows."""
    lenders = list(_lenders(suite, new, folder))
    nearness = Nearness([case.prompt for case, _ in lenders])
    tasks = [_task(case) for case, _ in lenders]
    words = [_words(case) for case, _ in lenders]
    present = [_as_case(each) for pair in suite.pairs for each in pair.scenarios]
    present += [case for each in new for case in each.cases]
    # A behaviour has a prompt once. It does not borrow one that is its own positive too.
    uses = Counter((case.behaviour, _words(case)) for case in present)
    asked = {(case.behaviour, _request(case)) for case in present if case.side == "positive"}
    requests = [_request(case) for case, _ in lenders]
    chains = Chains(each.pair for each in new)
    waiting = list(filter(_is_lone, new))

    def fits(each: Candidate, index: int, longest: float) -> bool:
        (lent, pair), case = lenders[index], each.cases[0]
        if longest < math.inf:
            ours, theirs = chains.of(each.pair), chains.of(pair)
            if ours is not theirs and len(ours) + len(theirs) > longest:
                return False
        return (
            uses[case.behaviour, words[index]] == ((case.behaviour, tasks[index]) in spare)
            and (case.behaviour, requests[index]) not in asked
            and lent.fixture == case.fixture
            and not _forbids(case, lent.skills[0])
            and not _asks_for(lent.prompt, case.skills[0])
        )

    for longest in _RESERVE_CHAINS if folder == "reserve" else (math.inf,):
        left = []
        for each in waiting:
            ranked = nearness.ranked(each.cases[0].prompt)
            index = next((index for index in ranked if fits(each, index, longest)), None)
            if index is None:
                left.append(each)
                continue
            uses[each.pair.behaviour, words[index]] += 1
            if folder == "reserve":
                chains.join(each.pair, lenders[index][1])
            yield each, lenders[index][0]
        waiting = left


def _lenders(
    suite: Suite, new: Sequence[Candidate], folder: Folder
) -> Iterator[tuple[EvalCase, Pair]]:
    """Positives on the same level and side of the split, of skills that an agent may choose."""
    level = new[0].pair.level
    offered = {skill.name for skill in suite.wording.skills if not skill.manual}
    found = [(each.cases[0], each.pair) for each in new]
    # An older reserve pair may be spent already, and would spend the one that borrowed from it.
    for pair in suite.pairs_in("scenarios") if folder == "scenarios" else ():
        found += [(_as_case(each), pair) for each in pair.scenarios if _copyable(suite, each)]
    for case, pair in found:
        single = case.side == "positive" and len(case.skills) == 1
        if single and pair.level == level and case.skills[0].rpartition(":")[2] in offered:
            yield case, pair
