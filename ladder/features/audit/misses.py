"""A miss in a production log becomes a pinned draft in inbox/, masked and kept out of git."""

from collections.abc import Mapping, Sequence

from ladder.checks.combinators import Not
from ladder.core import layout
from ladder.core.suite import Criterion, LevelId, Side, Suite
from ladder.core.transcript import Transcript
from ladder.core.verdict import Verdict
from ladder.features.audit.masking import mask
from ladder.features.drafting.pair_files import FROM_A_LOG, Draft, DraftSide, PairFiles
from ladder.store.opened import open_suite
from ladder.suite import edits


def draft_of(
    suite: Suite,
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
    own = DraftSide(messages[0], turns=tuple(messages[1:]), require=required)
    held_back = any(_side(suite, *each, trigger) == "negative" for each in missed)
    return Draft(
        fixture=fixture,
        cue=f"a production log missed {', '.join(names)}",
        source="production",
        pinned=True,
        unpaired="a production log shows one side" if trigger else "",
        positive=None if held_back else own,
        negative=own if held_back else None,
    )


def _side(suite: Suite, criterion: Criterion, verdict: Verdict, trigger: Verdict | None) -> Side:
    """Negative where the miss was to trigger, or where only negatives require the criterion."""
    if trigger is None:
        return "positive"
    forbids = any(isinstance(check, Not) for check in criterion.check.walk())
    if forbids and trigger.attempted == "pass" and set(trigger.steps) & set(verdict.steps):
        return "negative"
    sides = {each.side for each in suite.scenarios() if criterion in each.require}
    return "negative" if sides == {"negative"} else "positive"


def _asked(messages: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(each.split()) for each in messages)


def write_drafts(
    suite: Suite, drafts: Mapping[str, Draft], level: LevelId
) -> tuple[dict[str, str], int]:
    """The pair file for each log, and how many are new. One that the suite has is not added."""
    with open_suite(suite, inbox=True, edit=True) as opened:
        suite = opened.suite
        paths = {_asked([s.prompt, *s.turns]): p.path for p in suite.pairs for s in p.scenarios}
        batch, found = PairFiles(suite), {}
        for log, draft in drafts.items():
            for side in filter(None, (draft.positive, draft.negative)):
                asked = _asked([side.prompt, *side.turns])
                if asked not in paths:
                    paths[asked] = batch.add(draft, "inbox", level)
                found[log] = paths[asked]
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
