"""Pairs of different behaviours that ask the same thing. A task is held out for all or for none."""

from collections.abc import Callable, Collection, Iterable

from ladder.core.suite import Folder, Pair, Suite
from ladder.suite.lock import owner_mark, side_marks, task_marks


class SharedTasks:
    """Finds, among some pairs, those of another behaviour that have a task of a given pair."""

    def __init__(self, suite: Suite, folder: Folder) -> None:
        self._by_mark: dict[str, list[Pair]] = {}
        for pair in suite.pairs_in(folder) if suite.many else ():
            for mark in task_marks(pair):
                self._by_mark.setdefault(mark, []).append(pair)

    def with_(self, pair: Pair) -> list[Pair]:
        found = (each for mark in task_marks(pair) for each in self._by_mark.get(mark, ()))
        return [each for each in found if each.behaviour != pair.behaviour]

    def drawn_along(self, pairs: Iterable[Pair]) -> list[tuple[Pair, Pair]]:
        """The others that must move when these do, each with the pair that draws it."""
        waiting, drawn = list(pairs), []
        known = {pair.name for pair in waiting}
        for pair in waiting:
            for other in self.with_(pair):
                if other.name not in known:
                    known.add(other.name)
                    drawn.append((other, pair))
                    waiting.append(other)
        return drawn


def tuned_elsewhere(suite: Suite, seen: Collection[str]) -> Callable[[Pair], bool]:
    """Whether one of a pair's tasks is, or ever was, in the run-set of another behaviour."""
    run_set = SharedTasks(suite, "scenarios")
    owners: dict[str, set[str]] = {}
    for task, _, owner in (mark.partition(":") for mark in seen if ":" in mark):
        owners.setdefault(task, set()).add(owner)

    def tuned(pair: Pair) -> bool:
        for task, side in zip(task_marks(pair), side_marks(pair), strict=True):
            # What no named behaviour owns was a plain `[behaviour]`'s.
            unowned = pair.behaviour and side in seen and task not in owners
            if unowned or owners.get(task, set()) - {owner_mark(pair)}:
                return True
        return bool(run_set.with_(pair))

    return tuned
