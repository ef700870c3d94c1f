"""Which judge or criterion a user means, in a suite of several behaviours."""

from collections.abc import Collection

from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.text import listed, nearest
from ladder.suite.calibrations import Subject, find_subject, subjects


def graded_behaviours(suite: Suite, subject: Subject) -> list[str]:
    """The keys of the behaviours with a scenario that it grades."""
    graded = (pair for pair in suite.pairs if any(map(subject.grades, pair.scenarios)))
    return list(dict.fromkeys(pair.behaviour for pair in graded))


def chosen_subject(suite: Suite, name: str | None, keys: Collection[str]) -> Subject:
    """Among those that grade the behaviours with these keys. The only judge needs no name."""
    known = subjects(suite)
    own = [s for s in known.values() if not keys or {*keys} & {*graded_behaviours(suite, s)}]
    if name is None:
        own = [each for each in own if each.judge]
        if len(own) != 1:
            raise LadderError(f"name the judge to calibrate; {nearest('', (s.name for s in own))}")
        return own[0]
    # Behaviours with the same trigger share one judge, which bears the first one's name.
    triggers = [suite.behaviours[key].trigger for key in keys]
    meant = [each for each in own if each.is_trigger and each.criterion.check in triggers]
    meant = [each for each in meant if f".{each.name}".endswith(f".{name}")]
    subject = meant[0] if len(meant) == 1 else find_subject(suite, name)
    if subject not in own:
        names = listed([suite.name_of(key) for key in keys], 5)
        raise LadderError(f"{name} grades no scenario of {names}; leave --behaviour out")
    return subject
