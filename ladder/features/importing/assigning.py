"""Which behaviour each case joins."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from attrs import evolve

from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_of
from ladder.core.agent import invokes
from ladder.core.rules import same_skill
from ladder.core.suite import Behaviour, Suite
from ladder.core.text import counted, listed
from ladder.features.importing.cases import EvalCase, FoundCases, SkippedCase
from ladder.features.importing.nearness import Nearness

_MOST_COPIES = 1500
"""Of the negatives that are about several skills. 700 about 70 skills would be 49,000 files."""


def behaviour_for(suite: Suite, skill: str) -> Behaviour | None:
    """The one whose trigger is the use of that skill. Of several, the one with its name."""
    found = [
        each
        for each in suite.behaviours.values()
        if any(same_skill(name, skill) for name in skills_of(each.trigger))
        and (isinstance(each.trigger, SkillCheck) or same_skill(each.name, skill))
    ]
    return min(found, key=lambda each: not same_skill(each.name, skill), default=None)


def assign(suite: Suite, reading: FoundCases, behaviour: str | None) -> FoundCases:
    """A case joins the behaviour of the skill that it is about, or else the named one.

    A positive that accepts several skills is the first one's. A negative joins each one's.
    """
    if not suite.many:
        return reading
    default = None if behaviour is None else suite.behaviour(behaviour)
    cases = reading.cases
    if default and isinstance(default.trigger, SkillCheck):
        cases = [evolve(case, skills=case.skills or (default.trigger.name,)) for case in cases]
    named = {skill for case in cases for skill in case.skills}
    homes = {skill: behaviour_for(suite, skill) for skill in named}
    for own in skills_of(default.trigger) if default else ():
        homes |= {skill: default for skill in named if same_skill(skill, own)}
    found = FoundCases([], list(reading.skipped), _merged(reading.notes))
    for case in _narrowed(cases, found.notes):
        about = case.skills[:1] if case.side == "positive" else case.skills
        if case.side == "positive" and (unseen := _never_offered(suite, case)):
            # Its trigger could not pass, and the dry run would refuse every behaviour's run.
            reason = f"{unseen} has `disable-model-invocation`, and the prompt does not invoke it"
            found.skipped.append(SkippedCase(case.place, reason))
        elif joined := [(skill, home) for skill in about if (home := homes[skill])]:
            found.cases.extend(_joining(case, skill, home) for skill, home in joined)
        elif about:
            reason = f"it is about {', '.join(about)}, which no behaviour has as its trigger"
            found.skipped.append(SkippedCase(case.place, reason))
        elif default:
            found.cases.append(evolve(case, behaviour=default.key))
        else:
            reason = "it names no skill; `ladder import --behaviour NAME` takes it"
            found.skipped.append(SkippedCase(case.place, reason))
    return found


def _merged(notes: Sequence[str]) -> list[str]:
    """A note is `FILE: what`. Seventy skills' files may all give the same one."""
    files: dict[str, dict[str, None]] = defaultdict(dict)
    for file, _, what in (note.partition(": ") for note in notes):
        files[what][file] = None
    return [f"{listed(list(own), 3)}: {what}" for what, own in files.items()]


def _never_offered(suite: Suite, case: EvalCase) -> str | None:
    manual = (each.name for each in suite.wording.skills if each.manual)
    wanted = (name for name in manual if any(same_skill(name, each) for each in case.skills))
    return next((name for name in wanted if not invokes(case.prompt, name)), None)


def _joining(case: EvalCase, skill: str, home: Behaviour) -> EvalCase:
    name = home.trigger.name if isinstance(home.trigger, SkillCheck) else skill
    others = case.skills[1:] if case.side == "positive" else ()
    return evolve(case, behaviour=home.key, skills=(name, *others))


def _narrowed(cases: Sequence[EvalCase], notes: list[str]) -> list[EvalCase]:
    """Where copies would be too many, a negative keeps the skills with the nearest positives."""
    wide = [case for case in cases if case.side == "negative" and len(case.skills) > 1]
    if sum(len(case.skills) for case in wide) <= _MOST_COPIES:
        return list(cases)
    most = max(2, _MOST_COPIES // len(wide))
    positives = [case for case in cases if case.side == "positive" and case.skills]
    nearness = Nearness([case.prompt for case in positives])

    def narrowed(case: EvalCase) -> EvalCase:
        if case.side == "positive" or len(case.skills) <= most:
            return case
        near = dict.fromkeys(positives[index].skills[0] for index in nearness.ranked(case.prompt))
        own = (skill for skill in near | dict.fromkeys(case.skills) if skill in case.skills)
        return evolve(case, skills=tuple(islice(own, most)))

    notes.append(
        f"{counted(len(wide), 'negative')} are about many skills, and each tests only the {most} "
        "whose positives are nearest; `--behaviour NAME` with a file of them tests another"
    )
    return list(map(narrowed, cases))
