"""What the tool loop needs from a model, whichever provider serves it."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Protocol

from attrs import evolve, frozen

from ladder.core.fields import Json
from ladder.core.transcript import Cause, Step, Usage


@frozen
class Requested:
    """A tool call as the model asked for it."""

    id: str
    tool: str
    args: Mapping[str, Json]
    malformed: bool = False
    """The arguments were not a JSON object; `args` holds them under `raw`."""

    @classmethod
    def parse(cls, id: str, tool: str, args: Json) -> "Requested":
        try:
            parsed = json.loads(args or "{}") if isinstance(args, str | None) else args
        except (ValueError, RecursionError):
            parsed = None
        if isinstance(parsed, dict):
            return cls(id, tool, parsed)
        return cls(id, tool, {"raw": args}, malformed=True)


@frozen
class Completion:
    text: str = ""
    calls: tuple[Requested, ...] = ()
    model: str | None = None
    usage: Usage = Usage(calls=1)
    cause: Cause | None = None
    """Why the answer is incomplete, if it is."""
    detail: str = ""


class Chat(Protocol):
    """One conversation, kept in the provider's own form so that nothing is lost between turns."""

    def add(self, role: str, text: str) -> None: ...

    async def complete(self) -> Completion:
        """One model turn, which joins the conversation. Raises `Unknown` if there was none."""

    def answer(self, results: Sequence[Step]) -> None:
        """Give the results of the last turn's calls, in order."""


@cache
def _has_price(model: str, provider: str) -> bool:
    try:
        _price(Usage(), model, provider)
    except LookupError:
        return False
    return True


def _price(usage: Usage, model: str, provider: str, cache_writes: int = 0) -> float:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.input_tokens),
        cache_write_tokens=cache_writes,
        output_tokens=usage.output_tokens,
    )
    return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)


def priced(usage: Usage, model: str | None, provider: str, cache_writes: int = 0) -> Usage:
    """With the cost at the provider's list price, if the model has one and tokens were counted."""
    if not model or not usage.input_tokens or not _has_price(model, provider):
        return usage
    return evolve(usage, cost=_price(usage, model, provider, cache_writes))
