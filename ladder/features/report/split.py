"""`report --by data.NAME`: each level's scenarios, counted for each value in their data.

Only the run-set's data is read, so neither a value nor an error tells anything of the reserve.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from ladder.core.errors import LadderError, Refused
from ladder.core.fields import Json
from ladder.core.suite import SIDES, Scenario
from ladder.core.text import nearest
from ladder.features.report.scope import Scope
from ladder.features.status.records import LevelReport, ScenarioReport, Split
from ladder.files.blanks import as_id
from ladder.files.table import cell_text
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import task_digests

_DATA = "data."


def split_by(opened: OpenSuite, scope: Scope, by: str) -> Scope:
    if scope.run and scope.run.reserve:
        raise Refused("--by would show the data of held-out scenarios; leave it out for this run")
    name, scenarios = by.removeprefix(_DATA), opened.suite.scenarios()
    if name == by or not any(_values(each.data, name) != [None] for each in scenarios):
        names = dict.fromkeys(_DATA + key for each in scenarios for key in each.data)
        remedy = nearest(_DATA + name, names) if names else "give scenarios a `data:` key"
        raise LadderError(f"--by takes data.NAME, and the run-set has no '{by}'; {remedy}")
    values = {each.id: _values(each.data, name) for each in _unchanged(opened, scope, scenarios)}
    splits = tuple(each for level in scope.cells.values() for each in _splits(level, values))
    return evolve(scope, report=evolve(scope.report, by=by, splits=splits))


def _unchanged(opened: OpenSuite, scope: Scope, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """A run stores no data, and today's says nothing of a task that has been rewritten since."""
    if scope.run is None:
        return list(scenarios)
    met = {id: each.task for id, each in opened.store.planned(scope.run.id).items()}
    today = task_digests(scenarios)
    return [each for each in scenarios if met.get(each.id) == today[each.id]]


def _values(data: Mapping[str, Json], name: str) -> list[str | None]:
    """A list gives each of its items. Dots reach into records, unless a key has them itself."""
    value: Json = data
    for key in [name] if name in data else name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    texts = (as_id(cell_text(each)) for each in (value if isinstance(value, list) else [value]))
    return [*dict.fromkeys(filter(None, texts))] or [None]


def _splits(level: LevelReport, values: Mapping[str, list[str | None]]) -> Iterator[Split]:
    """Those with the largest share of failures first."""
    groups: dict[tuple[str | None, bool], list[ScenarioReport]] = defaultdict(list)
    for each in level.scenarios:
        for value in values.get(each.id, [None]):
            groups[value, each.id not in values].append(each)
    found = [_split(level, value, changed, own) for (value, changed), own in groups.items()]
    yield from sorted(found, key=lambda e: (-e.fail / len(e.scenarios), not e.value, e.value or ""))


def _split(
    level: LevelReport, value: str | None, changed: bool, own: Sequence[ScenarioReport]
) -> Split:
    statuses = Counter(each.status for each in own)
    passes = {s: [e.status == "pass" for e in own if e.id.endswith(f"/{s}")] for s in SIDES}
    return Split(
        tier=level.tier,
        behaviour=level.behaviour,
        level=level.level,
        value=value,
        changed=changed,
        sides={side: (sum(each), len(each)) for side, each in passes.items() if each},
        pass_=statuses["pass"],
        fail=statuses["fail"],
        inconclusive=statuses["inconclusive"],
        stale=statuses["stale"],
        scenarios=tuple(each.id for each in own),
    )
