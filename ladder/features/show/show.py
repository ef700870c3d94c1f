"""A scenario's reps, or one trial: its transcript, the deciding step and the workspace's diff."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Grading, Run, Trial, pair_of
from ladder.core.suite import Suite
from ladder.core.text import clean, counted, nearest
from ladder.core.transcript import Step, Transcript
from ladder.features import terminal
from ladder.features.status.levels import telling
from ladder.features.status.records import mark
from ladder.store.store import Store
from ladder.suite.fingerprint import scenario_checkers, wording_digest

_OUTPUT_LINES = 4
_DIFF_LINES = 80


@frozen
class Shown:
    scenario: str
    prompt: str
    reps: tuple[Trial, ...] = ()
    trial: Trial | None = None
    transcript: Transcript | None = None
    grading: Grading | None = None
    regraded: Grading | None = None
    """Under today's checker, if that is another and `regrade` has applied it."""
    diff: str = ""
    seconds: float = 0.0
    caveat: str = ""
    """Why this trial may say nothing of the ladder as it stands."""


def _caveat(suite: Suite, run: Run, tier: str) -> str:
    said = [f"This run does not count ({run.uncounted})."] if run.uncounted else []
    wording = next(cell.fingerprint.wording for cell in run.cells if cell.tier == tier)
    if tier in suite.tiers and wording != wording_digest(suite, suite.tiers[tier]):
        said.append(f"Its wording, {wording[:6]}, is not the current one.")
    return " ".join(said)


def _shown(suite: Suite, store: Store, reps: Sequence[Trial], trial: Trial) -> Shown:
    planned = store.planned(trial.run)[trial.scenario]
    if trial.attempt is None:
        return Shown(trial.scenario, planned.prompt, tuple(reps), trial)
    attempt = store.attempt(trial.attempt)
    today = [s for pair in suite.pairs for s in pair.scenarios if s.id == trial.scenario]
    checker = scenario_checkers(suite, today).get(trial.scenario, planned.checker)
    return Shown(
        trial.scenario,
        planned.prompt,
        tuple(reps),
        trial,
        attempt.transcript,
        store.grading(trial.attempt, planned.checker),
        store.grading(trial.attempt, checker) if checker != planned.checker else None,
        attempt.diff,
        attempt.seconds,
        _caveat(suite, store.run(trial.run), trial.tier),
    )


def _reps(store: Store, runs: Sequence[Run], id: str, tier: str | None) -> list[Trial]:
    """The scenario's reps in the latest run that played it."""
    for run in reversed(runs):
        for cell in run.cells if id in store.planned(run.id) else ():
            reps = [t for t in store.trials(run.id, cell) if t.scenario == id]
            if tier in (None, cell.tier) and any(each.attempt for each in reps):
                return reps
    return []


def _no_such(name: str, ids: Sequence[str], criteria: Sequence[str]) -> str:
    if name.isdecimal():
        return f"there is no trial {name}; `ladder show SCENARIO` gives a trial's number"
    pairs = dict.fromkeys(pair_of(id) for id in ids)
    remedy = nearest(name, ids if "/" in name else [*criteria, *pairs])
    return f"there is no scenario, trial or criterion '{name}'; {remedy}"


def find(
    suite: Suite, store: Store, name: str, run: int | None, tier: str | None, rep: int | None
) -> list[Shown]:
    """By a trial's number, a scenario's id, or a pair's name for both its scenarios."""
    runs = store.runs() if run is None else [store.run(run)]
    today = {s.id: (pair, s) for pair in suite.pairs for s in pair.scenarios}
    known = dict.fromkeys([*today, *(id for each in runs for id in store.planned(each.id))])
    ids = [id for id in known if name in (id, pair_of(id))]
    if not ids and name.isdecimal() and len(name) < 18 and (trial := store.trial(int(name))):
        return [
            _shown(
                suite,
                store,
                _reps(store, [store.run(trial.run)], trial.scenario, trial.tier),
                trial,
            )
        ]
    if not ids:
        raise LadderError(_no_such(name, list(known), list(suite.criteria)))
    found = []
    for id in ids:
        reps = _reps(store, runs, id, tier and suite.tier(tier).name)
        if rep is not None and reps and rep > len(reps):
            raise LadderError(f"{id} has {counted(len(reps), 'rep')} in run {reps[0].run}")
        if reps:
            found.append(_shown(suite, store, reps, reps[rep - 1] if rep else telling(reps)))
        elif id in today and today[id][0].folder == "reserve":
            raise Refused(f"{id} is held out, and has no stored trial to show")
        elif id in today:
            found.append(Shown(id, today[id][1].prompt))
    return found


def _clipped(body: str, most: int | None) -> str:
    lines = body.rstrip().split("\n")
    if most is None:
        return "\n".join(lines)
    rest = [f"... {counted(len(lines) - most, 'more line')}"] if len(lines) > most else []
    return "\n".join(
        [line if len(line) < 300 else line[:300] + "..." for line in lines[:most]] + rest
    )


def _step(number: int, step: Step, deciding: bool, full: bool) -> Iterator[str]:
    who = {"user": "user", "say": "agent", "call": "call"}[step.kind]
    head = f"{'>' if deciding else ' '}{number:3} {'sub' if step.parent else who:6}"
    indent = " " * len(head)
    body = step.text
    if step.kind == "call":
        body = _clipped(step.headline, None if full else 1)
        body += f"  [{step.result}]" if step.result != "ok" else ""
    drawn = terminal.wrap(body, head, indent)
    yield terminal.bold(drawn) if deciding else drawn
    if step.kind == "call" and step.text.strip():
        yield terminal.dim(
            terminal.wrap(_clipped(step.text, None if full else _OUTPUT_LINES), indent + "| ")
        )


def _verdicts(grading: Grading, label: str = "") -> Iterator[str]:
    verdict = grading.verdict
    kind = grading.failure or verdict.cause
    why = (f"{kind}: " if kind else "") + verdict.reason
    why += f" (step {verdict.steps[0]}, marked >)" if verdict.steps else ""
    word = verdict.outcome.upper()
    line = terminal.wrap(why, f"{label}{word}  ", "  ")
    yield line.replace(word, terminal.paint(word, verdict.outcome), 1)
    for each in grading.judgments:
        name = each.criterion if each.action == "block" else f"{each.criterion} ({each.action})"
        yield terminal.wrap(f"{name}: {each.verdict.outcome}, {each.verdict.reason}", "  ", " " * 6)


def _facts(transcript: Transcript, seconds: float) -> str:
    usage, proof = transcript.usage, transcript.proof
    facts = (
        f"Ended early: {transcript.gap}" if transcript.gap else "Ended whole",
        ", ".join(transcript.models),
        proof.version,
        f"loaded {', '.join(proof.loaded)}" if proof.loaded else "",
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out" if usage.calls else "",
        None if usage.cost is None else terminal.money(usage.cost),
        terminal.duration(seconds),
    )
    return terminal.dim(terminal.wrap(" · ".join(filter(None, facts))))


def render(shown: Shown, full: bool = False) -> str:
    title, trial, transcript = (
        terminal.bold(clean(shown.scenario)),
        shown.trial,
        shown.transcript,
    )
    if trial is None or transcript is None:
        state = "This rep was skipped." if trial and trial.skipped else "It has not been run."
        return terminal.blocks(title, terminal.wrap(shown.prompt, "  "), state)
    title += clean(f" · {trial.tier} · run {trial.run} · rep {trial.rep} · trial {trial.id}")
    reps = terminal.wrap(f"reps: {' '.join(map(mark, shown.reps))}   (--rep N shows another)")
    verdicts = [*_verdicts(shown.grading)] if shown.grading else ["Not graded yet."]
    verdicts += _verdicts(shown.regraded, "Regraded: ") if shown.regraded else ()
    deciding = shown.grading.verdict.steps if shown.grading else ()
    steps = [
        line
        for number, step in enumerate(transcript.steps, 1)
        for line in _step(number, step, number in deciding, full)
    ]
    attached = (f"evidence {each.name}: {each.value}" for each in transcript.attachments)
    steps += [terminal.wrap(_clipped(each, None if full else 1), " " * 5) for each in attached]
    diff = shown.diff and terminal.coloured_diff(
        _clipped(shown.diff, None if full else _DIFF_LINES)
    )
    return terminal.blocks(
        f"{title}\n{reps}",
        terminal.wrap(shown.caveat),
        "\n".join(verdicts),
        "\n".join(steps),
        diff or "The workspace is unchanged.",
        _facts(transcript, shown.seconds),
    )
