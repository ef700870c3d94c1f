"""What `import ladder` offers. Every call also works in a notebook with a running event loop."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from ladder.agents.python import AgentWorkspace, Desk, Reply
from ladder.core.agent import Agent, Message, Play, Task, Tier, Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid, LadderError, Refused, SuiteError, check_choice
from ladder.core.suite import Suite
from ladder.core.transcript import (
    Action,
    Attachment,
    Ending,
    Event,
    Proof,
    Step,
    Transcript,
    Unknown,
    Unseen,
    Usage,
)
from ladder.core.verdict import Verdict
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.dry_run.dry_run import dry_run
from ladder.features.freeze.freeze import freeze
from ladder.features.regrade.regrade import apply_criterion, regrade
from ladder.features.reserve.moves import accept, promote
from ladder.features.reserve.reserve import reseal, reserve_status, run_reserve
from ladder.features.run.run import plan, run
from ladder.features.show.show import show
from ladder.features.status.report import Report
from ladder.features.status.status import status
from ladder.store.opened import Where, open_suite
from ladder.suite.load import load

# These import pandas or other slow libraries, so each is imported when it is first used.
if TYPE_CHECKING:
    from ladder.agents.coding import CliTrial
    from ladder.agents.logs.reading import read_logs
    from ladder.agents.streaming import CliSession, Confinement, Launch, StreamingCli, prove_wording
    from ladder.agents.streams import Like, PendingCalls
    from ladder.features.ablate.ablate import ablate
    from ladder.features.audit.audit import audit
    from ladder.features.compare.compare import compare
    from ladder.features.doctor.doctor import doctor
    from ladder.features.doctor.setup import check_setup
    from ladder.features.generate.generate import generate
    from ladder.features.graded.stored import frame
    from ladder.features.history.history import history, past_wording, wording_diff
    from ladder.features.importing.import_cases import import_cases
    from ladder.features.init.init import init
    from ladder.features.judges.calibrate import calibrate
    from ladder.features.judges.judged_elsewhere import calibrate_table
    from ladder.features.judges.label import label
    from ladder.features.show.criterion import show_criterion
    from ladder.features.tune.tune import tune
else:
    _MODULES = {
        "CliSession": "agents.streaming",
        "CliTrial": "agents.coding",
        "Confinement": "agents.streaming",
        "Launch": "agents.streaming",
        "Like": "agents.streams",
        "PendingCalls": "agents.streams",
        "StreamingCli": "agents.streaming",
        "ablate": "features.ablate.ablate",
        "audit": "features.audit.audit",
        "calibrate": "features.judges.calibrate",
        "calibrate_table": "features.judges.judged_elsewhere",
        "check_setup": "features.doctor.setup",
        "compare": "features.compare.compare",
        "doctor": "features.doctor.doctor",
        "frame": "features.graded.stored",
        "generate": "features.generate.generate",
        "history": "features.history.history",
        "import_cases": "features.importing.import_cases",
        "init": "features.init.init",
        "label": "features.judges.label",
        "past_wording": "features.history.history",
        "prove_wording": "agents.streaming",
        "read_logs": "agents.logs.reading",
        "show_criterion": "features.show.criterion",
        "tune": "features.tune.tune",
        "wording_diff": "features.history.history",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'ladder.api' has no attribute '{name}'")
        return getattr(import_module(f"ladder.{_MODULES[name]}"), name)


__all__ = [
    "Action",
    "Agent",
    "AgentWorkspace",
    "Attachment",
    "Check",
    "CliSession",
    "CliTrial",
    "Confinement",
    "Desk",
    "Ending",
    "Event",
    "Evidence",
    "Invalid",
    "LadderError",
    "Launch",
    "Like",
    "Message",
    "PendingCalls",
    "Play",
    "Proof",
    "Refused",
    "Reply",
    "Report",
    "Step",
    "StreamingCli",
    "Suite",
    "SuiteError",
    "Task",
    "Tier",
    "Transcript",
    "Unknown",
    "Unseen",
    "Usage",
    "Verdict",
    "Workspace",
    "ablate",
    "accept",
    "apply_criterion",
    "audit",
    "calibrate",
    "calibrate_table",
    "check_setup",
    "compare",
    "doctor",
    "dry_run",
    "frame",
    "freeze",
    "generate",
    "history",
    "import_cases",
    "init",
    "label",
    "load",
    "past_wording",
    "plan",
    "promote",
    "prove_wording",
    "read_logs",
    "regrade",
    "report",
    "reseal",
    "reserve_status",
    "run",
    "run_reserve",
    "show",
    "show_criterion",
    "status",
    "tune",
    "wording_diff",
]


class Targets(TypedDict, total=False):
    """The file to write each document to. "-" is stdout."""

    html: Path | str | None
    markdown: Path | str | None
    junit: Path | str | None
    jsonl: Path | str | None
    csv: Path | str | None
    atif: Path | str | None


def report(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    run: int | str | None = None,
    by: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
    **targets: Unpack[Targets],
) -> Report:
    """Write the ladder as it stands, or one run (a number, or "latest"), as documents.

    `by`, such as "data.topic", splits each level by that value of its scenarios' data.

    It stands here because it joins two layers: `features.report` reads, and `documents` draws.
    """
    from ladder.documents import exports, junit, markdown, outputs
    from ladder.features.report import scope as scopes
    from ladder.features.report import split, trials

    for name in targets:
        check_choice("a document", name, list(Targets.__annotations__))
    outputs.check_targets(targets.values())
    with open_suite(suite) as opened, opened.store.unchanging():
        asked = scopes.Asked(as_levels(level), as_names(tier), as_names(behaviour))
        scope = scopes.choose(opened, run, asked)
        scope = scope if by is None else split.split_by(opened, scope, by)
        if target := targets.get("markdown"):
            progress(outputs.write(target, [markdown.render(scope)]))
        if target := targets.get("junit"):
            progress(outputs.write(target, [junit.render(scope)]))
        if target := targets.get("html"):
            from ladder.documents.html.page import report_page
            from ladder.features.report.page import page

            progress(outputs.write(target, [report_page(page(opened, scope))]))
        tabled = targets.get("jsonl") or targets.get("csv")
        rows = trials.graded_records(opened, scope) if tabled else []
        if target := targets.get("jsonl"):
            progress(outputs.write_lines(target, rows))
        if target := targets.get("csv"):
            progress(outputs.write(target, [exports.as_csv(rows)], "utf-8-sig"))
        if target := targets.get("atif"):
            drawn = (exports.trajectory(*each) for each in trials.transcripts(opened, scope))
            progress(outputs.write_trajectories(target, drawn))
    return scope.report
