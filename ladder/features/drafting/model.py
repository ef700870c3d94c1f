"""What drafting and tuning share: how a model is asked, and what must be kept from it."""

from collections.abc import Iterable

from ladder.core.agent import Message
from ladder.core.suite import Pair, Suite
from ladder.core.transcript import Usage
from ladder.engine.blocking import wait_for
from ladder.engine.executor import StoredAsks, in_process
from ladder.features.doctor.contamination import request
from ladder.stats.similarity import Seen, overlaps
from ladder.store.store import Store


class DraftingModel:
    """A tier that writes for us. A set-up fault is raised as soon as it is made."""

    def __init__(self, suite: Suite, tier: str | None) -> None:
        self.tier = suite.tier(tier).name
        self.usage = Usage()
        self._suite = suite
        wait_for(self._ask(None))

    def ask(self, prompt: str) -> str:
        """Raises `Unknown` when there is no whole reply."""
        return wait_for(self._ask(prompt))

    async def _ask(self, prompt: str | None) -> str:
        with Store(self._suite.root, create=prompt is not None) as store:
            log = StoredAsks(store)
            try:
                async with in_process(self._suite, [self.tier], log) as executor:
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
    return text if len(text) <= most else text[:most] + "\n[the rest is left out]"


def requests(pairs: Iterable[Pair]) -> dict[str, str]:
    """What the user says in each scenario, by its id."""
    return {each.id: request(each) for pair in pairs for each in pair.scenarios}


class ReserveScreen:
    """Says whether a text would give away a reserve scenario. It hands out none of their words."""

    def __init__(self, suite: Suite) -> None:
        self._texts = requests(suite.pairs_in("reserve"))
        self._seen = Seen(self._texts)

    def catches(self, texts: Iterable[str]) -> bool:
        numbered = {str(number): text for number, text in enumerate(texts)}
        repeats = (self._seen.repeated(name, text) for name, text in numbered.items())
        return any(repeats) or bool(overlaps(self._texts, numbered))
