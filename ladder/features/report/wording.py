"""The wording that a report is of, and what changed from the one that was run before it."""

from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.secrets import Secrets
from ladder.features.audit.masking import mask
from ladder.features.history.history import PastWording, difference, wording_text
from ladder.features.report.scope import Scope
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import wording_digest


@frozen
class ShownWording:
    name: str
    files: Mapping[str, str]
    """The text of its instructions and skills."""
    before: str = ""
    """The name of the wording that `tier` ran before it. Empty if there is none."""
    tier: str = ""
    diff: str | None = None
    """None if the text of the earlier one is not on this machine."""


def shown_wording(opened: OpenSuite, scope: Scope) -> ShownWording:
    suite = opened.suite
    if scope.run:
        hashes = {cell.tier: cell.fingerprint.wording for cell in scope.run.cells}
    else:
        hashes = {tier: wording_digest(suite, suite.tiers[tier]) for tier in scope.tiers}
    name = scope.report.wording[:6]
    now = _to_send(opened, {scope.report.wording, *hashes.values()}, name)
    texts = {path: text for path, text in now.files.items() if _is_prose(path)}
    for tier, own in hashes.items():
        if earlier := [each for each in _run_by(opened, scope, tier, own) if each != own]:
            shown = ShownWording(name, texts, earlier[-1][:6], tier)
            try:
                old = _to_send(opened, {earlier[-1]}, shown.before)
            except LadderError:
                return shown
            return evolve(shown, diff=difference(suite, _removed_masked(old, now), now).diff)
    return ShownWording(name, texts)


def _run_by(opened: OpenSuite, scope: Scope, tier: str, wording: str) -> Sequence[str]:
    """The wordings of a tier's counted runs, oldest first, up to its last run of this one."""
    lines = [e for e in opened.history() if (e.tier, e.level_id) in scope.cells and e.tier == tier]
    if scope.run:
        own = (at for at, each in enumerate(lines) if each.run == scope.run.uid)
        lines = [e for e in lines[: next(own, None)] if e.at[:19] <= scope.run.started[:19]]
        return [each.fingerprint.wording for each in lines]
    ran = [each.fingerprint.wording for each in lines]
    return ran[: max((at for at, each in enumerate(ran) if each == wording), default=None)]


def _is_prose(path: str) -> bool:
    delivered = path.startswith(("skills/", "plugins/")) and path.endswith(".md")
    return delivered or path == "instructions.md" or path.startswith("mcp/")


def _removed_masked(old: PastWording, now: PastWording) -> PastWording:
    """A key that has since been replaced is known to nothing but its shape."""

    def masked(path: str, text: str) -> str:
        kept = set(now.files.get(path, "").split("\n"))
        return "\n".join(line if line in kept else mask(line) for line in text.split("\n"))

    prose = {path: masked(path, text) for path, text in old.files.items() if _is_prose(path)}
    return evolve(old, files=old.files | prose)


def _to_send(opened: OpenSuite, hashes: set[str], name: str) -> PastWording:
    """A page is passed around, so an agent's own files and a plugin's settings are only named."""
    found, secrets = wording_text(opened, hashes, name), Secrets(opened.suite.tiers.values())

    def shown(path: str, text: str) -> str:
        hidden = f"(not shown here; its hash is {digest(text)[:6]})"
        return secrets.scrub(text) if _is_prose(path) else hidden

    return evolve(found, files={path: shown(path, text) for path, text in found.files.items()})
