"""What drafting and tuning share: how a model is asked, and what must be kept from it."""

from collections.abc import Iterable

from ladder.core.agent import Message
from ladder.core.suite import Suite, requests
from ladder.core.text import shorten
from ladder.core.transcript import Usage
from ladder.engine.blocking import wait_for
from ladder.engine.budget import CostLimit
from ladder.engine.executor import StoredAsks, in_process
from ladder.stats.similarity import Seen, overlaps
from ladder.store.opened import OpenSuite


class DraftingModel:
    """A tier that drafts pairs or wording. It is opened at once, so a bad set-up fails early."""

    def __init__(self, opened: OpenSuite, tier: str | None) -> None:
        self.tier = opened.suite.tier(tier).name
        self.usage = Usage()
        self.limit = CostLimit()
        self._opened = opened
        wait_for(self._ask(None))

    def ask(self, prompt: str) -> str:
        """Raises `Unknown` when there is no whole reply."""
        self._opened.store.connected()  # Fail now, and not after paying for a reply.
        return wait_for(self._ask(prompt))

    async def _ask(self, prompt: str | None) -> str:
        log = StoredAsks(self._opened.store, limit=self.limit)
        try:
            async with in_process(self._opened.suite, [self.tier], log) as executor:
                if prompt is None:
                    return ""
                message = Message("user", executor.secrets.scrub(prompt))
                return await executor.asks[self.tier]([message])
        finally:
            self.usage += log.usage


def tagged(tag: str, text: str, name: str = "") -> str:
    """One labelled part of a prompt."""
    label = f' name="{name}"' if name else ""
    return f"<{tag}{label}>\n{text}\n</{tag}>"


def cut(text: str, most: int) -> str:
    return shorten(text, most, "\n[the rest is left out]")


class ReserveScreen:
    """Says whether a text would give away a reserve scenario. It hands out none of their words."""

    def __init__(self, suite: Suite) -> None:
        self._texts = requests(suite.pairs_in("reserve"))
        self._seen = Seen(self._texts)

    def catches(self, texts: Iterable[str]) -> bool:
        numbered = {str(number): text for number, text in enumerate(texts)}
        repeats = (self._seen.repeated(name, text) for name, text in numbered.items())
        return any(repeats) or bool(overlaps(self._texts, numbered))
