"""Model calls saved by `--until-decided`: 24 scenarios, 3 reps, 8 calls a trial, 4 at once."""

from collections.abc import Iterator

from benchmarks import suites
from benchmarks.bench import Bench, Row

_CITES = ({"matches": r"ADR \d"},)
# A call takes some time, so that trials overlap as they do against a real model.
_MILLISECONDS = 5


def _saving(bench: Bench, what: str, least: float | None, code: int = 0, **keys) -> Row:
    url = bench.base_url("long-failing" if code else "long", _MILLISECONDS)
    root = suites.new_suite(bench, url, pairs=12, at_once=4, **keys)
    plain = bench.ladder(root, "run", "--freeze", codes=[code]).calls
    # The failures are known from that run. The wording is new, and has not mended them.
    suites.write(root / "wording/instructions.md", suites.INSTRUCTIONS + " Always.")
    decided = bench.ladder(root, "run", "--until-decided", codes=[code]).calls
    measured = f"{plain / decided:.1f}x fewer ({decided} calls; {plain})"
    what = f"`--until-decided`, {what}"
    return (
        Row(what, measured, f"{least}x", plain / decided >= least) if least else Row(what, measured)
    )


def rows(bench: Bench) -> Iterator[Row]:
    yield _saving(bench, "a passing wording", 2)
    yield _saving(bench, "2 known failures", 10, code=1)
    yield _saving(bench, "passing, with a check on the reply", None, require=_CITES)
    yield _saving(bench, "2 known failures, with a check on the reply", None, 1, require=_CITES)
