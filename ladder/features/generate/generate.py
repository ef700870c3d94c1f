"""`ladder generate`: a model drafts pairs, and those that pass the filters go to inbox/."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import get_args

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import Invalid, LadderError, check_above_zero, check_choice
from ladder.core.fields import Json
from ladder.core.suite import Band, LevelId, Pair, Side, Suite
from ladder.core.transcript import FATAL, LOST, Unknown, Usage
from ladder.features.arguments import Levels, as_levels
from ladder.features.drafting import completing
from ladder.features.drafting.model import DraftingModel, ReserveScreen
from ladder.features.drafting.pair_files import PairFiles, check_fixture, pair_name
from ladder.features.generate import prompts
from ladder.features.generate.filters import DraftFilter
from ladder.features.generate.replies import Written, excerpt, find_drafts, texts_of, validated
from ladder.features.generate.templates import PairTemplate, completed_text, template_for
from ladder.store.opened import Where, open_suite
from ladder.suite import edits

BANDS: tuple[Band, ...] = get_args(Band)
DEFAULT_COUNT = 6
_PER_REQUEST = 4
"""A longer reply is more often cut short, and then all its drafts are lost."""


@frozen
class Kept:
    path: str
    level: int
    band: Band | None
    completes: str | None = None
    """The unpaired scenario's pair, whose place it takes once it is accepted."""


@frozen
class Dropped:
    place: str
    reason: str
    excerpt: str = ""
    """Empty where it could give away a reserve pair."""


@frozen
class Generated:
    tier: str
    asked: int
    kept: tuple[Kept, ...]
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]
    usage: Usage
    stopped: str
    """Why the rest was not asked for."""
    exit_code: int


def generate(
    suite: Where = None,
    level: Levels = None,
    tier: str | None = None,
    *,
    band: Band | Sequence[Band] = (),
    count: int | None = None,
    fixture: str | None = None,
    unpaired: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Generated:
    """Draft `count` pairs for each level, or with `unpaired` the other side of that many."""
    bands = [band] if isinstance(band, str) else band
    for each in bands:
        check_choice("band", each, BANDS)
    check_above_zero(count=count)
    with open_suite(suite, inbox=True) as opened:
        suite, levels = opened.suite, opened.suite.ladder((), as_levels(level))
        if unpaired and (bands or fixture):
            raise LadderError("--unpaired keeps each scenario's band and fixture; drop those flags")
        check_fixture(suite, fixture)
        templates = [] if unpaired else [template_for(suite, n, fixture) for n in levels]
        alone = [pair for n in levels for pair in _unpaired(suite, n)[:count] if unpaired]
        drafter = _Drafter(suite, DraftingModel(opened, tier), progress)
        stopped = ""
        try:
            for pair in alone:
                drafter.complete(pair)
            for template in templates:
                for each, size in _batches(bands or BANDS, count or DEFAULT_COUNT):
                    drafter.draft(template, each, size)
            exit_code = int(bool(drafter.asked) and not drafter.kept)
        except KeyboardInterrupt:
            stopped, exit_code = "interrupted", 130
        except Unknown as why:
            if why.cause in FATAL and not drafter.kept:
                raise LadderError(str(why)) from None
            stopped, exit_code = str(why), 3
    return Generated(
        tier=drafter.model.tier,
        asked=drafter.asked,
        kept=tuple(drafter.kept),
        dropped=tuple(drafter.dropped),
        notes=tuple(_notes(suite, levels, templates)),
        usage=drafter.model.usage,
        stopped=stopped,
        exit_code=exit_code,
    )


def _batches(bands: Sequence[Band], count: int) -> Iterator[tuple[Band, int]]:
    for band, share in Counter(islice(cycle(bands), count)).items():
        for done in range(0, share, _PER_REQUEST):
            yield band, min(_PER_REQUEST, share - done)


def _alone(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if len(pair.scenarios) == 1 and pair.scenarios[0].trigger]


def _unpaired(suite: Suite, level: LevelId) -> list[Pair]:
    """The run-set's unpaired scenarios that have no draft waiting."""
    taken = {pair.name.casefold() for pair in suite.pairs}
    alone = _alone(suite.pairs_in("scenarios", level))
    return [pair for pair in alone if (pair.name + completing.SUFFIX).casefold() not in taken]


def _notes(
    suite: Suite, levels: Sequence[LevelId], templates: Sequence[PairTemplate]
) -> Iterator[str]:
    if templates and (alone := sum(len(_unpaired(suite, level)) for level in levels)):
        yield f"Unpaired in the run-set: {alone:,}. `ladder generate --unpaired` completes them."
    held = _alone([pair for pair in suite.pairs_in("reserve") if pair.level_id in levels])
    if held and not templates:
        yield f"Unpaired in the reserve: {len(held):,}. No model may see them, so they stay so."
    if bare := [str(template.level.number) for template in templates if template.fixture is None]:
        yield f"The drafts of level {', '.join(bare)} have no fixture: their workspace is empty."


class _Drafter:
    """Asks for drafts, and writes each one that is kept at once, so an interrupt loses none."""

    def __init__(self, suite: Suite, model: DraftingModel, progress: Callable[[str], None]) -> None:
        self.model = model
        self.asked = 0
        self.kept: list[Kept] = []
        self.dropped: list[Dropped] = []
        self._suite = suite
        self._progress = progress
        self._filter = DraftFilter(suite)
        self._screen = ReserveScreen(suite)
        self._files = PairFiles(suite)
        self._drafted: list[Pair] = []

    def draft(self, template: PairTemplate, band: Band, count: int) -> None:
        def keep(written: Written) -> None:
            draft = template.draft(written, band)
            pair = self._filter.check(draft.text(), template.level)
            path = self._files.add(draft, "inbox", template.level)
            self._write(Kept(path, template.level.number, band), self._files.files[path], pair)

        prompt = prompts.for_new_pairs(self._suite, template, band, count, self._drafted)
        self._ask(f"{template.level}, {band}", prompt, count, list(template.require), keep)

    def complete(self, original: Pair) -> None:
        def keep(written: Written) -> None:
            text = completed_text(self._suite, original, written)
            pair = self._filter.check(text, original.level_id, original)
            if not completing.keeps(pair, original):
                raise Invalid(f"adding it to {original.path} would change the {own.side}")
            path = layout.pair_path("inbox", original.level_id, original.name + completing.SUFFIX)
            kept = Kept(path, original.level, original.band, original.name)
            self._write(kept, text.encode("utf-8"), pair)

        [own] = original.scenarios
        side: Side = "negative" if own.side == "positive" else "positive"
        prompt = prompts.for_other_side(self._suite, own, side)
        self._ask(f"{original.name}/{side}", prompt, 1, [side], keep)

    def _ask(
        self,
        place: str,
        prompt: str,
        count: int,
        sides: Sequence[Side],
        keep: Callable[[Written], None],
    ) -> None:
        self._progress(place)
        self.asked += count
        try:
            drafts = find_drafts(self.model.ask(prompt))
        except Unknown as why:
            if why.cause in LOST or why.cause in FATAL:
                raise
            self.dropped.append(Dropped(place, f"there was no whole reply ({why})"))
            return
        if len(drafts) < count:
            reason = f"the reply held {len(drafts)} of the {count} asked for in a readable form"
            self.dropped.append(Dropped(place, reason))
        full = len(self.kept) + count
        for number, draft in enumerate(drafts, 1):
            at = f"{place}, draft {number}" if len(drafts) > 1 else place
            if dropped := self._take(at, draft, sides, keep if len(self.kept) < full else _surplus):
                self.dropped.append(dropped)

    def _take(
        self,
        place: str,
        draft: Mapping[str, Json],
        sides: Sequence[Side],
        keep: Callable[[Written], None],
    ) -> Dropped | None:
        # First, since any other reason is printed with some of the draft's words.
        if self._screen.catches(texts_of(draft)):
            return Dropped(place, "it is too close to a reserve pair")
        try:
            keep(validated(draft, sides, [tool.name for tool in self._suite.tools]))
        except Invalid as why:
            return Dropped(place, str(why), excerpt(draft, sides))
        return None

    def _write(self, kept: Kept, data: bytes, pair: Pair) -> None:
        with edits.editing(self._suite.root):
            if (self._suite.root / kept.path).exists():
                raise Invalid(f"another command has just written {kept.path}")
            edits.commit(self._suite.root, {kept.path: data})
        self.kept.append(kept)
        self._drafted.append(pair)
        self._filter.keep(pair, pair_name(kept.path))


def _surplus(_: Written) -> None:
    raise Invalid("it is more than was asked for")
