"""What a trial took on each side of a comparison, for `compare` and `run --against`."""

from attrs import frozen

from ladder.features import terminal


@frozen
class PerTrial:
    """One arm's trials, and the mean of what one took. None unless known for every scenario."""

    trials: int = 0
    unknown: int = 0
    cost: float | None = None
    tokens: float | None = None
    seconds: float | None = None


def cost_rows(*arms: tuple[str, PerTrial]) -> list[tuple[str, ...]]:
    """A header, and a row for each arm by its name."""
    rows = (
        (
            name,
            f"{arm.trials:,}" + f" ({arm.unknown:,} unknown)" * bool(arm.unknown),
            "not known" if arm.cost is None else _money(arm.cost),
            "not known" if arm.tokens is None else f"{arm.tokens:,.0f}",
            "not known" if arm.seconds is None else terminal.duration(arm.seconds),
        )
        for name, arm in arms
    )
    return [("", "trials", "cost each", "tokens each", "time each"), *rows]


def cost_line(was: PerTrial, now: PerTrial) -> str:
    """What is known of both arms."""
    (_, *heads), (_, *old), (_, *new) = cost_rows(("", was), ("", now))
    known = [
        f"{head.removesuffix(' each')} {before} -> {after}"
        for head, before, after in [*zip(heads, old, new, strict=True)][1:]
        if "not known" not in (before, after)
    ]
    return f"Each trial: {', '.join(known)}." if known else ""


def _money(cost: float) -> str:
    """One trial often costs a cent or less, and whole cents would hide a change in that."""
    return "<$0.0001" if 0 < cost < 0.0001 else f"${cost:,.{4 if cost < 1 else 2}f}"
