"""A miss in a production log becomes a pinned draft in inbox/, masked and kept out of git."""

from collections.abc import Mapping, Sequence

from ladder.checks.combinators import Not
from ladder.core import layout
from ladder.core.suite import Criterion, LevelId, Side, Suite
from ladder.core.transcript import Step, Transcript
from ladder.core.verdict import Verdict
from ladder.features.audit.masking import mask, mask_output
from ladder.features.drafting.pair_files import FROM_A_LOG, Draft, DraftSide, PairFiles
from ladder.store.opened import open_suite
from ladder.suite import edits


def draft_of(
    suite: Suite,
    behaviour: str,
    transcript: Transcript,
    missed: Sequence[tuple[Criterion, Verdict]],
    trigger: Verdict | None,
    fixture: str | None,
) -> Draft | None:
    """None if the log has no user's message to make a prompt of."""
    said = (step for step in transcript.steps if step.kind == "user" and step.parent is None)
    messages = [mask(step.text.strip()) for step in said if step.text.strip()]
    if not messages:
        return None
    names = [criterion.name for criterion, _ in missed]
    required = tuple(name for name in names if name in suite.criteria)
    at = min((step for _, verdict in missed for step in verdict.steps), default=None)
    returns, varied = _returns(suite, transcript.steps, at)
    own = DraftSide(messages[0], turns=tuple(messages[1:]), require=required, tools=returns)
    notes = (f"; {name} gave differing results there, and its mock gives one" for name in varied)
    held_back = any(_side(suite, behaviour, *each, trigger) == "negative" for each in missed)
    return Draft(
        fixture=fixture,
        cue=f"a production log missed {', '.join(names)}{''.join(notes)}",
        source="production",
        pinned=True,
        unpaired="a production log shows one side" if trigger else "",
        positive=None if held_back else own,
        negative=own if held_back else None,
    )


def _returns(
    suite: Suite, steps: Sequence[Step], at: int | None
) -> tuple[dict[str, str], list[str]]:
    """What each of the suite's mock tools returned, and the names of those whose results differ.

    A mock has one return. It gets the last that the agent had seen by the step `at`, or the first.
    """
    returns, varied = {}, []
    for tool in suite.tools:
        results = [
            (number, step.text)
            for number, step in enumerate(steps, 1)
            if step.kind == "call" and step.result in ("ok", "error") and step.text
            if step.tool == tool.name or step.tool.endswith(f"__{tool.name}")
        ]
        if results:
            seen = [text for number, text in results if at is None or number < at]
            returns[tool.name] = mask_output(seen[-1] if seen else results[0][1])
            varied += [tool.name] * (len({text for _, text in results}) > 1)
    return returns, varied


def _side(
    suite: Suite, behaviour: str, criterion: Criterion, verdict: Verdict, trigger: Verdict | None
) -> Side:
    """Negative where the miss was to trigger, or where only negatives require the criterion."""
    if trigger is None:
        return "positive"
    forbids = any(isinstance(check, Not) for check in criterion.check.walk())
    if forbids and trigger.attempted == "pass" and set(trigger.steps) & set(verdict.steps):
        return "negative"
    own = (each for each in suite.scenarios() if each.level_id.behaviour == behaviour)
    sides = {each.side for each in own if criterion in each.require}
    return "negative" if sides == {"negative"} else "positive"


def _asked(messages: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(each.split()) for each in messages)


def write_drafts(
    suite: Suite, drafts: Mapping[tuple[str, str], Draft], levels: Mapping[str, LevelId]
) -> tuple[dict[tuple[str, str | None], str], int]:
    """The pair file for each log and behaviour, and how many are new.

    None is added for a prompt that the behaviour has, or that any behaviour holds out.
    """
    with open_suite(suite, inbox=True, edit=True) as opened:
        suite = opened.suite
        known = [(_asked([s.prompt, *s.turns]), p) for p in suite.pairs for s in p.scenarios]
        paths = {(asked, pair.behaviour): pair.path for asked, pair in known}
        held = {asked: pair.path for asked, pair in known if pair.folder == "reserve"}
        batch = PairFiles(suite)
        found: dict[tuple[str, str | None], str] = {}
        for (log, key), draft in drafts.items():
            for side in filter(None, (draft.positive, draft.negative)):
                asked = _asked([side.prompt, *side.turns])
                if (asked, key) not in paths:
                    paths[asked, key] = held.get(asked) or batch.add(draft, "inbox", levels[key])
                found[log, key] = paths[asked, key]
        if batch.files:
            # A draft that the loader refuses would stop `accept` for every other.
            batch.parsed()
            edits.commit(suite.root, _ignoring(suite) | batch.files)
    return found, len(batch.files)


def _ignoring(suite: Suite) -> dict[str, bytes]:
    """Masking misses names and addresses, so git must pass over a draft until it is accepted."""
    path, rule = suite.root / layout.INBOX_IGNORE, FROM_A_LOG.encode("ascii")
    lines = path.read_bytes().splitlines() if path.exists() else []
    return {} if rule in lines else {layout.INBOX_IGNORE: b"\n".join([*lines, rule, b""])}
