"""The same trials through `ladder` and three other harnesses."""

from collections.abc import Iterator, Mapping

from benchmarks.bench import Bench, Row, fastest
from benchmarks.peers import Work

TIMES_BELOW = {"inspect-ai": 10, "pydantic-evals": 4, "promptfoo": 2.5}
HARNESSES = ("ladder", *TIMES_BELOW)


def _share(what: str, seconds: Mapping[str, float], most: float) -> Row:
    peer = min(TIMES_BELOW, key=seconds.__getitem__)
    share = seconds["ladder"] / seconds[peer]
    measured = f"{share:.2f} ({seconds['ladder']:.2f} s; {peer} {seconds[peer]:.2f} s)"
    return Row(f"{what}, against the fastest peer", measured, f"at most {most}", share <= most)


def rows(bench: Bench) -> Iterator[Row]:
    few, many = Work(bench, 4), Work(bench, 4 + 300 // bench.shrink)
    small = {name: fastest(few.on(name) for _ in range(3)) for name in HARNESSES}
    extra = {
        name: 1000 * (many.on(name).cpu - small[name].cpu) / (many.trials - few.trials)
        for name in HARNESSES
    }
    for peer, least in TIMES_BELOW.items():
        times = extra[peer] / extra["ladder"]
        measured = f"{times:.1f}x ({extra['ladder']:.2f} ms; {extra[peer]:.2f} ms)"
        yield Row(f"CPU per extra trial, below {peer}", measured, f"{least}x", times >= least)
    yield _share("24 trials, wall time", {name: small[name].wall for name in HARNESSES}, 0.75)
    yield _share("24 trials, CPU", {name: small[name].cpu for name in HARNESSES}, 0.75)
    slow = Work(bench, 100, milliseconds=200)
    seconds = {name: slow.on(name).wall for name in HARNESSES}
    yield _share("600 trials at 200 ms, wall time", seconds, 0.55)
