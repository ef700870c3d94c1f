"""`ladder audit`: the suite's trigger and criteria, applied to a sample of production logs.

A log has no side, so the trigger is only counted. A miss is a criterion that applies and fails.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from attrs import Factory, evolve, frozen

from ladder.checks import masked
from ladder.checks.grading import apply, log_evidence
from ladder.core import rules
from ladder.core.check import Evidence, evaluate
from ladder.core.errors import LadderError, check_above_zero
from ladder.core.results import EXIT_CODES, Status
from ladder.core.secrets import is_masked
from ladder.core.suite import Criterion, CriterionAction, LevelId, Suite
from ladder.core.text import nearest
from ladder.core.transcript import Transcript, Usage
from ladder.core.verdict import OUTCOMES, Outcome, Verdict
from ladder.engine.blocking import together, wait_for
from ladder.engine.executor import StoredAsks, in_process, load_code
from ladder.features.arguments import Names, Paths, as_names, as_paths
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
    criteria: tuple[CriterionCounts, ...]
    not_applied: Mapping[str, str]
    """By criterion, the reason."""
    misses: tuple[Miss, ...]
    new_drafts: int
    usage: Usage
    """What the judges cost."""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status or "pass"]


def audit(
    suite: Where,
    paths: Paths,
    *,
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
        number = suite.level_number(min(suite.levels) if level is None else level)
        behaviour = suite.behaviour()
        check_fixture(suite, fixture)
        criteria, not_applied = _criteria(suite, as_names(criterion), as_names(judge))
        checks = [check for each in criteria for check in each.checks()]
        checks += behaviour.trigger.walk() if behaviour.trigger else ()
        if not checks:
            reasons = "".join(f"\n  {name}: {why}" for name, why in not_applied.items())
            raise LadderError(f"the suite has no trigger, and no criterion to apply{reasons}")
        load_code(suite, checks)
        logs, grader = LogSample(sample, seed), _LogGrader(suite, criteria, drafts, fixture)
        judges = [tier for check in checks for tier in check.tiers() if tier in as_names(judge)]
        if judges:
            opened.store.connected()  # Fail now, and not after paying for a reply.
        wait_for(grader.grade_all(logs.draw(as_paths(paths), checks, str(workspace)), judges, asks))
    if not logs.drawn:
        reasons = "".join(f"\n  {each.log}: {each.reason}" for each in logs.excluded[:5])
        raise LadderError("no log could be graded" + (f":{reasons}" if reasons else _NO_LOGS))
    files, new = (
        write_drafts(suite, grader.drafts, LevelId(behaviour.key, number))
        if grader.drafts
        else ({}, 0)
    )
    blocking = [each.status for each in grader.tallies if each.action == "block"]
    return Audit(
        status=rules.worst(blocking) if blocking else None,
        found=logs.found,
        excluded=tuple(logs.excluded),
        graded=logs.drawn,
        seed=seed if logs.drawn + len(logs.excluded) < logs.found else None,
        trigger=grader.trigger if behaviour.trigger else None,
        criteria=tuple(grader.tallies),
        not_applied=not_applied,
        misses=tuple(evolve(miss, draft=files.get(miss.log)) for miss in grader.misses),
        new_drafts=new,
        usage=asks.usage,
    )


def _criteria(
    suite: Suite, only: Sequence[str], judges: Sequence[str]
) -> tuple[list[Criterion], dict[str, str]]:
    """Those to apply, and the reason for leaving out each of the others."""
    known = {**suite.criteria, **{each.name: each for each in suite.behaviour().require}}
    for name in only:
        if name not in known:
            raise LadderError(f"the suite has no criterion '{name}'; {nearest(name, known)}")
    for tier in judges:
        suite.tier(tier)
    of_some = {c.name for pair in suite.pairs for each in pair.scenarios for c in each.require}
    of_some -= {*(each.name for each in suite.behaviour().require), *only}
    chosen, left_out = [], {}
    for name in dict.fromkeys(only or known):
        criterion = known[name]
        tiers = {tier for check in criterion.checks() for tier in check.tiers()}
        if name in of_some and not criterion.applies_when:
            # Held to every log, a rule for some requests would call each of the others a miss.
            left_out[name] = "only some scenarios require it; say which logs do in `applies_when`"
        elif unnamed := sorted(tiers - set(judges)):
            left_out[name] = f"it would send logs to a judge; allow that with --judge {unnamed[0]}"
        else:
            chosen.append(criterion)
    return chosen, left_out


class _LogGrader:
    """Keeps counts, misses and drafts, and lets each transcript go once it is graded."""

    def __init__(
        self, suite: Suite, criteria: Sequence[Criterion], write: bool, fixture: str | None
    ) -> None:
        self.suite, self.criteria, self.write, self.fixture = suite, criteria, write, fixture
        self.trigger = CriterionCounts("trigger")
        self.tallies = [CriterionCounts(each.name, each.version, each.action) for each in criteria]
        self.misses: list[Miss] = []
        self.drafts: dict[str, Draft] = {}

    async def grade_all(
        self, logs: Iterator[tuple[str, Transcript]], judges: Sequence[str], asks: StoredAsks
    ) -> None:
        async with in_process(self.suite, judges, asks) as executor:
            given = log_evidence(self.suite, Transcript(), executor.asks)
            while batch := executor.secrets.scrub(list(islice(logs, _AT_ONCE))):
                graded = (self._verdicts(evolve(given, transcript=each)) for _, each in batch)
                for log, verdicts in zip(batch, await together(graded), strict=True):
                    self._record(*log, *verdicts)

    async def _verdicts(self, evidence: Evidence) -> tuple[Verdict | None, list[Verdict]]:
        check, criteria = self.suite.behaviour().trigger, self.criteria
        if is_masked(evidence.transcript):
            check = check and masked.through(check)
            criteria = [masked.criterion_through(each) for each in criteria]
        trigger = await evaluate(check, evidence) if check else None
        return trigger, [await apply(each, evidence) for each in criteria]

    def _record(
        self, log: str, transcript: Transcript, trigger: Verdict | None, verdicts: list[Verdict]
    ) -> None:
        if trigger:
            self.trigger.count(trigger)
        missed = []
        for criterion, tally, verdict in zip(self.criteria, self.tallies, verdicts, strict=True):
            tally.count(verdict)
            if verdict.outcome == "fail":
                self.misses.append(Miss(log, criterion.name, mask(verdict.reason), verdict.steps))
                missed += [] if criterion.action == "inform" else [(criterion, verdict)]
        if missed and self.write:
            draft = draft_of(self.suite, transcript, missed, trigger, self.fixture)
            self.drafts |= {log: draft} if draft else {}
