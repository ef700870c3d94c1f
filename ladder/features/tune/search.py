"""The search for wording: propose, race, test head to head, confirm. No reserve pair is run."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from attrs import evolve, frozen

from ladder.checks.grading import skills_tested
from ladder.core.agent import Wording
from ladder.core.errors import Invalid, LadderError
from ladder.core.results import Sides, Trial
from ladder.core.suite import SIDES, LevelId, Suite, requests
from ladder.core.text import brief
from ladder.core.transcript import FATAL, LOST, Unknown
from ladder.features.drafting import revisions
from ladder.features.drafting.model import ReserveScreen, cut
from ladder.features.tune import proposals
from ladder.features.tune.budget import BudgetedRuns, Halt
from ladder.features.tune.confirm import confirm, score_start
from ladder.features.tune.duels import Duel, Duels
from ladder.features.tune.journal import Reply
from ladder.features.tune.others import OtherBehaviours
from ladder.features.tune.scores import Score

_MOST_FAILURES = 12
_MOST_STEPS = 12
_MOST_EARLIER = 6
_TEXT_CHARS = 2000


@frozen
class Round:
    number: int
    outcome: Literal["kept", "dropped", "unfinished"]
    reason: str
    wording: str = ""
    """The candidate's hash, if the reply gave one."""
    sides: Sides | None = None
    """Of a candidate that was kept. The race selected it, so this flatters it."""
    broke: str = ""
    """The other behaviour for whose sake it was dropped."""
    head_to_head: tuple[Duel, ...] = ()
    """Against the best wording before it; in another behaviour, against the starting one."""


class Search:
    """All that it has found is in its attributes, however `run` ends."""

    def __init__(self, runs: BudgetedRuns, level: LevelId, told: Callable[[Round], None]) -> None:
        self.start: Score | None = None
        self.best = Score(runs.opened.suite)
        self.rounds: list[Round] = []
        self._runs = runs
        self._suite = suite = runs.opened.suite
        self._level = level
        self._name = suite.name_of(level.behaviour)
        lower = [n for n in suite.ladder([self._name]) if n < level and suite.scenarios(n)]
        self.others = OtherBehaviours(runs, level)
        self._levels = [level, *lower]
        self._duels = Duels(runs, "races")
        self._told = told
        self._tried = {suite.wording.digest}
        self._earlier: list[str] = []
        self._screen = ReserveScreen(suite)

    def run(self) -> None:
        """Returns once the level is clear on the best wording. Raises `Halt` otherwise."""
        self.start = self.best = score_start(self._runs, self._levels)
        while self.best.shortfall(self._level):
            if not self._failed(self.best, self.best.unpassed(self._level)):
                self._check_best()
                raise Halt("no scenario failed, but some are inconclusive", undecided=True)
            if len(self.rounds) == self._runs.budget.rounds:
                self._check_best()
                raise Halt(f"--rounds {len(self.rounds)} was reached")
            self._runs.left()
            self.rounds.append(Round(len(self.rounds) + 1, "unfinished", "it was cut short"))
            self._play_round()
            self._told(self.rounds[-1])

    def _check_best(self) -> None:
        """A wording that is short of the bar is offered too, so it must break nothing either."""
        assert self.start
        kept = [at for at, each in enumerate(self.rounds) if each.outcome == "kept"]
        if kept and self._breaks_another(kept[-1]):
            self.best = self.start

    def _breaks_another(self, at: int) -> tuple[Score, Score] | None:
        """If the best wording does, drops its round and gives the scores after and before."""
        if not (found := self.others.check(self.best.suite)):
            return None
        shown = [each.scenario for each in found.duels if each.state == "confirmed"]
        leaning = [each.scenario for each in found.duels if each.state == "open"]
        id, verb = (shown[0], "breaks") if shown else (leaning[0], "may break")
        side = next(s.side for s in self._suite.scenarios(found.level) if s.id == id)
        self.rounds[at] = evolve(
            self.rounds[at],
            outcome="dropped",
            reason=f"it {verb} {found.level}'s {side}s: {_fallen(found.score, id)}",
            sides=None,
            broke=self._suite.name_of(found.level.behaviour),
            head_to_head=self.rounds[at].head_to_head + found.duels,
        )
        return found.score, found.before

    def _note(self, outcome: Literal["kept", "dropped"], reason: str, score: Score | None) -> None:
        sides = score.sides(self._level) if score else None
        self.rounds[-1] = evolve(self.rounds[-1], outcome=outcome, reason=reason, sides=sides)

    def _play_round(self) -> None:
        before = self.best
        try:
            candidate = self._propose()
        except Invalid as why:
            self._note("dropped", str(why), None)
            self._earlier.append(f"It was thrown away untried, since {why}.")
            return
        score, reason = self._race(candidate)
        reason = reason or self._duel(score)
        if not reason and not score.shortfall(self._level):
            self.best = score
            self._note("kept", "it won head to head", score)
            # Its race was the luckiest of several, so fresh runs have the last word.
            score = confirm(self._runs, score, before, self._levels)
            reason = self._worse(score, before)
            reason = reason and f"on fresh runs {reason}"
        self.best = before if reason else score
        short = score.shortfall(self._level)
        progress = f"it is still {short} short of the bar" if short else "it passed fresh runs too"
        self._note("dropped" if reason else "kept", reason or progress, None if reason else score)
        blamed = (score, before)
        if not reason and not short and (broken := self._breaks_another(-1)):
            self.best, blamed = before, broken
        self._remember(revisions.diff(before.suite.wording, candidate.wording), *blamed)

    def _propose(self) -> Suite:
        wording = self.best.suite.wording
        own = self._suite.scenarios(self._level) if self._suite.many else ()
        tested = {name for each in own for name in skills_tested(each)}
        parts = revisions.parts_for(wording, tested, descriptions=True)
        failures = self._failed(self.best, self.best.unpassed(self._level))
        shown = [self._describe(each) for each in _from_both_sides(failures)]
        earlier = self._earlier[-_MOST_EARLIER:]
        many, fixed = self._suite.many, self.others.fixed
        reply = self._ask(proposals.prompt(self._name, parts, shown, earlier, many, fixed))
        candidate = revisions.revised(wording, proposals.edited(parts, reply))
        self._vet(candidate)
        self._tried.add(candidate.digest)
        self.rounds[-1] = evolve(self.rounds[-1], wording=candidate.digest[:6])
        folder = revisions.shelve(self._suite.root, candidate)
        return evolve(self._suite, wording=candidate, variant=str(folder))

    def _ask(self, prompt: str) -> str:
        proposer, journal = self._runs.proposer, self._runs.journal
        reply = journal.take_reply(prompt) or journal.add_reply(prompt, self._ask_anew(prompt))
        proposer.usage = reply.usage
        if reply.problem:
            raise Invalid(reply.problem)
        return reply.text

    def _ask_anew(self, prompt: str) -> Reply:
        proposer = self._runs.proposer
        try:
            return Reply(proposer.ask(prompt), "", proposer.usage)
        except Unknown as why:
            if why.cause in FATAL - {"quota"}:
                raise LadderError(str(why)) from None
            if why.cause in LOST:
                raise Halt(str(why), undecided=True, resumable=True) from None
            return Reply("", f"there was no whole reply ({why})", proposer.usage)

    def _vet(self, candidate: Wording) -> None:
        if candidate.digest in self._tried:
            raise Invalid("that wording was already tried")
        for was, now in zip(self._suite.wording.skills, candidate.skills, strict=True):
            if was.name in self.others.fixed and was.files != now.files:
                raise Invalid(f"it edits the skill {was.name}, which no scenario tests")
        # The run-set only: were the reserve to veto a candidate, it would help choose the winner.
        run_set = requests(self._suite.pairs_in("scenarios"))
        old, new = revisions.parts(self._suite.wording), revisions.parts(candidate)
        if id := proposals.quoted(run_set, old, new):
            raise Invalid(f"it quotes the scenario {id}")

    def _race(self, candidate: Suite) -> tuple[Score, str]:
        """Its score, and why it is dropped. Failures go first: most candidates end there."""
        wanted = self.best.unpassed(self._level)
        score = self._runs.measure(Score(candidate), [self._level], wanted)
        if not score.passes(wanted):
            return score, "it mends no failure"
        score = self._runs.race(score, self.best, self._levels)
        return score, self._worse(score, self.best)

    def _duel(self, score: Score) -> str:
        """Why it is dropped. Only a wording that wins here can become the best, and be offered."""
        duels = self._duels.mends(score, self.best, self._level)
        self.rounds[-1] = evolve(self.rounds[-1], head_to_head=duels)
        states = {each.state for each in duels}
        if "confirmed" in states:
            return ""
        if "open" in states:
            return "head to head, its lead was too small to rule out luck"
        return "head to head, it was not shown to be better"

    def _worse(self, score: Score, before: Score) -> str:
        if reason := _broken(score, before, self._levels):
            return reason
        better = score.shortfall(self._level) < before.shortfall(self._level)
        return "" if better else "it is no nearer the bar"

    def _remember(self, diff: str, score: Score, before: Score) -> None:
        """What the proposer will be told of this round."""
        last = self.rounds[-1]
        change = cut(diff, _TEXT_CHARS)
        broke = self._failed(score, [id for id in score.failures if before.passes([id])])
        shown = [f"It made this fail:\n{self._describe(each)}" for each in broke[:2]]
        self._earlier.append("\n".join([change, f"It was {last.outcome}: {last.reason}.", *shown]))

    @staticmethod
    def _failed(score: Score, ids: Sequence[str]) -> list[Trial]:
        return [score.failures[id] for id in ids if id in score.failures]

    def _describe(self, trial: Trial) -> str:
        scenario = next(s for s in self._suite.scenarios(trial.level_id) if s.id == trial.scenario)
        seen = "\n".join([f"Why: {trial.reason}", "What the agent did:", *self._steps(trial)])
        # An agent with no sandbox could have opened the reserve, and then repeated it.
        if self._screen.catches(seen.split("\n")):
            seen = "What the agent did is withheld."
        asked = cut(scenario.request, _TEXT_CHARS)
        whose = f" of {self._suite.name_of(trial.level_id.behaviour)}" * self._suite.many
        whose += f" that belongs to the skill {scenario.belongs_to}" * bool(scenario.belongs_to)
        head = f"A {trial.side}{whose}, which failed: {trial.failure}."
        return f"{head}\nThe request: {asked}\n{seen}"

    def _steps(self, trial: Trial) -> Iterator[str]:
        """Calls and words, but no tool's output."""
        steps = self._runs.opened.store.attempt(trial.attempt or 0).transcript.steps
        for step in [each for each in steps if each.kind != "user"][:_MOST_STEPS]:
            yield "- " + brief(step.headline if step.kind == "call" else f"said: {step.text}", 400)


def _broken(score: Score, before: Score, levels: Sequence[LevelId]) -> str:
    if not (broken := score.broken(before, levels)):
        return ""
    level, quota = broken
    what = "pinned scenario" if quota.of == "pinned" else f"{quota.of}s"
    id = next(i for i in quota.ids if before.passes([i]) and _lost(score, i))
    return f"it breaks {level}'s {what}: {_fallen(score, id)}"


def _fallen(score: Score, id: str) -> str:
    return f"{id} fails" if id in score.failures else f"{id} is inconclusive"


def _lost(score: Score, id: str) -> bool:
    return score.statuses.get(id, "pass") != "pass"


def _from_both_sides(failures: Sequence[Trial]) -> list[Trial]:
    """As many as a prompt can hold, with neither side crowding out the other."""
    sides = ([each for each in failures if each.side == side] for side in SIDES)
    return [each for both in zip_longest(*sides) for each in both if each][:_MOST_FAILURES]
