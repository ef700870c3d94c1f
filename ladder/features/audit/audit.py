"""`ladder audit`: the suite's trigger and criteria, applied to a sample of production logs.

A log has no side, so the trigger is only counted. A miss is a criterion that applies and fails.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from attrs import Factory, evolve, frozen

from ladder.checks import masked
from ladder.checks.actions import SkillCheck
from ladder.checks.grading import apply, log_evidence
from ladder.core import rules
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.errors import LadderError, check_above_zero
from ladder.core.results import EXIT_CODES, Status
from ladder.core.secrets import is_masked
from ladder.core.suite import Behaviour, Criterion, CriterionAction, LevelId, Suite
from ladder.core.transcript import Transcript, Usage
from ladder.core.verdict import OUTCOMES, Outcome, Verdict
from ladder.engine.blocking import together, wait_for
from ladder.engine.executor import StoredAsks, in_process, load_code
from ladder.features.arguments import Names, Paths, as_behaviours, as_names, as_paths
from ladder.features.audit.choosing import Applied, choose
from ladder.features.audit.latest import LatestAudit, keep_latest, trigger_name
from ladder.features.audit.masking import mask
from ladder.features.audit.misses import draft_of, write_drafts
from ladder.features.audit.sampling import Excluded, LogSample
from ladder.features.drafting.pair_files import Draft, check_fixture
from ladder.store.opened import Where, open_suite

_AT_ONCE = 32
_NO_LOGS = "; a folder is searched for .json and .jsonl files"


@frozen
class CriterionCounts:
    """How one criterion, or the trigger, came out over the sample."""

    name: str
    version: int | None = None
    action: CriterionAction | None = None
    outcomes: Counter[Outcome] = Factory(lambda: Counter(dict.fromkeys(OUTCOMES, 0)))
    causes: Counter[str] = Factory(Counter)
    """Of the unknowns."""

    def count(self, verdict: Verdict) -> None:
        self.outcomes[verdict.outcome] += 1
        if verdict.cause:
            self.causes[verdict.cause] += 1

    @property
    def status(self) -> Status:
        """A criterion that never applied has shown nothing."""
        if self.outcomes["fail"]:
            return "fail"
        return "pass" if self.outcomes["pass"] and not self.outcomes["unknown"] else "inconclusive"


@frozen
class Miss:
    log: str
    criterion: str
    reason: str
    """Masked."""
    steps: tuple[int, ...]
    draft: str | None = None
    """The pair file that holds the log's prompt."""
    behaviour: str | None = None
    """None where that cannot be told, and there is then no draft."""


@frozen
class BehaviourAudit:
    name: str
    status: Status | None
    trigger: CriterionCounts | None
    criteria: tuple[CriterionCounts, ...]
    """Those that are its own."""


@frozen
class SkillUse:
    name: str
    sessions: int
    """The logs in which it was used."""
    unknown: int
    """Those that do not show whether it was."""
    ungraded: int
    """The logs that may show a use, but were excluded or not in the sample."""


@frozen
class Audit:
    status: Status | None
    """Of the blocking criteria. None if there are none, so that the audit only counts."""
    found: int
    excluded: tuple[Excluded, ...]
    graded: int
    seed: int | None
    """None if every log that was not excluded was graded."""
    trigger: CriterionCounts | None
    """None in a suite of many."""
    criteria: tuple[CriterionCounts, ...]
    """In a suite of many, only those that are no one behaviour's."""
    not_applied: Mapping[str, str]
    """By criterion, the reason."""
    misses: tuple[Miss, ...]
    new_drafts: int
    usage: Usage
    """What the judges cost."""
    behaviours: tuple[BehaviourAudit, ...]
    skills: tuple[SkillUse, ...]
    """From the most used."""
    never_used: tuple[str, ...]
    """The skills that no log shows in use, graded or not."""
    many: bool

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status or "pass"]


def audit(
    suite: Where,
    paths: Paths,
    *,
    behaviour: Names = None,
    sample: int | None = None,
    seed: int = 0,
    criterion: Names = None,
    judge: Names = None,
    workspace: Path | str = "",
    drafts: bool = True,
    level: int | None = None,
    fixture: str | None = None,
) -> Audit:
    """Grade production logs, and write each miss to inbox/ as a draft of `level` and `fixture`.

    `judge` names the tiers that may be sent the logs. `workspace` is the folder in which the agent
    worked, for logs that do not say.
    """
    check_above_zero(sample=sample)
    with open_suite(suite) as opened:
        suite, asks = opened.suite, StoredAsks(opened.store)
        chosen = as_behaviours(suite, behaviour)
        number = None if level is None else suite.level_number(level)
        check_fixture(suite, fixture)
        applied, not_applied = choose(suite, chosen, as_names(criterion), as_names(judge))
        checks = [check for each in applied for check in each.criterion.checks()]
        checks += [check for each in chosen if each.trigger for check in each.trigger.walk()]
        if not checks:
            reasons = "".join(f"\n  {name}: {why}" for name, why in not_applied.items())
            raise LadderError(f"the suite has no trigger, and no criterion to apply{reasons}")
        load_code(suite, checks)
        grader = _LogGrader(suite, chosen, applied, drafts, fixture)
        logs = LogSample(sample, seed, skills=list(grader.skill_places))
        judges = [tier for check in checks for tier in check.tiers() if tier in as_names(judge)]
        if judges:
            opened.store.connected()  # Fail now, and not after paying for a reply.
        wait_for(grader.grade_all(logs.draw(as_paths(paths), checks, str(workspace)), judges, asks))
    if not logs.drawn:
        reasons = "".join(f"\n  {each.log}: {each.reason}" for each in logs.excluded[:5])
        raise LadderError("no log could be graded" + (f":{reasons}" if reasons else _NO_LOGS))
    folder = str(workspace) and str(Path(workspace).expanduser().absolute())
    named = tuple(map(str, as_paths(paths)))
    keep_latest(suite.root, LatestAudit(str(Path.cwd()), named, folder, grader.outcomes))
    levels = {
        e.key: LevelId(e.key, _first_level(suite, e) if number is None else number) for e in chosen
    }
    files, new = write_drafts(suite, grader.drafts, levels) if grader.drafts else ({}, 0)
    shared, results = grader.criteria(None), []
    for each in chosen:
        own = grader.criteria(each.key)
        results.append(BehaviourAudit(each.name, _status(own), grader.trigger(each.key), own))
    skills = sorted(grader.skills(logs.ungraded_uses), key=lambda each: -each.sessions)
    return Audit(
        status=_status([*shared, *(tally for each in results for tally in each.criteria)]),
        found=logs.found,
        excluded=tuple(logs.excluded),
        graded=logs.drawn,
        seed=seed if logs.drawn + len(logs.excluded) < logs.found else None,
        trigger=None if suite.many else results[0].trigger,
        criteria=shared if suite.many else results[0].criteria,
        not_applied=not_applied,
        misses=tuple(evolve(miss, draft=files.get((miss.log, key))) for miss, key in grader.misses),
        new_drafts=new,
        usage=asks.usage,
        behaviours=tuple(results),
        skills=tuple(skills),
        never_used=tuple(each.name for each in skills if not (each.sessions or each.ungraded)),
        many=suite.many,
    )


def _status(counts: Sequence[CriterionCounts]) -> Status | None:
    blocking = [each.status for each in counts if each.action == "block"]
    return rules.worst(blocking) if blocking else None


def _first_level(suite: Suite, behaviour: Behaviour) -> int:
    return min((each.number for each in suite.ladder([behaviour.name])), default=min(suite.levels))


class _LogGrader:
    """Keeps counts, misses and drafts, and lets each transcript go once it is graded."""

    def __init__(
        self,
        suite: Suite,
        behaviours: Sequence[Behaviour],
        applied: Sequence[Applied],
        write: bool,
        fixture: str | None,
    ) -> None:
        self.suite, self.applied, self.write, self.fixture = suite, applied, write, fixture
        self._checks: list[Check] = []
        self._counts: list[CriterionCounts] = []
        self._triggers = {
            each.key: self._place(each.trigger) for each in behaviours if each.trigger
        }
        whole = suite.many and len(behaviours) == len(suite.behaviours)
        tested = [c for each in behaviours if each.trigger for c in each.trigger.walk()]
        skills = [e.name for e in suite.wording.skills if whole or _is_tested(e.name, tested)]
        checks = (SkillCheck(name) for name in skills)  # type: ignore[arg-type]
        self.skill_places = {each.name: self._place(each) for each in checks}
        criteria = (each.criterion for each in applied)
        self._tallies = [CriterionCounts(each.name, each.version, each.action) for each in criteria]
        self.misses: list[tuple[Miss, str | None]] = []
        """Each with the key of its behaviour."""
        self.drafts: dict[tuple[str, str], Draft] = {}
        """By the log and the behaviour's key."""
        self.outcomes: dict[str, dict[str, Outcome]] = {}

    def _place(self, check: Check) -> int:
        """A skill that is also a trigger is looked for once."""
        if check not in self._checks:
            self._checks.append(check)
            self._counts.append(CriterionCounts("trigger"))
        return self._checks.index(check)

    def trigger(self, key: str) -> CriterionCounts | None:
        return self._counts[self._triggers[key]] if key in self._triggers else None

    def criteria(self, owner: str | None) -> tuple[CriterionCounts, ...]:
        every = zip(self.applied, self._tallies, strict=True)
        return tuple(tally for each, tally in every if each.owner == owner)

    def skills(self, ungraded: Counter[str]) -> Iterator[SkillUse]:
        for name, place in self.skill_places.items():
            outcomes = self._counts[place].outcomes
            yield SkillUse(name, outcomes["pass"], outcomes["unknown"], ungraded[name])

    async def grade_all(
        self, logs: Iterator[tuple[str, Transcript]], judges: Sequence[str], asks: StoredAsks
    ) -> None:
        async with in_process(self.suite, judges, asks) as executor:
            given = log_evidence(self.suite, Transcript(), executor.asks)
            while batch := executor.secrets.scrub(list(islice(logs, _AT_ONCE))):
                graded = (self._verdicts(evolve(given, transcript=each)) for _, each in batch)
                for log, verdicts in zip(batch, await together(graded), strict=True):
                    self._record(*log, *verdicts)

    async def _verdicts(self, evidence: Evidence) -> tuple[list[Verdict], list[Verdict]]:
        checks, criteria = self._checks, [each.criterion for each in self.applied]
        if is_masked(evidence.transcript):
            checks = [masked.through(each) for each in checks]
            criteria = [masked.criterion_through(each) for each in criteria]
        counted = [await evaluate(each, evidence) for each in checks]
        return counted, [await apply(each, evidence) for each in criteria]

    def _record(
        self, log: str, transcript: Transcript, counted: list[Verdict], verdicts: list[Verdict]
    ) -> None:
        for tally, verdict in zip([*self._counts, *self._tallies], counted + verdicts, strict=True):
            tally.count(verdict)
        triggers = {key: counted[place] for key, place in self._triggers.items()}
        judged = {trigger_name(key): verdict for key, verdict in triggers.items()}
        judged |= {
            each.name: verdict for each, verdict in zip(self._tallies, verdicts, strict=True)
        }
        self.outcomes[log] = {name: verdict.outcome for name, verdict in judged.items()}
        missed: dict[str, list[tuple[Criterion, Verdict]]] = {}
        for each, verdict in zip(self.applied, verdicts, strict=True):
            if verdict.outcome != "fail":
                continue
            key = _whose(each, triggers)
            name = None if key is None else self.suite.name_of(key)
            miss = Miss(log, each.criterion.name, mask(verdict.reason), verdict.steps)
            self.misses.append((evolve(miss, behaviour=name), key))
            if key is not None and each.criterion.action != "inform" and self.write:
                missed.setdefault(key, []).append((each.criterion, verdict))
        for key, own in missed.items():
            if draft := draft_of(self.suite, key, transcript, own, triggers.get(key), self.fixture):
                self.drafts[log, key] = draft


def _is_tested(skill: str, checks: Sequence[Check]) -> bool:
    return any(isinstance(e, SkillCheck) and rules.same_skill(e.name, skill) for e in checks)


def _whose(applied: Applied, triggers: Mapping[str, Verdict]) -> str | None:
    """A miss of a shared criterion is a behaviour's only if that one alone happened in the log."""
    if applied.owner is not None:
        return applied.owner
    keys = applied.owners or triggers
    happened = [key for key in keys if key in triggers and triggers[key].outcome == "pass"]
    return happened[0] if len(happened) == 1 else None
