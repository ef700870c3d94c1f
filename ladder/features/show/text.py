"""A stored trial for the terminal: its verdict, its steps and the workspace's diff."""

from collections.abc import Iterator

from ladder.core.results import Grading
from ladder.core.text import capped, clean, shorten
from ladder.core.transcript import Step, Transcript
from ladder.features import diffs, terminal
from ladder.features.show.show import Shown
from ladder.features.status.level_text import marks_key
from ladder.features.status.records import mark

_OUTPUT_LINES = 4


_DIFF_LINES = 80


def _clipped(body: str, most: int | None) -> str:
    lines = body.rstrip().split("\n")
    if most is None:
        return "\n".join(lines)
    return "\n".join(shorten(line, 303) for line in capped(lines, most, "... more lines: {}"))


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
    why = grading.why + (f" (step {verdict.steps[0]}, marked >)" if verdict.steps else "")
    word = verdict.outcome.upper()
    line = terminal.wrap(why, f"{label}{word}  ", "  ")
    yield line.replace(word, terminal.paint(word, verdict.outcome), 1)
    for each in grading.judgments:
        # The line above gives the criterion that decided, and the others may all have passed.
        said = each.verdict.reason in grading.why and each.criterion in grading.why
        if not terminal.verbose() and (said or each.verdict.outcome not in ("fail", "unknown")):
            continue
        name = each.criterion if each.action == "block" else f"{each.criterion} ({each.action})"
        yield terminal.wrap(f"{name}: {each.verdict.outcome}, {each.verdict.reason}", "  ", " " * 6)


def _ending(transcript: Transcript) -> str:
    if transcript.ending.kind == "within":
        last = max((step.turn for step in transcript.steps), default=0)
        return f"Ended by `within`, after turn {last}"
    return f"Ended early: {transcript.gap}" if transcript.gap else "Ran to the end"


def _reply_times(transcript: Transcript) -> str:
    times = ["?" if e.seconds is None else f"{e.seconds:.2f} s" for e in transcript.exchanges]
    return f"replies in {', '.join(times)}" if len(times) > 1 else ""


def facts_text(transcript: Transcript, seconds: float) -> str:
    usage, proof = transcript.usage, transcript.proof
    facts = (
        _ending(transcript),
        ", ".join(transcript.models),
        proof.version,
        f"loaded {', '.join(proof.loaded)}" if proof.loaded else "",
        f"description not sent whole: {', '.join(proof.lost)}" if proof.lost else "",
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out" if usage.calls else "",
        terminal.cost(usage),
        terminal.duration(seconds),
        _reply_times(transcript),
    )
    return " · ".join(filter(None, facts))


def may_have_written(transcript: Transcript) -> bool:
    return any(each.kind in ("write", "run") for step in transcript.steps for each in step.actions)


def render(shown: Shown, full: bool = False) -> str:
    full = full or terminal.verbose()
    title, trial, transcript = terminal.bold(clean(shown.scenario)), shown.trial, shown.transcript
    if trial is None or transcript is None:
        state = "This rep was skipped." if trial and trial.skipped else "It has not been run."
        state = state if trial else shown.caveat or state
        return terminal.blocks(terminal.lines(state, title), terminal.wrap(shown.prompt, "  "))
    title += clean(f" · {trial.tier} · run {trial.run} · rep {trial.rep} · trial {trial.id}")
    marks = [*map(mark, shown.reps)]
    reps = f"All its trials: {' '.join(marks)} ({marks_key(marks)}). --rep N shows another."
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
    diff = shown.diff and diffs.coloured(_clipped(shown.diff, None if full else _DIFF_LINES))
    return terminal.blocks(
        terminal.lines(*verdicts, terminal.wrap(shown.caveat)),
        terminal.lines(title, terminal.wrap(reps) if marks[1:] else ""),
        "\n".join(steps),
        diff or "The workspace is unchanged." * may_have_written(transcript),
        terminal.dim(terminal.wrap(facts_text(transcript, shown.seconds))),
    )
