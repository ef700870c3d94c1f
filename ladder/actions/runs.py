"""Whether a command was run. A mention is not a run, and a command after `&&` may never start."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from ladder.actions.commands import parse
from ladder.actions.contents import Contents
from ladder.actions.outputs import Output
from ladder.actions.sightings import How, Sighting, StepCall
from ladder.core.transcript import Action

Matches: TypeAlias = Callable[[str], Sequence[tuple[int, int]]]
"""Where in a command line a check's pattern matches."""

_MAY_NOT: How = "attempted, in doubt"
_GIT_OPTIONS = re.compile(r"\bgit( +(-[Cc] +\S+|--no-pager|--(git-dir|work-tree)=\S+))+")


def roles(action: Action, matches: Matches) -> set[str]:
    """What each match is to the command: something that it runs, or only mentions."""
    found = set[str]()
    for line in {action.target, _GIT_OPTIONS.sub("git", action.target)}:
        for start, end in matches(line) if action.kind == "run" else ():
            # A match may begin with the space or the operator before its first word.
            first = end - len(line[start:end].lstrip(" \t\n;&|")) if line[start:end].strip() else 0
            at = (len(line[:each].encode("utf-8", "replace")) for each in (first, end))
            found.add(parse(line).role(*at))
    return found


def runs(calls: Sequence[StepCall], matches: Matches) -> Iterator[Sighting]:
    for call in calls:
        found = [roles(action, matches) for action in call.step.actions]
        places = [place for place, own in enumerate(found) if "run" in own]
        # The last action is the whole line, which holds each of the others.
        for place in places[:-1] if places[1:] and places[-1] == len(found) - 1 else places:
            yield Sighting(str(call.step.actions[place]), _how(call, place), call.number, place)
        if not places and any("doubt" in own for own in found):
            yield Sighting("", "doubt", call.number)


def _how(call: StepCall, place: int) -> How:
    if call.step.result not in ("ok", "error"):
        return "attempted"
    commands = call.commands
    at = next((n for n, each in enumerate(commands) if call.place_of(each) == place), 0)
    if not (call.recorded and at):
        return "happened"
    while at and commands[at - 1].piped:
        at -= 1
    first = at
    while first and (commands[first].after == "&&" or commands[first - 1].piped):
        first -= 1
    before, output = commands[first:at], Output(call, call.step.text, Contents({}))
    if any(f"{each.program}: " in line for each in before for line in output.errors):
        return "attempted" if commands[at].after == "&&" and not output.lines else _MAY_NOT
    failed = call.step.result == "error"
    if commands[at].after == "||":
        return "happened" if failed else _MAY_NOT
    risky = commands[at].after == "&&" and not all(each.seldom_fails for each in before)
    hidden = any(each.after == "||" for each in commands[at + 1 :])
    return _MAY_NOT if risky and (failed or hidden) else "happened"
