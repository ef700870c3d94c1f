"""What drafting and tuning share: how a model is asked, and what must be kept from it."""

import re
from collections.abc import Iterable

from ladder.analysis.contamination import request
from ladder.analysis.overlap import Seen, overlaps
from ladder.core.agent import Message
from ladder.core.suite import Pair, Suite
from ladder.core.transcript import Usage
from ladder.running.blocking import wait_for
from ladder.running.executor import StoredAsks, in_process
from ladder.store.store import Store

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""What would hide text from the person who reviews a model's work."""


class Author:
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
