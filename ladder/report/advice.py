"""The command that a user most likely wants next."""

import shlex

from ladder.core.suite import Suite
from ladder.core.transcript import LOST
from ladder.report.record import LevelReport, Report


def _at(level: LevelReport) -> str:
    return f"--level {level.level} --tier {shlex.quote(level.tier)}"


def next_command(suite: Suite, report: Report) -> str:
    undecided = [
        s for each in report.levels if each.status == "inconclusive" for s in each.scenarios
    ]
    if any(each.pending or each.cause in LOST for each in undecided):
        return "ladder run --resume"
    if any(each.cause == "judge" for each in undecided):
        return "ladder regrade"
    several = len({each.tier for each in report.levels if each.run}) > 1
    for wanted in ("fail", "inconclusive"):
        for level in (each for each in report.levels if each.status == wanted and each.run):
            id = next(each.id for each in level.scenarios if each.status == wanted)
            return f"ladder show {shlex.quote(id)}" + f" --tier {shlex.quote(level.tier)}" * several
    if report.uncounted == "draft":
        return "ladder run --freeze"
    tier = next((each for each in report.levels if each.result), report.levels[0]).tier
    own = [each for each in report.ladder if each.tier == tier]
    if report.uncounted:
        return f"ladder run {_at(report.levels[0])}"
    if open_level := next((each for each in own if each.status != "clear"), None):
        if open_level.holds and open_level.passes >= open_level.needed > 0:
            return "calibrate the judge, as above"
        return f"ladder run {_at(open_level)}"
    done = {each.level for each in report.reserve if each.tier == tier}
    for level in own:
        if level.level not in done and suite.pairs_in("reserve", level.level):
            return f"ladder reserve run {_at(level)}, and after that ladder audit LOGS"
    return "ladder audit LOGS"
