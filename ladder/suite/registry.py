"""The installed kinds of agent and check, found through entry points."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import attrs

from ladder.core.agent import Agent
from ladder.core.errors import Invalid
from ladder.core.text import nearest


@cache
def registered(group: str) -> Mapping[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"ladder.{group}")}


def extension(group: str, name: str) -> Any:
    """The class of an agent or a check."""
    if name not in registered(group):
        raise Invalid(f"unknown {group[:-1]}; {nearest(name, registered(group))}", name)
    return attrs.resolve_types(registered(group)[name].load())


def registered_name(instance: object) -> str:
    """The name that a suite uses for this agent or check. Empty for a helper that has none."""
    kind: type = type(instance)
    return _name_of(kind)


@cache
def _name_of(kind: type) -> str:
    package = kind.__module__.partition(".")[0]
    points = registered("agents" if issubclass(kind, Agent) else "checks").values()
    # Loading an entry point imports its module, so the likely ones are tried first.
    likely = sorted(points, key=lambda p: (p.module != kind.__module__, package not in p.module))
    return next((point.name for point in likely if point.load() is kind), "")
