"""The first pairs of a skill, from the eval files around it."""

from collections.abc import Collection
from pathlib import Path

from attrs import evolve

from ladder.core.errors import Refused
from ladder.core.rules import same_skill
from ladder.core.suite import SIDES, Suite
from ladder.features.importing import starter
from ladder.features.importing.assigning import assign
from ladder.features.importing.cases import FoundCases, Hints, SkippedCase
from ladder.features.importing.dealing import ONE_SIDED
from ladder.features.importing.eval_files import read_cases
from ladder.features.importing.import_cases import Imported, hints_for, plan_import
from ladder.features.init.delivery import Shelf
from ladder.features.init.layouts import cases_around, cases_at, with_workspace
from ladder.suite.edits import Edit
from ladder.suite.lock import Lock


def of_one_skill(suite: Suite, home: Path, notes: list[str]) -> tuple[Imported, Edit]:
    name = suite.name
    reading = _eval_cases(home, name, evolve(hints_for(suite, Hints()), skills=(name,)))
    imported, edit = _planned(suite, Lock(), reading)
    lacking = [side for side in SIDES if all(each.side != side for each in imported.added)]
    # A stand-in beside a one-sided trigger set would let that set pass as if it were whole.
    if lacking and not (imported.added and any(case.labelled for case in reading.cases)):
        edit = {**edit, starter.PATH: starter.starter(name, lacking)}
        notes.append(
            f"no eval file gave a {' or a '.join(lacking)}, so {starter.PATH} stands in. It says "
            "little about the skill's description: import a trigger set, or write near misses"
        )
        imported = evolve(imported, missing=None, one_sided={})
    return imported, edit


def of_many_skills(
    suite: Suite, lock: Lock, top: Path, shelf: Shelf, keys: Collection[str]
) -> tuple[Imported, Edit]:
    """Only the behaviours with these keys get pairs."""
    hints = hints_for(suite, Hints())
    reading = assign(suite, cases_around(top, list(shelf.skills), hints), hints.behaviour)
    cases = [case for case in reading.cases if case.behaviour in keys]
    return _planned(suite, lock, evolve(reading, cases=cases))


def _planned(suite: Suite, lock: Lock, reading: FoundCases) -> tuple[Imported, Edit]:
    level = min(suite.levels)
    try:
        return plan_import(suite, lock, reading, level)
    except Refused:
        reading.skipped.extend(SkippedCase(c.place, ONE_SIDED) for c in reading.cases if c.held_out)
        cases = [case for case in reading.cases if not case.held_out]
        return plan_import(suite, lock, evolve(reading, cases=cases), level)


def _eval_cases(home: Path, name: str, hints: Hints) -> FoundCases:
    """The skill's own cases, and those in its plugin's evals/ that name the skill."""
    reading = FoundCases()
    sources = [(True, cases_at(each, hints)) for each in with_workspace(home)]
    if home.parent.name == "skills" and (shared := home.parent.parent / "evals").is_dir():
        sources.append((False, read_cases(shared, hints)))
    for own, found in sources:
        reading.extend(evolve(found, cases=[]))
        for case in found.cases:
            if any(same_skill(each, name) for each in case.skills) or (own and not case.skills):
                # A positive that accepts another skill must not fail for using it.
                either = case.side == "positive" and len(case.skills) > 1
                reading.cases.append(case if either else evolve(case, skills=(name,)))
            else:
                about = (
                    f"it is about {', '.join(case.skills)}" if case.skills else "it names no skill"
                )
                reading.skipped.append(
                    SkippedCase(case.place, f"{about}; `ladder import` takes it")
                )
    return reading
