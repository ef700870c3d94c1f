"""One command's limit on cost, which its agents, judges and simulated users all spend from."""

import logging
from collections.abc import Callable, Iterator

from attrs import Factory, define

from ladder.core.transcript import Usage
from ladder.models.meter import Note

_ROUNDING = 1e-9


def cannot_hold(tier: str) -> str:
    return (
        f"tier {tier}: its cost is not known, so --max-cost cannot hold: its model has no list "
        "price, a reply had no usage, or a request was never answered; use --max-trials"
    )


@define
class CostLimit:
    most: float | None = None
    known_only: bool = False
    """A cost that is not known does not stop the command."""
    spent: float | None = None
    unpriced: str = ""
    """The first tier that spent something at a cost that is not known."""
    watcher: Callable[["CostLimit"], None] | None = None

    @property
    def reached(self) -> bool:
        return self.most is not None and (self.spent or 0) >= self.most

    @property
    def refusal(self) -> str:
        """Why no further request may be sent, if none may."""
        if self.reached:
            return f"--max-cost {self.most:g} was reached"
        if self.most is not None and self.unpriced and not self.known_only:
            return cannot_hold(self.unpriced)
        return ""

    async def account(self, note: Note) -> str:
        if note.usage and note.usage.cost is not None:
            self.spent = (self.spent or 0) + note.usage.cost
        if note.unknown:
            self.unpriced = self.unpriced or note.tier
        if self.watcher:
            self.watcher(self)
        if note.notice:
            # With no handler set, as in the command, Python prints a warning on stderr.
            logging.getLogger("ladder").warning("Tier %s: %s.", note.tier, note.notice)
        return self.refusal


@define
class Unstored:
    """What each tier has spent on trials and questions that have not ended, and may never end."""

    _noted: dict[str, Usage] = Factory(dict)
    _stored: dict[str, Usage] = Factory(dict)

    def add(self, tier: str, usage: Usage) -> None:
        self._noted[tier] = self._noted.get(tier, Usage()) + usage

    def stored(self, tier: str, usage: Usage) -> None:
        self._stored[tier] = self._stored.get(tier, Usage()) + usage

    def by_tier(self) -> Iterator[tuple[str, Usage]]:
        for tier, noted in self._noted.items():
            stored = self._stored.get(tier, Usage())
            rest = Usage(
                noted.calls - stored.calls,
                noted.input_tokens - stored.input_tokens,
                noted.cached_tokens - stored.cached_tokens,
                noted.output_tokens - stored.output_tokens,
                None if noted.cost is None else noted.cost - (stored.cost or 0),
                partial=noted.unknown and not stored.unknown,
            )
            if rest.calls > 0 or (rest.cost or 0) > _ROUNDING:
                yield tier, rest
