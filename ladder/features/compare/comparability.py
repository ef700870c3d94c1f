"""Whether two arms can be compared: they differ, in one thing, and faced the same test."""

import pandas as pd

from ladder.core.text import counted
from ladder.features.doctor.health import kind_of_run
from ladder.features.findings import Finding
from ladder.stats.rows import APART

ALIKE = Finding("arms_differ", "ok", "The change left the wording, model and agent alone.")
_UNDER_TEST = {
    "wording": ("wording",),
    "model": ("model",),
    "agent": ("settings", "agent_version"),
}


def check_arms(
    base: pd.DataFrame, candidate: pd.DataFrame, same_source: bool, may_be_alike: bool
) -> list[Finding]:
    """Each arm is the rows of one level on one tier. A BAD finding makes them unreadable."""
    changes = _changes(base, candidate)
    return [
        _arms_differ(changes, same_source or _recorded(base, candidate), may_be_alike),
        _one_change(base, candidate, changes),
        _same_surface(base, candidate, changes),
        _same("same_judge", "judge", ("checker", "judge_model"), base, candidate),
        _same("same_user", "simulated user", ("user_model",), base, candidate),
        *kind_of_run(base, "The baseline's trials"),
        *kind_of_run(candidate, "The candidate's trials"),
    ]


def _values(rows: pd.DataFrame, column: str) -> set[str]:
    return set(rows[column].unique()) - {""}


def _differ(base: pd.DataFrame, candidate: pd.DataFrame, column: str) -> bool | None:
    """None unless both arms record it."""
    ours, theirs = _values(base, column), _values(candidate, column)
    return ours != theirs if ours and theirs else None


def _changes(base: pd.DataFrame, candidate: pd.DataFrame) -> list[str]:
    changes = [
        thing
        for thing, columns in _UNDER_TEST.items()
        if any(_differ(base, candidate, column) for column in columns)
    ]
    # Another tier is one change, though its model, its settings and its own source all differ.
    if _differ(base, candidate, "delivered") is not None and _differ(base, candidate, "settings"):
        return ["wording", "tier"] if _differ(base, candidate, "delivered") else ["tier"]
    # A policy version names the whole set-up, so it moves whenever any part does.
    if not changes and _differ(base, candidate, "policy_version"):
        return ["policy_version"]
    return changes


def _recorded(base: pd.DataFrame, candidate: pd.DataFrame) -> bool:
    # Base and tuned weights are often served under one model name, so that alone proves nothing.
    return any(_differ(base, candidate, name) is not None for name in ("wording", "policy_version"))


def _arms_differ(changes: list[str], recorded: bool, may_be_alike: bool) -> Finding:
    if changes:
        return Finding("arms_differ", "ok", f"The arms differ in {' and '.join(changes)}.")
    if may_be_alike:
        return ALIKE
    if recorded:
        seen = "Both arms have the same wording, model and policy, so any difference is noise."
        remedy = "Compare two set-ups. Rows from elsewhere can name theirs in `policy_version`."
        return Finding("arms_differ", "BAD", seen, remedy)
    seen = "Nothing in the rows says that the arms differ."
    return Finding("arms_differ", "WARN", seen, "Add `policy_version` to the rows of both.")


def _one_change(base: pd.DataFrame, candidate: pd.DataFrame, changes: list[str]) -> Finding:
    for arm, rows in (("baseline", base), ("candidate", candidate)):
        for column in (*APART, "checker"):
            if (count := len(_values(rows, column))) > 1:
                seen = f"The {arm} mixes {count} values of {column}."
                return Finding("one_change", "BAD", seen, "Give each arm one set-up.")
    if len(changes) > 1:
        seen = f"{len(changes)} things changed ({', '.join(changes)}), and any could be the cause."
        return Finding("one_change", "BAD", seen, "Run an arm that changes only one of them.")
    if not changes and not _recorded(base, candidate):
        seen = "The rows do not say what changed."
        return Finding("one_change", "WARN", seen, "Add `wording` and `model` to the rows of both.")
    return Finding("one_change", "ok", "No second change is recorded.")


def _same_surface(base: pd.DataFrame, candidate: pd.DataFrame, changes: list[str]) -> Finding:
    again = "Run both arms on the same scenarios."
    if _differ(base, candidate, "surface"):
        seen = "The scenarios, fixtures or mock tools changed between the arms."
        return Finding("same_surface", "BAD", seen, again)
    ours, theirs = _prompts(base), _prompts(candidate)
    both = [name for name in ours if name in theirs]
    if reworded := tuple(name for name in both if not ours[name] & theirs[name]):
        seen = f"{len(reworded):,} of {len(both):,} scenarios have another prompt in each arm."
        # Rows that hold the wording in the prompt differ in all of them, and in nothing else.
        if len(reworded) == len(both) and set(changes) <= {"policy_version", "wording"}:
            remedy = "Check that the prompt is what you changed, and that the ids still match."
            return Finding("same_surface", "WARN", seen, remedy)
        return Finding("same_surface", "BAD", seen, again, reworded)
    ids = _values(base, "scenario_id")
    if alone := tuple(sorted(ids ^ _values(candidate, "scenario_id"))):
        seen = f"One arm lacks {counted(len(alone), 'scenario')}, counted there as unknown."
        return Finding("same_surface", "WARN", seen, again, alone)
    return Finding("same_surface", "ok", f"Both arms ran the same {counted(len(ids), 'scenario')}.")


def _prompts(rows: pd.DataFrame) -> dict[str, set[str]]:
    prompts: dict[str, set[str]] = {}
    given = rows[rows["prompt"] != ""]
    for name, prompt in zip(given["scenario_id"], given["prompt"], strict=True):
        prompts.setdefault(name, set()).add(" ".join(prompt.split()))
    return prompts


def _same(
    check: str, thing: str, columns: tuple[str, ...], base: pd.DataFrame, candidate: pd.DataFrame
) -> Finding:
    answers = {column: _differ(base, candidate, column) for column in columns}
    for column in (column for column in reversed(columns) if answers[column]):
        ours, theirs = (", ".join(sorted(_values(arm, column))[:3]) for arm in (base, candidate))
        seen = f"The arms had a different {thing}: {column} was {ours}, then {theirs}."
        return Finding(check, "BAD", seen, f"Pin one {thing}, and use it for both arms.")
    if set(answers.values()) == {None}:
        seen = f"The arms do not both record their {thing}."
        return Finding(check, "WARN", seen, f"Add `{columns[-1]}` to the rows of both.")
    return Finding(check, "ok", f"The {thing}, if any, was the same.")
