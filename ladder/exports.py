"""The public names of `import ladder`."""

from ladder.agents.python import Desk, Reply
from ladder.api import (
    accept,
    apply_criterion,
    dry_run,
    freeze,
    load,
    plan,
    promote,
    regrade,
    reseal,
    reserve_status,
    run,
    run_reserve,
    show,
    status,
)
from ladder.core.agent import Agent, Message, Play, Task, Tier, Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid, LadderError, Refused, SuiteError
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
    Usage,
)
from ladder.core.verdict import Verdict
from ladder.report.record import Report

__all__ = [
    "Action",
    "Agent",
    "Attachment",
    "Check",
    "Desk",
    "Ending",
    "Event",
    "Evidence",
    "Invalid",
    "LadderError",
    "Message",
    "Play",
    "Proof",
    "Refused",
    "Reply",
    "Report",
    "Step",
    "Suite",
    "SuiteError",
    "Task",
    "Tier",
    "Transcript",
    "Unknown",
    "Usage",
    "Verdict",
    "Workspace",
    "accept",
    "apply_criterion",
    "dry_run",
    "freeze",
    "load",
    "plan",
    "promote",
    "regrade",
    "reseal",
    "reserve_status",
    "run",
    "run_reserve",
    "show",
    "status",
]
