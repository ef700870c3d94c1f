"""`ladder ablate`: choose the texts and the scenarios, search, and write the trimmed wording."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_tested
from ladder.core.errors import LadderError
from ladder.core.results import Spend
from ladder.core.rules import same_skill
from ladder.core.suite import Scenario, Suite
from ladder.core.text import listed, nearest
from ladder.engine.events import Listener
from ladder.engine.plan import Request, stopping
from ladder.features.ablate.search import Search
from ladder.features.ablate.sections import Piece, pieces
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.drafting import revisions
from ladder.features.run import series
from ladder.features.run.job import admit, prepare
from ladder.features.run.series import Series, Stopped
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.load import with_wording

RESUME = "ladder ablate --resume"
_CHARS_PER_TOKEN = 4


@frozen
class Section:
    title: str
    heading: str
    """The one that it stands under."""
    part: str
    """`instructions`, a file that they import, or a skill's folder and `/body`."""
    tokens: int
    """An estimate, at four characters each."""
    needed_by: tuple[str, ...]
    """Behaviours."""
    shown_by: tuple[str, ...]
    """For each of those, a scenario that does worse without it on fresh trials."""
    covered: bool
    """It can go by itself, since a section that is not needed covers for it. Both cannot."""


@frozen
class Ablation:
    tier: str
    sections: tuple[Section, ...]
    finished: bool
    """If not, a section that no behaviour is said to need may only not have been reached."""
    failing: tuple[str, ...]
    """The scenarios that fail with the whole wording, and so could not show what they need."""
    unexplained: tuple[str, ...]
    """The scenarios that do worse, or may, with only the needed sections."""
    wording: Path | None
    """The folder of the trimmed wording, if one passed its test."""
    diff_file: Path | None
    runs: tuple[int, ...]
    spend: Spend
    notices: tuple[str, ...]
    exit_code: int


def ablate(
    suite: Where = None,
    level: Levels = None,
    tier: str | None = None,
    *,
    behaviour: Names = None,
    skill: Names = None,
    fine: bool = False,
    resume: bool = False,
    max_trials: int | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    progress: Listener = lambda _: None,
) -> Ablation:
    """Find which sections of the instructions, or of a skill's body, each behaviour needs."""
    request = Request(
        levels=as_levels(level),
        tiers=as_names(tier),
        behaviours=as_names(behaviour),
        max_trials=max_trials,
        max_cost=max_cost,
        concurrency=concurrency,
        uncounted="ablation",
        resume_with=RESUME,
    )
    with open_suite(suite) as opened:
        asked, skills = "", as_names(skill)
        if resume and (skills or fine or request.levels or request.tiers or request.behaviours):
            raise LadderError("--resume keeps the ablation's own choices; give only a budget")
        if resume:
            run = series.latest(opened.store, lambda r: r.uncounted == "ablation", "ablation")
            asked, (request, flags) = run.asked, series.asked_again(run, request)
            skills, fine = flags["skills"], flags["fine"]
            if flags["wording"] and not opened.suite.variant:
                opened = opened.as_suite(with_wording(opened.suite, flags["wording"]))
        job, own = prepare(opened, request), {"wording": opened.suite.variant}
        plan = evolve(
            job.plan,
            scenarios={n: stopping(each) for n, each in job.plan.scenarios.items()},
            asked=asked
            or series.as_asked(request, job.plan.tiers, skills=skills, fine=fine, **own),
        )
        found = _pieces(opened.suite, plan.every_scenario, skills, fine, bool(request.behaviours))
        admit(job)
        runs = Series(evolve(job, plan=plan), progress)
        search, stopped = Search(runs, found), []
        try:
            search.run()
        except Stopped as why:
            stopped.append(str(why))
        return _result(opened, runs, search, found, stopped)


def _pieces(
    suite: Suite, scenarios: Sequence[Scenario], skills: Sequence[str], fine: bool, narrow: bool
) -> list[Piece]:
    """By default, of the instructions and of each skill whose scenarios check what it does."""
    known = [each.name for each in suite.wording.skills]
    for name in skills:
        if not any(same_skill(name, each) for each in known):
            raise LadderError(f"the wording has no skill '{name}'; {nearest(name, known)}")
    seeing = [
        each for each in scenarios if each.require or not isinstance(each.trigger, SkillCheck)
    ]
    tested = [name for each in seeing for name in skills_tested(each)]
    texts = revisions.bodies(suite.wording, skills or tested) if seeing else {}
    only_skills = skills or (narrow and texts and all(map(skills_tested, scenarios)))
    if not only_skills:
        texts = {"instructions": revisions.parts(suite.wording).get("instructions", ""), **texts}
    imports = {"instructions": suite.wording.imports}
    found = [p for part in texts for p in pieces(part, texts[part], fine, imports.get(part, ()))]
    if not (found or seeing):
        raise LadderError(
            "these scenarios check only that a skill is used, which is decided before its body is "
            "read; add a criterion for what the skill should do"
        )
    if not found:
        raise LadderError("there is no text to remove; write instructions, or name a --skill")
    return found


def _result(
    opened: OpenSuite, runs: Series, search: Search, found: Sequence[Piece], stopped: Sequence[str]
) -> Ablation:
    suite, plan = opened.suite, runs.job.plan
    sound = not (stopped or search.unexplained or plan.left_out)
    folder = diff_file = None
    needs = dict(search.needs)
    for piece, own in search.needs.items():
        if piece.importer:
            needs[piece.importer] = own | needs.get(piece.importer, {})
    if sound and 0 < len(needs) < len(found):
        trimmed = search.wording(list(search.needs))
        folder, diff_file = revisions.publish(suite.root, "trimmed", suite.wording, trimmed)
    sections = tuple(
        Section(
            each.title,
            each.heading,
            each.file or each.part,
            math.ceil(len(each.text) / _CHARS_PER_TOKEN),
            tuple(map(suite.name_of, needs.get(each, ()))),
            tuple(case.scenario for case in needs.get(each, {}).values()),
            each in search.covered,
        )
        for each in found
    )
    return Ablation(
        tier=plan.tiers[0],
        sections=sections,
        finished=not stopped,
        failing=tuple(case.scenario for case in runs.cases if case in search.failing),
        unexplained=tuple(case.scenario for case in search.unexplained),
        wording=folder,
        diff_file=diff_file,
        runs=tuple(run.id for run in runs.runs),
        spend=runs.spend,
        notices=(*stopped, *plan.notices, *_not_played(suite, runs)),
        exit_code=0 if sound and (search.needs or not search.failing) else 3,
    )


def _not_played(suite: Suite, runs: Series) -> Iterator[str]:
    others = (each for each in suite.ladder() if each not in runs.job.plan.scenarios)
    if names := [str(each) for each in others if suite.scenarios(each)]:
        yield f"These were not played, and may need other sections: {listed(names, 6)}."
