"""The name or `args` of a `tool` check that no call would match, so that `not` would always pass.

`args` are compared for equality, so `{amount: {gt: 200}}` asks for an amount that is a mapping.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ladder.actions.calls import is_known
from ladder.checks.actions import ToolCheck
from ladder.core import mcp
from ladder.core.agent import MockTool
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.text import nearest

_OPERATOR = re.compile(
    r"\$\w+|[<>=!~]+|[gl]t?e|[gl]t|[gl]eq|n?eq|ne|n?in|not|(not)?(equals?|contains?|in|like)|"
    r"(greater|less|more|fewer)(than)?(orequal(to)?)?|above|below|over|under|at(least|most)|"
    r"(exclusive)?(min|max)(imum)?|between|range|(one|any|all)of|any|includes?|exists|"
    r"(starts|ends)with|match(es)?|regexp?|pattern|glob"
)
_COMPARISON = re.compile(r"\s*([<>]=?|!=)\s*-?[\d.]+\s*")
_TYPES: dict[type, str] = {str: "string", dict: "object"}
_NO_OPERATORS = (
    "`args` are compared for equality and take no operator, so no call would match; use "
    "`args_schema`, or if the tool takes this very value, give its type in [tools]"
)


def _field(schema: Json, key: str) -> Json:
    return schema.get(key) if isinstance(schema, Mapping) else None


def _with_schemas(
    checks: Iterable[Check], tools: Iterable[MockTool]
) -> Iterator[tuple[Mapping[str, Json], Json]]:
    schemas = {tool.name: tool.parameters for tool in tools}
    return ((c.args, schemas.get(c.name)) for c in checks if isinstance(c, ToolCheck))


def _types(schema: Json) -> set[str]:
    """The JSON types that a schema allows. Empty if it does not say."""
    inner = [_types(each) for key in ("anyOf", "oneOf") for each in _listed(schema, key)]
    if not all(inner):
        return set()
    of_values = {_TYPES.get(type(each), "number") for each in _listed(schema, "enum")}
    return of_values.union(map(str, _listed(schema, "type")), *inner)


def _listed(schema: Json, key: str) -> list[Json]:
    value = _field(schema, key)
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def _operators(args: Mapping[str, Json], schema: Json) -> Iterator[Invalid]:
    for name, value in args.items():
        own = _field(_field(schema, "properties"), name)
        types = _types(own)
        if isinstance(value, Mapping):
            words = [re.sub(r"[ _-]", "", str(key).lower()) for key in value]
            undeclared = not (types or _field(own, "properties") or _field(own, "$ref"))
            operators = undeclared and words and all(map(_OPERATOR.fullmatch, words))
            if operators or (types and "object" not in types):
                yield Invalid(_NO_OPERATORS, f"{name}: {value}")
            elif undeclared or _field(own, "properties"):
                yield from _operators(value, own)
        elif isinstance(value, str) and "string" not in types and _COMPARISON.fullmatch(value):
            yield Invalid(_NO_OPERATORS, f"{name}: {value}")


def check_operators(check: Check, tools: Iterable[MockTool]) -> None:
    """Raise `Invalid` for a comparison, unless the tool is declared to take such a value."""
    for args, schema in _with_schemas(check.walk(), tools):
        for mistake in _operators(args, schema):
            raise mistake


def as_declared(checks: Iterable[Check], servers: Sequence[mcp.Server]) -> Iterator[MockTool]:
    """The real tools that these checks name, each under the check's name for it."""
    for name in (check.name for check in checks if isinstance(check, ToolCheck)):
        yield from (MockTool(name, "", tool.parameters) for _, tool in mcp.named(name, servers))


def check_real(
    checks: Iterable[Check], mocks: Iterable[MockTool], servers: Sequence[mcp.Server]
) -> None:
    """With real servers, raise `Invalid` for a name that means no tool, or several."""
    own = [check for check in checks if isinstance(check, ToolCheck)] if servers else []
    mocked = [tool.name for tool in mocks]
    for name in (check.name for check in own):
        real = [server.full_name(tool.name) for server, tool in mcp.named(name, servers)]
        meanings = len(real) + (name in mocked or is_known(name))
        if meanings > 1:
            problem = "a `tool` check has a name that several tools share; write it in full"
            raise Invalid(problem, f"{name}; a server's is {' or '.join(real)}")
        if not meanings:
            names = [*mocked, *(tool.name for each in servers for tool in each.listing.tools)]
            problem = (
                "a `tool` check names a tool that no server has; `ladder freeze` finds new ones"
            )
            raise Invalid(problem, f"{name}; {nearest(name.rpartition('__')[2], names)}")
    check_names(own, as_declared(own, servers))


def check_names(checks: Iterable[Check], tools: Iterable[MockTool]) -> None:
    """Raise `Invalid` for an argument that is not among those that its tool declares."""
    schemas = {tool.name: tool.parameters for tool in tools}
    for check in (each for each in checks if isinstance(each, ToolCheck)):
        schema, rule = schemas.get(check.name), check.args_schema
        args = [*check.args, *(_field(rule, "properties") or ()), *_listed(rule, "required")]
        known = _field(schema, "properties")
        if not known or _field(schema, "additionalProperties"):
            continue
        for name in (name for name in args if name not in known):
            problem = "a `tool` check names an argument that the tool does not take"
            raise Invalid(problem, f"{name}; {nearest(name, known)}")
