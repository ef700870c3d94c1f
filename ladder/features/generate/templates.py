"""What the suite supplies to a drafted pair, around the words that a model wrote."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs
from attrs import evolve, frozen

from ladder.checks.grading import skills_of
from ladder.core import layout
from ladder.core.agent import Skill
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.rules import same_skill
from ladder.core.suite import SIDES, Band, LevelId, Pair, Side, Suite
from ladder.features.drafting.pair_files import Draft
from ladder.features.generate.replies import Written
from ladder.files import yaml


@frozen
class PairTemplate:
    """New pairs of one level take after its run-set."""

    level: LevelId
    fixture: str | None
    trigger: Check | None
    own_trigger: Json
    """The trigger as pair files write it. None where ladder.toml gives it."""
    require: Mapping[Side, tuple[str, ...]]
    """For each side to draft, the criteria that it names."""

    def draft(self, written: Written, band: Band | None) -> Draft:
        sides = {s: evolve(each, require=self.require[s]) for s, each in written.sides.items()}
        return Draft(
            fixture=self.fixture,
            cue=written.cue,
            band=band,
            source="model",
            trigger=self.own_trigger,
            positive=sides.get("positive"),
            negative=sides.get("negative"),
        )


def siblings(suite: Suite, trigger: Check | None) -> list[Skill]:
    """If the trigger is a skill, the others that an agent could choose in its place."""
    own = skills_of(trigger)
    chosen = (each for each in suite.wording.skills if own and not each.manual)
    return [each for each in chosen if not any(same_skill(each.name, name) for name in own)]


def pairs_like(suite: Suite, level: LevelId) -> list[Pair]:
    """The level's run-set, or else its behaviour's."""
    own = (each for each in suite.pairs_in("scenarios") if each.behaviour == level.behaviour)
    return suite.pairs_in("scenarios", level) or list(own)


def template_for(suite: Suite, level: LevelId, fixture: str | None) -> PairTemplate:
    like = pairs_like(suite, level)
    if fixture is None:
        fixtures = Counter(
            pair.scenarios[0].fixture for pair in like or suite.pairs_in("scenarios")
        )
        fixture = max(fixtures, key=fixtures.__getitem__) if fixtures else _only_fixture(suite)
    behaviour = suite.behaviours[level.behaviour]
    trigger, written = (
        (behaviour.trigger, None) if behaviour.trigger else _commonest_trigger(suite, like)
    )
    sides = SIDES if trigger else SIDES[:1]
    require = {side: _always_required(suite, level, side) for side in sides}
    criteria = [*behaviour.require, *(suite.criteria[name] for name in require["positive"])]
    if sides != SIDES and not any(each.action == "block" for each in criteria):
        table = f"behaviours.{level.behaviour}" if level.behaviour else "behaviour"
        raise LadderError(
            f"nothing could fail a draft for {level}, and a model may not write checks; "
            f"give [{table}] a `trigger` or a blocking `require` in ladder.toml"
        )
    for name, why in suite.wording.broken.items():
        if any(same_skill(name, each) for each in skills_of(trigger)):
            raise LadderError(why)
    return PairTemplate(level, fixture, trigger, written, require)


def _only_fixture(suite: Suite) -> str | None:
    names = layout.fixtures_in(suite.files)
    if len(names) > 1:
        raise LadderError(
            f"no pair shows which fixture to use; give --fixture {' or '.join(names)}"
        )
    return next(iter(names), None)


def _commonest_trigger(suite: Suite, pairs: Sequence[Pair]) -> tuple[Check | None, Json]:
    triggers = [pair.scenarios[0].trigger for pair in pairs]
    trigger = max(filter(None, triggers), key=triggers.count, default=None)
    if trigger is None:
        return None, None
    table = yaml.parse(_text(suite, pairs[triggers.index(trigger)])).value
    return trigger, yaml.typed(_lowered(table)["trigger"])


def _always_required(suite: Suite, level: LevelId, side: Side) -> tuple[str, ...]:
    scenarios = [each for each in suite.scenarios(level) if each.side == side]
    # A criterion may read `data:`, which a draft lacks, so it could never decide.
    if not scenarios or any(each.data for each in scenarios):
        return ()
    named = (
        each
        for each in suite.criteria.values()
        if each not in suite.behaviours[level.behaviour].require
    )
    return tuple(c.name for c in named if all(c in each.require for each in scenarios))


def _text(suite: Suite, pair: Pair) -> str:
    return suite.files[pair.path].text.replace("\r\n", "\n")


def _lowered(table: Mapping[str, Json]) -> dict[str, Json]:
    return {key.lower(): value for key, value in table.items()}


def completed_text(suite: Suite, pair: Pair, written: Written) -> str:
    """An unpaired scenario's file with its other side added, and the user's comments kept."""
    [own], [(side, drafted)] = pair.scenarios, written.sides.items()
    text = _text(suite, pair)
    document = yaml.parse(text)
    table = _lowered(document.value)
    shared = _workspace_keys(_lowered(table[own.side]))
    added: dict[str, Json] = {"cue": written.cue} if written.cue and not pair.cue else {}
    added["source"] = "model"
    added[side] = attrs.asdict(drafted, filter=lambda _, value: bool(value)) | shared
    origin = f" The {own.side}'s source is {pair.source}." if pair.source else ""
    block = f"# A model drafted the {side}.{origin}\n{yaml.dump(added)}"
    replaced = {"unpaired", *added}
    if spliced := _spliced(text, document, replaced, block):
        return spliced
    return yaml.dump({k: yaml.typed(v) for k, v in table.items() if k not in replaced}) + block


def _workspace_keys(side: Mapping[str, Json]) -> dict[str, Json]:
    """What a side adds to its workspace. The other side must meet the same, or that is the cue."""
    keys = {"setup": side["setup"]} if yaml.typed(side.get("setup")) else {}
    for key in ("files", "tools"):
        if isinstance(side.get(key), dict):
            # Text stays as it was typed: a file that holds 1.10 must not come to hold 1.1.
            keys[key] = {
                k: v if isinstance(v, str) else yaml.typed(v) for k, v in side[key].items()
            }
    return keys


def _spliced(text: str, document: yaml.Document, replaced: set[str], block: str) -> str | None:
    """Less some top-level keys, with `block` where `unpaired` was. None if it is in flow style."""
    lines = text.splitlines(keepends=True)
    starts = {document.lines[key,] - 1: key for key in document.value if (key,) in document.lines}
    plain = all(lines[number].startswith(key) for number, key in starts.items())
    if not plain or len(starts) < len(document.value):
        return None
    kept, key = [], ""
    for number, line in enumerate(lines):
        key = starts.get(number, key).lower()
        if number in starts and key == "unpaired":
            kept.append(block)
        elif key not in replaced or line.startswith("#"):
            kept.append(line)
    return "".join(kept)
