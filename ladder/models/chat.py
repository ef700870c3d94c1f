"""What the tool loop needs from a model, whichever provider serves it."""

import json
import math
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
def _has_price(model: str, provider: str | None) -> bool:
    try:
        _price(Usage(), model, provider)
    except LookupError:
        return False
    return True


def _price(usage: Usage, model: str, provider: str | None, cache_writes: int = 0) -> float:
    import genai_prices

    read = min(usage.cached_tokens, usage.input_tokens)
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=read,
        cache_write_tokens=min(cache_writes, usage.input_tokens - read),
        output_tokens=usage.output_tokens,
    )
    return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)


def priced(usage: Usage, model: str | None, provider: str | None, cache_writes: int = 0) -> Usage:
    """With the cost at the provider's list price, if the model has one and tokens were counted.

    With no provider, the model's name tells whose it is.
    """
    if not model or not usage.input_tokens or not _has_price(model, provider):
        return usage
    return evolve(usage, cost=_price(usage, model, provider, cache_writes))


@cache
def provider_at(url: str) -> str | None:
    """Whose prices hold at this address, if it is a known provider's."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url).id
    except LookupError:
        return None


def billed(tokens: Mapping[str, Json]) -> float | None:
    """What an answer's `usage` says that it cost, as OpenRouter's does."""
    parts = [tokens.get("cost")]
    if tokens.get("is_byok"):
        # On the user's own key for the model's maker, `cost` is only the router's fee.
        parts.append((tokens.get("cost_details") or {}).get("upstream_inference_cost"))
    known = [part for part in parts if isinstance(part, int | float) and 0 <= part < math.inf]
    return float(sum(known)) if known == parts else None
