"""Another tool's table of results, and which of its columns plays each role."""

from collections.abc import Mapping, Sequence

from attrs import Factory, frozen

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.features.graded.scores import Scale
from ladder.files.table import Table
from ladder.stats.rows import COLUMNS, MARKERS, ROUTE

NAMES: Mapping[str, Sequence[str]] = {
    **{name: [name] for name in (*COLUMNS, "markers", "judge_status")},
    "scenario_id": [
        "scenario_id",
        "task_id item_id",
        "sample_id case_id test_id question_id problem_id instance_id example_id",
        "scenario task item case",
        "id",
    ],
    "reward": ["reward score", "passed pass success correct is_correct", "outcome result grade"],
    "error": ["error", "error_message", "error_msg", "exception", "is_error"],
    "status": ["status", "run_status"],
    "model": ["model", "model_id", "model_name"],
    "run": ["run", "run_id"],
    "pair": ["pair", "pair_id"],
    "rep": ["rep", "trial", "epoch", "rollout_index"],
    "prompt": ["prompt", "input", "question", "query"],
    "reply": ["reply", "final_text", "response", "completion", "output"],
    "messages": ["messages", "traj", "trajectory"],
}
"""The names to look for in a file for each column, best first. Names in one string rank equally."""


@frozen
class Layout:
    """The user's `--column`, `--max-score` and `--pass-at` options for a file."""

    columns: Mapping[str, str] = Factory(dict)
    """The file's name for each of the frame's columns."""
    scale: Scale = Scale()


@frozen
class GradedTable:
    table: Table
    layout: Layout

    def find(self, name: str) -> str | None:
        flag = f"--column {name}=NAME"
        if chosen := self.layout.columns.get(name):
            if (name, chosen) == ("error", "none"):
                return None
            chosen = MARKERS + chosen if MARKERS + chosen in self.table.columns else chosen
            return self.table.column(flag=flag, chosen=chosen)
        # In most files `expected` is the right answer, and no skill's name.
        if name in ROUTE and not self.find("behaviour"):
            return None
        for names in map(str.split, NAMES[name]):
            # Two columns that hold the same values are not ambiguous.
            found = self.table.named(*names)
            if any(self._raw(each) != self._raw(found[0]) for each in found[1:]):
                return self.table.column(*names, flag=flag)
            if found:
                return found[0]
        return None

    def need(self, name: str) -> str:
        usual = " ".join(NAMES[name][:2]).split()[:3]
        return self.find(name) or self.table.column(*usual, flag=f"--column {name}=NAME")

    def _raw(self, column: str | None) -> list[Json]:
        return [row.cells.get(column or "") for row in self.table.rows]

    def values(self, name: str) -> list[Json]:
        return self._raw(self.find(name))

    def texts(self, name: str) -> list[str]:
        """The cells of a column of ids, names or words."""
        column = self.find(name)
        return [row.id(column) for row in self.table.rows]

    def mistake(self, index: int, column: str, problem: object) -> LadderError:
        return self.table.mistake(self.table.rows[index], f"{column}: {problem}")
