"""The Agent Trajectory Interchange Format: any version 1 is read, and 1.7 is written.

ATIF has no place for an ending, a call's result or its actions. They are written under
`extra.ladder`, so that an exported transcript is read back with the same verdicts.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from attrs import asdict, evolve

from ladder.actions.calls import CallContext
from ladder.agents.logs.steps import (
    CLOSING_TOOLS,
    call_step,
    content_text,
    ending_of,
    result_of,
    with_actions,
)
from ladder.agents.streams import SUBAGENT_UNSEEN
from ladder.core.fields import Json
from ladder.core.transcript import (
    Action,
    Attachment,
    Cause,
    Ending,
    Proof,
    Result,
    Step,
    Transcript,
    Usage,
)

VERSION = "ATIF-v1.7"


def is_atif(record: Json) -> bool:
    return isinstance(record, dict) and str(record.get("schema_version")).startswith("ATIF")


def _ours(record: Json) -> Json:
    return (record.get("extra") or {}).get("ladder") or {}


def read(trajectory: Json) -> Transcript:
    if not trajectory["schema_version"].startswith("ATIF-v1."):
        raise ValueError("only version 1 of ATIF is known")
    agent, ours = trajectory["agent"], _ours(trajectory)
    extra = agent.get("extra") or {}
    reader = _TrajectoryReader(
        CallContext(str(extra.get("cwd") or next(iter(extra.get("cwds") or []), "")))
    )
    steps = tuple(reader.steps(trajectory, None))
    ending = Ending(**ours["ending"]) if "ending" in ours else reader.gap or ending_of(steps)
    if ending.kind not in ("done", "within", *get_args(Cause)):
        raise ValueError("its ending is of a kind that this release does not know")
    loaded, unloaded = tuple(ours.get("loaded", ())), ours.get("unloaded", "")
    lost = dict(ours.get("lost", {}))
    proof = Proof(agent.get("model_name"), agent.get("version"), loaded, unloaded, lost)
    attachments = tuple(Attachment(**each) for each in ours.get("attachments", ()))
    return Transcript(steps, ending, proof, _usage(trajectory), attachments)


def _usage(trajectory: Json) -> Usage:
    totals = trajectory.get("final_metrics") or {}
    turns = sum(step["source"] == "agent" for step in trajectory["steps"])
    return Usage(
        calls=_ours(totals).get("calls", turns),
        input_tokens=totals.get("total_prompt_tokens") or 0,
        cached_tokens=totals.get("total_cached_tokens") or 0,
        output_tokens=totals.get("total_completion_tokens") or 0,
        cost=totals.get("total_cost_usd"),
    )


class _TrajectoryReader:
    """Flattens a trajectory and its subagents, and notes any part that lies in another file."""

    def __init__(self, context: CallContext) -> None:
        self.context = context
        self.turn = 0
        self.gap: Ending | None = None
        self.placed: set[str] = set()

    def steps(self, trajectory: Json, parent: str | None) -> Iterator[Step]:
        if trajectory.get("continued_trajectory_ref"):
            self.gap = Ending("stopped", "the trajectory goes on in another file")
        embedded = trajectory.get("subagent_trajectories") or []
        children = {each["trajectory_id"]: each for each in embedded}
        for record in trajectory["steps"]:
            if record["source"] == "agent" and parent is None:
                self.turn += 1
            self.turn = int(_ours(record).get("turn", self.turn))
            results = (record.get("observation") or {}).get("results") or []
            model = record.get("model_name")
            for step in self._own_steps(record, results):
                yield evolve(step, parent=parent, model=model, turn=self.turn)
            for result in results:
                yield from self._delegated(result, children)
        for name, child in children.items():
            yield from self.steps(child, str(name))

    def _delegated(self, result: Json, children: dict[str, Json]) -> Iterator[Step]:
        for reference in result.get("subagent_trajectory_ref") or []:
            if child := children.pop(reference.get("trajectory_id"), None):
                self.placed.add(reference["trajectory_id"])
                yield from self.steps(child, str(result.get("source_call_id") or "subagent"))
            elif reference.get("trajectory_id") not in self.placed:
                self.gap = SUBAGENT_UNSEEN

    def _own_steps(self, record: Json, results: Sequence[Json]) -> Iterator[Step]:
        text = content_text(record.get("message"))
        if record["source"] == "user":
            yield Step("user", text)
        elif record["source"] == "agent":
            calls = record.get("tool_calls") or []
            if text.strip() or not calls:
                yield Step("say", text)
            yield from (self._call(call, results) for call in calls)
        elif record["source"] != "system":
            raise ValueError("a step's source is not system, user or agent")

    def _call(self, call: Json, results: Sequence[Json]) -> Step:
        step = call_step(call["function_name"], call.get("arguments"), call.get("tool_call_id"))
        # A terminal agent gets one screen, which names no call, for all the calls of a step.
        answers = [each for each in results if each.get("source_call_id") in (step.id, None)]
        output = "\n".join(content_text(each.get("content")) for each in answers)
        if ours := _ours(call):
            if ours["result"] not in get_args(Result):
                raise ValueError("a call's result is of a kind that this release does not know")
            actions = tuple(Action(**each) for each in ours["actions"])
            return evolve(step, text=output, result=ours["result"], actions=actions)
        if answers or step.tool in CLOSING_TOOLS:
            step = evolve(step, text=output, result=result_of(output))
        return with_actions(step, self.context)


def write(transcript: Transcript, name: str, agent: str) -> dict[str, Json]:
    """The trajectory, ready for `json.dump`. `name` is its id, and `agent` the agent's name."""
    proof, usage = transcript.proof, transcript.usage
    groups: dict[str | None, list[Step]] = {None: []}
    for number, step in enumerate(transcript.steps, 1):
        named = evolve(step, id=step.id or f"call-{number}")
        groups.setdefault(step.parent, []).append(named)
    about = {"name": agent, "version": proof.version or "unknown"}
    head = {"schema_version": VERSION, "session_id": name}
    trajectory: dict[str, Json] = {
        **head,
        "trajectory_id": name,
        "agent": _present(**about, model_name=proof.model),
        "steps": _records(groups[None], groups),
        "final_metrics": _present(
            total_prompt_tokens=usage.input_tokens,
            total_cached_tokens=usage.cached_tokens,
            total_completion_tokens=usage.output_tokens,
            total_cost_usd=None if usage.partial else usage.cost,
            extra={"ladder": {"calls": usage.calls}},
        ),
        "extra": {
            "ladder": {
                "ending": asdict(transcript.ending),
                "loaded": list(proof.loaded),
                "unloaded": proof.unloaded,
                **_present(lost=dict(proof.lost) or None),
                "attachments": [asdict(each) for each in transcript.attachments],
            }
        },
    }

    def embed(holder: dict[str, Json], parents: Sequence[str]) -> None:
        for parent in parents:
            steps = waiting.pop(parent, None)
            if steps is not None:
                records = _records(steps, groups)
                child = {**head, "trajectory_id": parent, "agent": about, "steps": records}
                holder.setdefault("subagent_trajectories", []).append(child)
                embed(child, [step.id for step in steps])

    waiting = {parent: steps for parent, steps in groups.items() if parent is not None}
    embed(trajectory, [*(step.id for step in groups[None]), *waiting])
    return trajectory


def _present(**values: Json) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value is not None}


def _records(steps: Sequence[Step], groups: Mapping[str | None, Sequence[Step]]) -> list[Json]:
    """One record for each message, with the calls that followed it in the same turn."""
    records: list[Json] = []
    previous = Step("user")
    for step in steps:
        same_turn = step.turn and (step.turn, step.model) == (previous.turn, previous.model)
        if step.kind != "call" or previous.kind == "user" or not same_turn:
            record = _present(
                step_id=len(records) + 1,
                source="user" if step.kind == "user" else "agent",
                model_name=None if step.kind == "user" else step.model,
                message="" if step.kind == "call" else step.text,
                extra={"ladder": {"turn": step.turn}},
            )
            records.append(record)
        if step.kind == "call":
            _add_call(records[-1], step, step.id in groups)
        previous = step
    return records


def _add_call(record: dict[str, Json], step: Step, delegates: bool) -> None:
    ours = {"result": step.result, "actions": [asdict(action) for action in step.actions]}
    call = {"tool_call_id": step.id, "function_name": step.tool, "arguments": dict(step.args)}
    record.setdefault("tool_calls", []).append({**call, "extra": {"ladder": ours}})
    if step.result != "pending" or step.text or delegates:
        child = [{"trajectory_id": step.id}] if delegates else None
        result = _present(source_call_id=step.id, content=step.text, subagent_trajectory_ref=child)
        record.setdefault("observation", {"results": []})["results"].append(result)
