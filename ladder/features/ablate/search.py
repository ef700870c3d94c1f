"""Find the pieces of a wording that its scenarios need, in far fewer trials than one at a time.

Remove them all, and see what fails. For a scenario that fails, bisect for a piece that brings it
back, and keep that piece. Confirm each such find on fresh trials. Last, test the kept pieces
together against the whole wording, and search again for whatever that shows to be broken.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from attrs import evolve

from ladder.core.agent import Wording
from ladder.features.ablate.sections import Piece, with_only
from ladder.features.drafting import revisions
from ladder.features.run.series import Case, Series, passed
from ladder.stats.head_to_head import Lead, Passed, Play, confirm, in_rounds, screen

_PROBE_REPS = (1, 5, 10, 10)
"""For each search in turn. One is repeated when a piece only raises the chance of a pass."""
_MUST_PASS = 0.8
_LAST_REPS = 3


class Search:
    """All that it has found is in its attributes, however `run` ends."""

    def __init__(self, series: Series, pieces: Sequence[Piece]) -> None:
        self._series, self._pieces = series, pieces
        self._suite = series.job.opened.suite
        self._whole = self._with(pieces)
        self.needs: dict[Piece, dict[str, Case]] = {}
        """For each piece that is kept: by behaviour's key, a scenario that is shown to need it."""
        self.covered: set[Piece] = set()
        """Those that are needed only once the pieces which are not kept have gone."""
        self.failing: set[Case] = set()
        """They fail on the whole wording too, and so can show nothing."""
        self.unexplained: list[Case] = []
        """They do worse, or may, on the kept pieces than on the whole wording."""

    def wording(self, kept: Collection[Piece]) -> Wording:
        whole = self._suite.wording
        if len(kept) == len(self._pieces):
            return whole
        texts = revisions.parts(whole)
        trimmed = {
            part: with_only(texts[part], [each for each in kept if each.part == part])
            for part in {each.part for each in self._pieces}
        }
        return evolve(revisions.revised(whole, trimmed), variant=True)

    def _with(self, kept: Collection[Piece]) -> Play[Case]:
        return partial(self._play, self.wording(kept))

    def _play(self, wording: Wording, reps: Mapping[Case, int]) -> dict[Case, list[Passed]]:
        found = self._series.play(evolve(self._suite, wording=wording), reps)
        return {case: list(map(passed, trials)) for case, trials in found.items()}

    def run(self) -> None:
        dependent = suspects = self._suspects([], self._series.cases)
        for reps in _PROBE_REPS:
            found: dict[Piece, Case] = {}
            for own in self._by_behaviour(suspects).values():
                self._explain(own, found, reps)
            self._attribute(found, list(dict.fromkeys([*dependent, *suspects])))
            if not (suspects := self._test_whole()):
                break
        if not self.needs:
            # So far the whole wording may never have been played, and it may be what does harm.
            self.failing |= {*self._suspects(self._pieces, self._series.cases)}

    def _suspects(self, kept: Collection[Piece], cases: Iterable[Case]) -> list[Case]:
        suspect = {case: False for case in cases if case not in self.failing}
        return [case for case, ok in screen(self._with(kept), suspect).items() if ok is False]

    def _by_behaviour(self, cases: Iterable[Case]) -> dict[str, list[Case]]:
        own: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            own[self._behaviour(case)].append(case)
        return own

    def _behaviour(self, case: Case) -> str:
        return self._series.place(case)[1].behaviour

    def _explain(self, cases: Sequence[Case], found: dict[Piece, Case], reps: int) -> None:
        """Add pieces to `found` until these scenarios, which fail without them, pass."""
        cases = self._suspects([*self.needs, *found], cases) if found else cases
        while cases and (rest := [p for p in self._pieces if p not in (*self.needs, *found)]):
            if reps > 1 or self._holds(cases[0]):
                found[self._bisect(cases[0], [*self.needs, *found], rest, reps)] = cases[0]
                cases = self._suspects([*self.needs, *found], cases)
            else:
                cases = cases[1:]

    def _holds(self, case: Case) -> bool:
        """Whether it passes on the whole wording at the first try."""
        [first] = self._whole({case: 1})[case]
        if first is False and self._whole({case: 1})[case] == [False]:
            self.failing.add(case)
        return bool(first)

    def _bisect(self, case: Case, kept: Sequence[Piece], rest: Sequence[Piece], reps: int) -> Piece:
        """The first of `rest` with which it passes. So of two that cover for each other, one."""
        fails, passes = 0, len(rest)
        while passes - fails > 1:
            middle = (fails + passes) // 2
            if self._passes(case, [*kept, *rest[:middle]], reps):
                passes = middle
            else:
                fails = middle
        return rest[passes - 1]

    def _passes(self, case: Case, kept: Collection[Piece], reps: int) -> bool:
        if reps == 1:
            return not self._suspects(kept, [case])
        return self._with(kept)({case: reps})[case].count(True) >= _MUST_PASS * reps

    def _attribute(self, found: Mapping[Piece, Case], dependent: Sequence[Case]) -> None:
        """Keep the pieces that fresh trials confirm, each with the behaviours that need it."""
        kept = [*self.needs, *found]
        for piece, case in found.items():
            among: Sequence[Piece] = self._pieces
            [lead] = self._leads(among, piece, [case]).values()
            if lead.state != "confirmed":
                among = kept
                if len(kept) == len(self._pieces) or not self._confirmed(kept, piece, [case]):
                    kept.remove(piece)
                    continue
                self.covered |= {piece} if lead.state == "dropped" else set()
            needs = self.needs[piece] = {self._behaviour(case): case}
            others = [each for each in dependent if self._behaviour(each) not in needs]
            waiting = self._suspects([each for each in among if each != piece], others)
            while firsts := [own[0] for own in self._by_behaviour(waiting).values()]:
                needs |= {self._behaviour(c): c for c in self._confirmed(among, piece, firsts)}
                waiting = [
                    c for c in waiting if c not in firsts and self._behaviour(c) not in needs
                ]

    def _confirmed(self, among: Sequence[Piece], piece: Piece, cases: Iterable[Case]) -> list[Case]:
        leads = self._leads(among, piece, cases)
        return [case for case, lead in leads.items() if lead.state == "confirmed"]

    def _leads(
        self, among: Sequence[Piece], piece: Piece, cases: Iterable[Case]
    ) -> dict[Case, Lead]:
        leads = {case: Lead() for case in cases}
        without = self._with([each for each in among if each != piece])
        confirm(leads, in_rounds(self._with(among), without))
        return leads

    def _test_whole(self) -> list[Case]:
        """As `run --against --reps 3` would. Gives the scenarios that need more than is kept."""
        if len(self.needs) == len(self._pieces):
            self.unexplained = []
            return []
        trimmed = self._with(list(self.needs))
        cases = (case for case in self._series.cases if case not in self.failing)
        screened = screen(trimmed, dict.fromkeys(cases, False), _LAST_REPS)
        leads = {case: Lead() for case, ok in screened.items() if ok is False}
        confirm(leads, in_rounds(self._whole, trimmed))
        broken = [case for case, lead in leads.items() if lead.state != "dropped"]
        self.failing |= {case for case, lead in leads.items() if lead.neither_passed}
        self.unexplained = [*broken, *(case for case, ok in screened.items() if ok is None)]
        return broken
