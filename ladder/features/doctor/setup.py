"""`doctor --setup`: try a tier's whole path with one trial of one model turn. Nothing is stored."""

import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.agent import Tier
from ladder.core.errors import LadderError
from ladder.core.results import Attempt
from ladder.core.secrets import Secrets
from ladder.core.suite import Suite
from ladder.core.text import counted, listed
from ladder.core.transcript import Step, Transcript, Usage
from ladder.engine.blocking import wait_for
from ladder.features.arguments import Names, as_names
from ladder.features.audit.masking import mask
from ladder.features.doctor.setup_trial import COPY, SOURCE, WORDS, WRITTEN, play
from ladder.models import address
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.registry import registered_name
from ladder.workspace import sandbox

_AGAIN = "the model did not make this call as it was asked to, so it was not tried; run this again"
_ANSWERED = ("done", "turn_limit")
_REMEDIES = {
    "transport": "Check the network, any proxy, and the provider's status page.",
    "rate_limit": "Try again in a minute.",
    "quota": "Wait for the limit to reset, or use another login.",
    "rejected": "Check the tier's model and its other settings.",
    "timeout": "Raise the tier's `timeout`.",
    "cut": "Raise the tier's limit on output tokens.",
    "empty": "Check that the tier's model is a chat model, or that its program gives a reply.",
    "context": "Shorten the wording, or use a model with a longer context.",
    "filtered": "Look in the wording for what the provider's filter could refuse.",
    "too_large": "Make the agent print and write less.",
    "crash": "Run the agent by itself to see its whole error.",
}
"""For the causes whose own message has none."""
_AWS_ACCOUNT = re.compile(r"(?<=:)\d{12}(?=:)")
_URL = re.compile(r"\b[a-z][a-z\d+]*://[^\s\"'<>()]*[^\s\"'<>().,;:]")


@frozen
class Tried:
    what: str
    status: Literal["ok", "BAD", "unknown"]
    message: str
    """With the remedy, unless it is ok."""


@frozen
class TierSetUp:
    tier: str
    agent: str
    checks: tuple[Tried, ...]
    usage: Usage


@frozen
class SetUp:
    machine: str
    tiers: tuple[TierSetUp, ...]

    @property
    def exit_code(self) -> int:
        statuses = {each.status for tier in self.tiers for each in tier.checks}
        return 1 if "BAD" in statuses else 3 if "unknown" in statuses else 0


def check_setup(suite: Where = None, tier: Names = None) -> SetUp:
    """Try the program, login, sandbox, wording, shell and file tools of a tier, or of the first."""
    with open_suite(suite) as opened:
        tiers = [*map(opened.suite.tier, dict.fromkeys(as_names(tier)))] or [opened.suite.tier()]
        system = f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}"
        machine = f"ladder {version('eval-ladder')}, Python {platform.python_version()}, {system}"
        return SetUp(machine, tuple(_of_tier(opened, each) for each in tiers))


def _of_tier(opened: OpenSuite, tier: Tier) -> TierSetUp:
    suite, usage = opened.suite, Usage()
    try:
        attempt = wait_for(play(opened, tier))
    except LadderError as error:
        checks = [Tried("start", "BAD", str(error))]
    else:
        checks, usage = list(_checks(suite, tier, attempt)), attempt.transcript.usage
    safe = tuple(_safe(each, suite, tier) for each in checks)
    return TierSetUp(tier.name, registered_name(tier.agent), safe, usage)


def _checks(suite: Suite, tier: Tier, attempt: Attempt) -> Iterator[Tried]:
    agent, transcript = tier.agent, attempt.transcript
    kind, detail = transcript.ending.kind, transcript.ending.detail
    version = transcript.proof.version or ""
    if version or kind not in ("setup", "crash"):
        yield Tried("program", "ok", f"{registered_name(agent)} {version}".strip())
    if kind == "login":
        yield Tried("login", "BAD", detail)
        return
    # With nothing to ask, the wording's faults are found before any request.
    if kind == "not_loaded" or (transcript.proof.lost and kind in _ANSWERED):
        yield _wording(suite, transcript)
        return
    if kind not in _ANSWERED:
        remedy = _REMEDIES.get(kind, "")
        yield Tried("trial", "BAD", f"{kind}: {detail.rstrip('.')}. {remedy}".strip())
        return
    yield Tried("login", "ok", agent.account() or "none is needed, or the agent has its own")
    yield _model(transcript)
    if agent.own_program:
        return
    yield _wording(suite, transcript)
    if why := sandbox.missing():
        yield Tried("sandbox", "BAD" if agent.shell_withheld() else "ok", why)
    else:
        yield Tried("sandbox", "ok", "it starts")
    calls = [step for step in transcript.steps if step.kind == "call"]
    if not agent.no_shell():
        copy = attempt.changes.get(COPY)
        ran = [step for step in calls if _does(step, "run") and SOURCE in str(step.args)]
        yield _tool("shell", bool(ran and copy and copy.data == WORDS), ran, COPY)
    wrote = [step for step in calls if _does(step, "write") and not _does(step, "run")]
    yield _tool("file write", bool(wrote and attempt.changes.get(WRITTEN)), wrote, WRITTEN)


def _model(transcript: Transcript) -> Tried:
    if (why := rules.invalid_trial(transcript, None)) and why.cause == "wrong_model":
        asked, *others = transcript.models
        remedy = "Set the tier's `model` to one that this login may use."
        return Tried("model", "BAD", f"{others[0]} answered instead of {asked}. {remedy}")
    return Tried("model", "ok", f"{', '.join(transcript.models) or 'it'} answered")


def _does(step: Step, kind: str) -> bool:
    return any(action.kind == kind for action in step.actions)


def _tool(what: str, worked: bool, calls: list[Step], file: str) -> Tried:
    if worked:
        return Tried(what, "ok", "it works")
    for step in calls:
        if file in str(step.args) and step.result != "pending":
            remedy = (
                "Look for a rule or a hook that refuses it; docs/coding-agents.md has the sandbox."
            )
            return Tried(what, "BAD", f"it gave: {step.text[:300].strip()}\n{remedy}")
    return Tried(what, "unknown", _AGAIN)


def _wording(suite: Suite, transcript: Transcript) -> Tried:
    wording, proof = suite.wording, transcript.proof
    lost = [
        f"the description of {name} was not sent whole: {why}" for name, why in proof.lost.items()
    ]
    if faults := [*filter(None, [proof.unloaded]), *lost, *wording.broken.values()]:
        return Tried("wording", "BAD", listed(faults, 3))
    parts = ["the instructions"] * bool(wording.instructions.strip())
    parts += [counted(len(wording.skills), "skill")] * bool(wording.skills)
    return Tried("wording", "ok", f"{' and '.join(parts)} loaded" if parts else "there is none")


def _safe(tried: Tried, suite: Suite, tier: Tier) -> Tried:
    """Without keys, the user's folders, e-mail addresses, or any server but a provider's own."""
    message = Secrets(suite.tiers.values()).scrub(tried.message)
    for folder, name in ((suite.root, "[SUITE]"), (Path.home(), "~")):
        message = message.replace(str(folder), name) if folder.name else message
    public = (address.OPENAI, address.ANTHROPIC)
    named = _URL.findall(f"{message} {tier.agent!r} {tier.agent.server()}")
    message = _URL.sub(lambda url: url[0] if url[0] in public else "[URL]", message)
    # An error about a certificate or a name has the host with no scheme.
    for host in sorted({*map(_host, named)} - {*map(_host, public)}, key=len, reverse=True):
        message = message.replace(host, "[HOST]") if "." in host else message
    message = _AWS_ACCOUNT.sub("[ACCOUNT]", message)
    # What is ok holds no error's text, and a model's long name would be taken for a key.
    return evolve(tried, message=message if tried.status == "ok" else mask(message))


def _host(url: str) -> str:
    return re.split("[:/]", address.public(url).partition("://")[2])[0]
