"""ladder.toml. Each table is read by itself, so that one mistake hides no other."""

import re
from collections.abc import Iterator, Mapping

import attrs
from attrs import Factory, define

from ladder.agents.tools import BUILT_IN
from ladder.core.agent import Agent, MockTool, Tier
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.files import File
from ladder.core.suite import Level, SimulatedUser
from ladder.core.text import nearest
from ladder.suite import schema
from ladder.suite.registry import extension
from ladder.suite.source import Source

_TABLES = ("behaviour", "behaviours", "levels", "tiers", "tools", "mcp", "wording", "files", "user")
_FOLDER = re.compile(r"(?!(criteria|level-\d+)$)\w[\w.-]*", re.IGNORECASE)
_COMMON = attrs.fields_dict(schema.TierTable)


@define
class Config:
    """A name that is there with a mistake in it maps to None, so that nothing else blames it."""

    behaviours: dict[str, schema.BehaviourTable | None] = Factory(dict)
    """By key."""
    levels: dict[int, Level | None] = Factory(dict)
    tiers: dict[str, Tier | None] = Factory(dict)
    tools: dict[str, MockTool | None] = Factory(dict)
    mcp: dict[str, schema.ServerTable] = Factory(dict)
    wording: schema.WordingTable = schema.WordingTable()
    files: schema.FilesTable = schema.FilesTable()
    user: SimulatedUser | None = None
    readable: bool = True


def read_config(source: Source, file: File) -> Config:
    written = source.toml(file)
    if written is None:
        return Config(readable=False)
    for key in written.keys() - _TABLES:
        source.note(f"unknown table; {nearest(key, _TABLES)}", key)
    config = Config()
    for key, table in _tables(source, written, "levels", "[levels.1]"):
        if not re.fullmatch(r"[1-9][0-9]{0,3}", key):
            source.note("a level is named by its number, as in [levels.1]", "levels", key)
            continue
        level = source.build(table, schema.LevelTable, "levels", key)
        config.levels[int(key)] = Level(int(key), **attrs.asdict(level)) if level else None
    _behaviours(source, written, config)
    for name, table in _tables(source, written, "tiers", '[tiers.NAME] with agent = "..."'):
        config.tiers[name] = _tier(source, name, table, config.levels)
    for name, table in _tables(source, written, "tools", ""):
        config.tools[name] = None
        if tool := source.build(table, schema.ToolTable, "tools", name):
            with source.noting("tools", name):
                config.tools[name] = mock_tool(MockTool(name), tool)
    for name, table in _tables(source, written, "mcp", ""):
        if server := source.build(table, schema.ServerTable, "mcp", name):
            config.mcp[name] = server
    wording = source.build(written.get("wording"), schema.WordingTable, "wording")
    config.wording = wording or config.wording
    config.files = source.build(written.get("files"), schema.FilesTable, "files") or config.files
    if "user" in written and (user := source.build(written["user"], schema.UserTable, "user")):
        config.user = SimulatedUser(user.tier, user.max_turns)
        if user.tier not in config.tiers:
            source.note(f"no such tier; {nearest(user.tier, config.tiers)}", "user", "tier")
    return config


def table_of(key: str) -> tuple[str, ...]:
    """Where a behaviour stands in ladder.toml."""
    return ("behaviours", key) if key else ("behaviour",)


def _behaviours(source: Source, written: Mapping[str, Json], config: Config) -> None:
    tables: dict[str, Json] = {}
    if "behaviour" in written or not written.get("behaviours"):
        tables[""] = written.get("behaviour")
    for key, table in _tables(source, written, "behaviours", ""):
        if not _FOLDER.fullmatch(key):
            remedy = "use letters, digits, _, . and -, and not `criteria` or `level-N`"
            source.note(f"is also a folder's name, so {remedy}", "behaviours", key)
        elif table.get("name", key) != key:
            source.note("must be the table's name, or be left out", *table_of(key), "name")
        else:
            tables[key] = {"name": key} | table
    names = set()
    for key, table in tables.items():
        at = table_of(key)
        behaviour = config.behaviours[key] = source.build(table, schema.BehaviourTable, *at)
        if behaviour:
            if behaviour.name.casefold() in names:
                source.note("has the name of another behaviour; rename one", *at)
            names.add(behaviour.name.casefold())
            for number in behaviour.levels.keys() - map(str, config.levels):
                source.note(f"no such level; {nearest('', config.levels)}", *at, "levels", number)


def own_levels(config: Config, behaviour: schema.BehaviourTable) -> dict[int, Level]:
    levels = {number: level for number, level in sorted(config.levels.items()) if level}
    for number, table in behaviour.levels.items():
        own = attrs.asdict(table, filter=lambda _, value: value is not None)
        levels[int(number)] = attrs.evolve(levels[int(number)], **own)
    return levels


def _tables(
    source: Source, written: Mapping[str, Json], key: str, example: str
) -> Iterator[tuple[str, dict[str, Json]]]:
    tables = written.get(key, {})
    if not isinstance(tables, dict) or (example and not tables):
        source.note(f"add a table such as {example or f'[{key}.NAME]'}", key)
        return
    for name, table in tables.items():
        if isinstance(table, dict):
            yield name, table
        else:
            source.note(f"belongs in a table, as in [{key}.NAME]", key, name)


def mock_tool(tool: MockTool, table: schema.ToolTable) -> MockTool:
    if tool.name in BUILT_IN or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
        raise Invalid("rename it: use letters, digits, _ and -, and no built-in tool's name")
    parameters = {"type": "object", **(table.parameters or tool.parameters)}
    return MockTool(tool.name, table.description or tool.description, parameters, table.returns)


def _tier(
    source: Source, name: str, table: dict[str, Json], levels: Mapping[int, Level | None]
) -> Tier | None:
    at = ("tiers", name)
    shared = source.build({k: v for k, v in table.items() if k in _COMMON}, schema.TierTable, *at)
    agent: Agent | None = None
    if isinstance(table.get("agent"), str):
        with source.noting(*at, "agent"):
            agent = _agent(source, extension("agents", table["agent"].lower()), table, at)
    if shared is None or agent is None:
        return None
    reps = {}
    for key, own in shared.levels.items():
        if not key.isdecimal() or int(key) not in levels:
            source.note(f"no such level; {nearest('', levels)}", *at, "levels", key)
        elif (level := levels[int(key)]) and own.reps < level.reps:
            message = f"a tier may take more reps than the level's {level.reps}, but not fewer"
            source.note(message, *at, "levels", key, "reps")
        else:
            reps[int(key)] = int(own.reps)
    concurrency = shared.concurrency or agent.concurrency
    return Tier(name, agent, shared.max_turns, concurrency, shared.timeout, shared.retries, reps)


def _agent(
    source: Source, kind: type[Agent], table: dict[str, Json], at: tuple[str, str]
) -> Agent | None:
    own = attrs.fields_dict(kind)  # type: ignore[arg-type]
    for key in table.keys() - own.keys() - _COMMON.keys():
        source.note(f"unknown key; {nearest(key, [*own, *_COMMON])}", *at, key)
    return source.build({key: value for key, value in table.items() if key in own}, kind, *at)
