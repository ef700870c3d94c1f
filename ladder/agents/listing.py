"""Whether a CLI's list of skills gives the model each description whole.

Both CLIs cap one description, and drop or shorten descriptions when the list is over a budget.
Neither says so. A skill that the model cannot see would read as one that it chose not to use.
"""

import asyncio
import html
import re
from collections.abc import Awaitable, Callable, Mapping

from attrs import Factory, define, evolve, frozen

from ladder.core.agent import Skill, Wording, Workspace
from ladder.core.files import digest
from ladder.core.transcript import Proof
from ladder.files import front_matter

_ALWAYS_FITS = 1000
"""Characters of front matter that are under both caps, and fit beside either CLI's own skills."""
_CODEX_POLICY = re.compile(rb"allow_implicit_invocation:\s*false")
_CLI_FILE = re.compile(r"(^|/)\.(claude|agents|codex)/")


@frozen
class Entry:
    description: str
    sent: str
    """What the list says of the skill. Empty if it was left out."""


@frozen
class Listing:
    entries: Mapping[str, Entry] = Factory(dict)
    """The wording's skills that should be in it, by name."""
    size: int = 0
    """Of the whole list, with the CLI's and the fixture's own skills."""
    cap: int = 0
    """The most characters that the CLI sends of one description."""

    def _capped(self, entry: Entry) -> bool:
        return len(entry.sent) >= self.cap and entry.sent.endswith("…")

    def whole(self, name: str) -> bool:
        entry = self.entries.get(name)
        if entry is None or self._capped(entry):
            return False
        return holds(entry.sent, entry.description)

    def lost(self, roomy: "Listing | None" = None, highest: int = 0) -> dict[str, str]:
        """Why each description was not sent whole. `roomy` is the list at the `highest` budget."""
        cut = (name for name in self.entries if not self.whole(name))
        return {name: self._why(name, roomy, highest) for name in cut}

    def _why(self, name: str, roomy: "Listing | None", highest: int) -> str:
        entry = self.entries[name]
        if len(entry.description) > self.cap or self._capped(entry):
            return f"the CLI cuts a description at {self.cap:,} characters; shorten it"
        if roomy is None or not roomy.size:
            return (
                "the listing of skills lacks some of it; if it is over budget, set `skill_budget`"
            )
        if not roomy.whole(name):
            return (
                "no budget holds it; shorten the descriptions, deliver fewer skills, "
                "or check its front matter"
            )
        # A little more than is needed, since Codex rounds each line up to whole tokens.
        enough = min((int(roomy.size * 1.05) // 1000 + 1) * 1000, highest)
        return (
            f"the listing of skills is over budget by {roomy.size - self.size:,} characters; "
            f"shorten the descriptions, or set the tier's `skill_budget = {enough}` "
            "if you raise the budget in real use"
        )


def holds(sent: str, text: str) -> bool:
    """The CLIs fold spaces and escape markup, which loses no word."""
    whole, part = (re.sub(r"\W", "", html.unescape(each)) for each in (sent, text))
    return part in whole


def with_lost(proof: Proof, lost: Mapping[str, str]) -> Proof:
    loaded = tuple(name for name in proof.loaded if name.removeprefix("skill ") not in lost)
    return evolve(proof, loaded=loaded, lost=lost)


@define
class Forecast:
    """Learns what a tier's CLI will lose before any model call, once for each set of skills."""

    budget: int | None
    highest: int
    _known: dict[str, dict[str, str]] = Factory(dict)
    _asking: asyncio.Lock = Factory(asyncio.Lock)

    async def lost(
        self,
        wording: Wording,
        workspace: Workspace,
        ask: Callable[[int | None], Awaitable[Listing]],
    ) -> dict[str, str]:
        """`ask` has the CLI write its list, at this budget, and calls no model."""
        if not wording.skills:
            return {}
        own = {path: workspace.base[path] for path in workspace.base if _CLI_FILE.search(path)}
        texts = [skill.files["SKILL.md"].data.decode(errors="replace") for skill in wording.skills]
        size = sum(len(front_matter.split(text)[0] or text) for text in texts)
        if size <= _ALWAYS_FITS and not (own or self.budget):
            return {}
        key = digest([[skill.name, skill.files] for skill in wording.skills], wording.plugins, own)
        async with self._asking:
            if key not in self._known:
                sent = await ask(self.budget)
                self._known[key] = sent.lost() and sent.lost(await ask(self.highest), self.highest)
        return self._known[key]


def hidden_from_codex(skill: Skill) -> bool:
    policy = skill.files.get("agents/openai.yaml")
    return bool(policy and _CODEX_POLICY.search(policy.data))
