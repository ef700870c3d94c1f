"""Pair files and criterion files to records, checked against the rest of the suite."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

import attrs
from attrs import Factory, evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.checks.judge import Judge
from ladder.core import layout
from ladder.core.agent import MockTool
from ladder.core.check import Check
from ladder.core.errors import Invalid, Mistake
from ladder.core.files import File, Tree
from ladder.core.mcp import Server
from ladder.core.rules import same_skill
from ladder.core.suite import (
    SIDES,
    Criterion,
    Example,
    Folder,
    Pair,
    Scenario,
    Side,
)
from ladder.core.text import nearest
from ladder.suite import arguments, meaning, schema
from ladder.suite.config import Config, mock_tool
from ladder.suite.registry import registered
from ladder.suite.source import Source
from ladder.suite.structure import inside_path, structure


def read_criterion(source: Source, file: File) -> Criterion | None:
    name = PurePosixPath(source.path).stem
    written = source.yaml(file, schema.CriterionFile)
    if written is None:
        return None
    if written.name not in (None, name):
        source.note(f"must be the file's name, {name}, or be left out", "name", found=written.name)
    settings = attrs.asdict(written, recurse=False)
    if isinstance(written.check, Judge) and written.required_evidence and not written.check.of:
        shown = dict.fromkeys(["transcript", *written.required_evidence])
        settings["check"] = evolve(written.check, of=tuple(shown))
    settings.update(name=name, review_by=written.review_by or "")
    return Criterion(**settings)


@frozen
class PairContext:
    """What a pair may refer to."""

    config: Config
    criteria: Mapping[str, Criterion | None]
    fixtures: Mapping[str, Tree]
    servers: tuple[Server, ...] = ()
    past: bool = False
    """The files are of an earlier time, so nobody could mend what they leave unsaid."""
    unsaid: set[int] = Factory(set)
    """The `id` of each check that was reported for that. Many pairs may share one."""

    def require(
        self, source: Source, written: Iterable[schema.Requirement], *at: str | int
    ) -> Iterator[Criterion]:
        for index, each in enumerate(written):
            with source.noting(*at, "require", index):
                if each.check:
                    self.validate(source, each.check, *at, "require", index)
                    yield Criterion(each.name, each.check)
                elif each.name in self.criteria:
                    yield from filter(None, [self.criteria[each.name]])
                elif each.name in registered("checks"):
                    yield Criterion(each.name, structure(each.name, Check))
                else:
                    remedy = nearest(each.name, self.criteria)
                    raise Invalid(f"no such criterion in scenarios/criteria; {remedy}", each.name)

    def validate(self, source: Source, check: Check | None, *at: str | int) -> None:
        for tier in (tier for each in (check.walk() if check else ()) for tier in each.tiers()):
            if self.config.readable and tier not in self.config.tiers:
                source.note(f"no such tier; {nearest(tier, self.config.tiers)}", *at, found=tier)
        if check:
            with source.noting(*at):
                meaning.check_form(check, condition=at == ("applies_when",))
        if check and self.config.readable:
            with source.noting(*at):
                mocks = filter(None, self.config.tools.values())
                real = arguments.as_declared(check.walk(), self.servers)
                arguments.check_operators(check, [*real, *mocks])


def distinct(criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    """Each criterion once, and each under a name of its own."""
    named: dict[str, Criterion] = {}
    for criterion in criteria:
        name, number = criterion.name, 1
        while name in named and named[name].check != criterion.check:
            number += 1
            name = f"{criterion.name} ({number})"
        first = named.setdefault(name, criterion if number == 1 else evolve(criterion, name=name))
        if first.turns != criterion.turns:
            turns = {*(first.turns or [0]), *(criterion.turns or [0])}
            named[name] = evolve(first, turns=tuple(sorted(turns)))
    return tuple(named.values())


def _cannot_belong(scenario: Scenario) -> str:
    if scenario.side == "positive" or scenario.trigger is None:
        return "is only for a negative with a trigger; remove it"
    checks = scenario.trigger.walk()
    if any(isinstance(c, SkillCheck) and same_skill(c.name, scenario.belongs_to) for c in checks):
        return "names the skill that this negative must not use; name the one that it is for"
    return ""


@frozen
class PairReader:
    source: Source
    context: PairContext
    behaviour: schema.BehaviourTable | None
    """None if its table has a mistake."""
    always: tuple[Criterion, ...]
    """What the behaviour requires of every scenario."""

    def read(self, file: File, folder: Folder, level: int) -> Pair | None:
        source = self.source
        written = source.yaml(file, schema.PairFile)
        if written is None:
            return None
        if written.fixture is not None and written.fixture not in self.context.fixtures:
            remedy = nearest(written.fixture, self.context.fixtures)
            source.note(
                f"no such folder with files in fixtures/; {remedy}",
                "fixture",
                found=written.fixture,
            )
        self.context.validate(source, written.trigger, "trigger")
        trigger = written.trigger or (self.behaviour.trigger if self.behaviour else None)
        sides = [side for side in SIDES if getattr(written, side)]
        if not sides:
            source.note("has no side; add `positive:` and `negative:`, each with a `prompt:`")
        elif len(sides) == 1 and trigger and not written.unpaired.strip():
            other = "negative" if written.positive else "positive"
            source.note(f"has no {other}; add one, or give the reason in `unpaired:`")
        name = layout.pair_name(source.path)
        scenarios = tuple(self._scenario(name, level, written, side, trigger) for side in sides)
        # A draft's turns came from a log, and refusing it would lose the audit that found it.
        audited = folder == "inbox" and written.source == "production"
        for scenario in () if self.context.past or audited else scenarios:
            self._note_misleading(scenario)
        return Pair(
            name,
            level,
            folder,
            source.path,
            scenarios,
            written.cue,
            written.band,
            written.source,
            written.pinned,
            written.unpaired,
        )

    def _note_misleading(self, scenario: Scenario) -> None:
        with self.source.noting(scenario.side):
            meaning.check_messages(scenario)
            meaning.check_trigger(scenario.trigger)
        for check, mistake in meaning.unsaid_replies(scenario):
            if id(check) not in self.context.unsaid:
                self.context.unsaid.add(id(check))
                self.source.note(str(mistake), scenario.side, found=mistake.found)

    def _scenario(
        self, name: str, level: int, pair: schema.PairFile, side: Side, trigger: Check | None
    ) -> Scenario:
        source, config = self.source, self.context.config
        own: schema.SideTable = getattr(pair, side)
        before = len(source.mistakes)
        shared = self.context.require(source, pair.require)
        whole = [*self.always, *shared, *self.context.require(source, own.require, side)]
        turns, at = (own.turns, (side, "turns")) if own.turns else (pair.turns, ("turns",))
        require = distinct([*whole, *self._by_turn(turns, side, trigger, at)])
        blocks = trigger or any(each.action == "block" for each in require)
        sound = len(source.mistakes) == before and all(self.context.criteria.values())
        if self.behaviour and sound and not blocks:
            source.note("nothing can fail it; add a trigger or a blocking `require`", side)
        if (own.user or pair.user) and config.readable and not config.user:
            source.note('needs a tier to play it: add [user] with tier = "NAME"', side, "user")
        fixture = self.context.fixtures.get(pair.fixture or "", {})
        scenario = Scenario(
            pair=name,
            side=side,
            level=level,
            prompt=own.prompt,
            fixture=pair.fixture,
            fixture_files=fixture,
            files=self._files(pair.files, fixture) | self._files(own.files, fixture, side),
            setup=pair.setup + own.setup,
            tools=self._tools(pair, own, side),
            turns=tuple(each.user for each in turns),
            user=own.user or pair.user,
            within=self.behaviour.within if self.behaviour else None,
            trigger=trigger,
            require=require,
            data={**pair.data, **own.data},
            pinned=pair.pinned,
            compliant=own.compliant,
            follows=own.follows,
            examples=(
                *(Example("pass", each.moves, each.log) for each in own.must_pass),
                *(Example("fail", each.moves, each.log) for each in own.must_fail),
            ),
            belongs_to=own.belongs_to or "",
            stop_when_decided=bool(self.behaviour and self.behaviour.stop_when_decided),
            servers=self.context.servers,
            trigger_on={n: t.trigger for n, t in enumerate(turns, 2) if t.trigger is not None},
        )
        with source.noting(side):
            meaning.check_data(scenario)
        if scenario.belongs_to and self.behaviour and (why := _cannot_belong(scenario)):
            source.note(why, side, "belongs_to")
        with source.noting(side):
            arguments.check_names(scenario.checks(), scenario.tools)
            arguments.check_real(scenario.checks(), scenario.tools, scenario.servers)
        return scenario

    def _by_turn(
        self,
        turns: Sequence[schema.TurnTable],
        side: Side,
        trigger: Check | None,
        at: tuple[str, ...],
    ) -> Iterator[Criterion]:
        """What the turns require. Their other mistakes are noted on the way."""
        within = self.behaviour.within if self.behaviour else None
        for index, turn in enumerate(turns):
            number = index + 2
            require = list(self.context.require(self.source, turn.require, *at, index))
            yield from (evolve(each, turns=(number,)) for each in require)
            with self.source.noting(*at, index):
                if within and within < number and (require or turn.trigger is not None):
                    raise Invalid("`within` ends the trial before this turn; raise or remove it")
                for each in require:
                    meaning.check_in_turn(each)
                if turn.trigger is not None and self.behaviour:
                    meaning.check_turn_trigger(trigger, turn.trigger, side)

    def _files(self, written: Mapping[str, str], fixture: Tree, *at: str) -> dict[str, File]:
        files = {}
        for name, text in written.items():
            with self.source.noting(*at, "files", name):
                path = PurePosixPath(inside_path(name))
                if any(str(folder) in fixture or str(folder) in written for folder in path.parents):
                    raise Invalid("lies beneath a file or a link; choose another path")
                old = fixture.get(str(path))
                kind = "executable" if old and old.kind == "executable" else "file"
                files[str(path)] = File(text.encode("utf-8", "replace"), kind)  # type: ignore[arg-type]
        return files

    def _tools(
        self, pair: schema.PairFile, own: schema.SideTable, side: Side
    ) -> tuple[MockTool, ...]:
        config = self.context.config
        tools = dict(config.tools)
        for at, overrides in (((), pair.tools), ((side,), own.tools)):
            for name, override in overrides.items():
                with self.source.noting(*at, "tools", name):
                    if config.readable and name not in tools and not override.table.description:
                        remedy = nearest(name, tools)
                        raise Invalid(f"no such [tools] table, and no description here; {remedy}")
                    tools[name] = mock_tool(tools.get(name) or MockTool(name), override.table)
        return tuple(tool for tool in tools.values() if tool)


def read_pairs(
    files: Tree,
    context: PairContext,
    always: Mapping[str, tuple[Criterion, ...]],
    mistakes: list[Mistake],
) -> Iterator[Pair]:
    config = context.config
    taken: dict[str, str] = {}
    for path, file in files.items():
        if path == layout.CONFIG or layout.fixture_of(path) or layout.is_criterion(path):
            continue
        source = Source(path, mistakes)
        found = layout.place_of_pair(path)
        if not found:
            between = "BEHAVIOUR/" * any(config.behaviours)
            source.note(
                f"would never run; a pair is {path.split('/')[0]}/{between}level-N/NAME.yaml"
            )
            continue
        folder, (key, level) = found
        if config.readable and key not in config.behaviours:
            mistakes.append(Mistake(path.rpartition("/")[0], _no_behaviour(folder, key, config)))
            continue
        if config.levels and level not in config.levels:
            message = f"has no level; add [levels.{level}] to ladder.toml"
            mistakes.append(Mistake(path.rpartition("/")[0], message))
        # Case is folded, since two such files cannot both be checked out on macOS.
        other = taken.setdefault(layout.pair_name(path).casefold(), path)
        if other != path:
            # `git checkout` after a promotion brings one back, and leaves the other.
            remedy = "delete one, as they are the same" if files[other] == file else "rename one"
            source.note(f"has the same name as {other}; {remedy}")
        reader = PairReader(source, context, config.behaviours.get(key), always.get(key, ()))
        if pair := reader.read(file, folder, level):
            yield pair


def _no_behaviour(folder: str, key: str, config: Config) -> str:
    if not key:
        return f"would never run, as there is no [behaviour]; move it to {folder}/BEHAVIOUR/"
    named = list(filter(None, config.behaviours))
    remedy = nearest(key, named) if named else f"or move it up to {folder}/"
    return f"would never run; add [behaviours.{key}] to ladder.toml; {remedy}"
