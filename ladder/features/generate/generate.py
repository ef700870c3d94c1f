"""`ladder generate`: a model drafts pairs, and those that pass the filters go to inbox/."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import get_args

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.check import Check
from ladder.core.errors import Invalid, LadderError, check_above_zero, check_choice
from ladder.core.fields import Json
from ladder.core.suite import Band, LevelId, Pair, Side, Suite
from ladder.core.text import listed
from ladder.core.transcript import FATAL, LOST, Unknown, Usage
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.drafting import completing
from ladder.features.drafting.model import DraftingModel, ReserveScreen
from ladder.features.drafting.pair_files import PairFiles, check_fixture
from ladder.features.generate import prompts
from ladder.features.generate.filters import DraftFilter
from ladder.features.generate.replies import Written, excerpt, find_drafts, texts_of, validated
from ladder.features.generate.templates import PairTemplate, completed_text, siblings, template_for
from ladder.store.opened import Where, open_suite
from ladder.suite import edits

BANDS: tuple[Band, ...] = get_args(Band)
DEFAULT_COUNT = 6
_PER_REQUEST = 4
"""A longer reply is more often cut short, and then all its drafts are lost."""


@frozen
class Kept:
    path: str
    behaviour: str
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
    asked_of: Mapping[str, int]
    """`asked`, by behaviour."""


def generate(
    suite: Where = None,
    level: Levels = None,
    tier: str | None = None,
    *,
    behaviour: Names = None,
    band: Band | Sequence[Band] = (),
    count: int | None = None,
    fixture: str | None = None,
    unpaired: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Generated:
    """Draft `count` pairs for each level, or with `unpaired` the other side of that many.

    Of several behaviours, it drafts by default for those that have no pair and no draft.
    """
    bands = [band] if isinstance(band, str) else band
    for each in bands:
        check_choice("band", each, BANDS)
    check_above_zero(count=count)
    with open_suite(suite, inbox=True) as opened:
        suite, names, numbers = opened.suite, as_names(behaviour), as_levels(level)
        levels = suite.ladder(names, numbers) if unpaired else _levels(suite, names, numbers)
        if unpaired and (bands or fixture):
            raise LadderError("--unpaired keeps each scenario's band and fixture; drop those flags")
        check_fixture(suite, fixture)
        templates, left_out = ([], []) if unpaired else _templates(suite, levels, fixture)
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
        asked=drafter.asked.total(),
        asked_of=dict(drafter.asked),
        kept=tuple(drafter.kept),
        dropped=tuple(drafter.dropped),
        notes=(*left_out, *_notes(suite, levels, templates)),
        usage=drafter.model.usage,
        stopped=stopped,
        exit_code=exit_code,
    )


def _levels(suite: Suite, names: Sequence[str], numbers: Sequence[int]) -> list[LevelId]:
    """Those asked for, or else each behaviour's own. One that has none starts at the lowest."""
    if not names:
        started = {pair.behaviour for pair in suite.pairs} if len(suite.behaviours) > 1 else ()
        names = [each.name for each in suite.behaviours.values() if each.key not in started]
    if not names:
        raise LadderError(
            "every behaviour has pairs, or drafts that wait for `ladder accept`; "
            "to draft more, name one with --behaviour"
        )
    asked, levels = sorted(set(map(suite.level_number, numbers))), []
    for name in dict.fromkeys(names):
        own = asked or [each.number for each in suite.ladder([name])] or [min(suite.levels)]
        levels += [LevelId(suite.behaviour(name).key, number) for number in own]
    return levels


def _templates(
    suite: Suite, levels: Sequence[LevelId], fixture: str | None
) -> tuple[list[PairTemplate], list[str]]:
    """Among many behaviours, one that cannot be drafted for gets a note and stops no other."""
    templates, notes = [], []
    for level in levels:
        try:
            templates.append(template_for(suite, level, fixture))
        except LadderError as error:
            notes.append(f"Left out {level}: {error}.")
            if not suite.many or len(notes) == len(levels):
                raise
    return templates, notes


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
    if bare := [template.level for template in templates if template.fixture is None]:
        which = f"level {', '.join(str(each.number) for each in bare)}"
        which = listed([*map(str, bare)], 3) if suite.many else which
        yield f"The drafts of {which} have no fixture: their workspace is empty."


@frozen
class _Wanted:
    """What one request asks for, and what becomes of a draft that is valid."""

    behaviour: str
    sides: Sequence[Side]
    trigger: Check | None
    keep: Callable[[Written], None]


class _Drafter:
    """Asks for drafts, and writes each one that is kept at once, so an interrupt loses none."""

    def __init__(self, suite: Suite, model: DraftingModel, progress: Callable[[str], None]) -> None:
        self.model = model
        self.asked: Counter[str] = Counter()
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
            kept = Kept(path, self._suite.name_of(pair.behaviour), pair.level, band)
            self._write(kept, self._files.files[path], pair)

        prompt = prompts.for_new_pairs(self._suite, template, band, count, self._drafted)
        wanted = _Wanted(template.level.behaviour, list(template.require), template.trigger, keep)
        self._ask(f"{template.level}, {band}", prompt, count, wanted)

    def complete(self, original: Pair) -> None:
        def keep(written: Written) -> None:
            text = completed_text(self._suite, original, written)
            pair = self._filter.check(text, original.level_id, original)
            if not completing.keeps(pair, original):
                raise Invalid(f"adding it to {original.path} would change the {own.side}")
            stem = original.name.rpartition("/")[2] + completing.SUFFIX
            path = layout.pair_path("inbox", original.level_id, stem)
            name = self._suite.name_of(original.behaviour)
            kept = Kept(path, name, original.level, original.band, original.name)
            self._write(kept, text.encode("utf-8"), pair)

        [own] = original.scenarios
        side: Side = "negative" if own.side == "positive" else "positive"
        prompt = prompts.for_other_side(self._suite, own, side)
        self._ask(
            f"{original.name}/{side}",
            prompt,
            1,
            _Wanted(original.behaviour, [side], own.trigger, keep),
        )

    def _ask(self, place: str, prompt: str, count: int, wanted: _Wanted) -> None:
        self._progress(place)
        self.asked[self._suite.name_of(wanted.behaviour)] += count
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
            wanted = wanted if len(self.kept) < full else evolve(wanted, keep=_surplus)
            if dropped := self._take(at, draft, wanted):
                self.dropped.append(dropped)

    def _take(self, place: str, draft: Mapping[str, Json], wanted: _Wanted) -> Dropped | None:
        # First, since any other reason is printed with some of the draft's words.
        if self._screen.catches(texts_of(draft)):
            return Dropped(place, "it is too close to a reserve pair")
        tools = [tool.name for tool in self._suite.tools]
        others = [skill.name for skill in siblings(self._suite, wanted.trigger)]
        try:
            wanted.keep(self._with_owner(validated(draft, wanted.sides, tools, others), others))
        except Invalid as why:
            return Dropped(place, str(why), excerpt(draft, wanted.sides))
        return None

    def _with_owner(self, written: Written, others: Sequence[str]) -> Written:
        """A negative that a sibling has as a positive is that sibling's, whatever a model says."""
        negative = written.sides.get("negative")
        if not (negative and (owner := self._filter.owner(negative.prompt, others))):
            return written
        sides = dict(written.sides)
        sides["negative"] = evolve(negative, belongs_to=owner)
        return evolve(written, sides=sides)

    def _write(self, kept: Kept, data: bytes, pair: Pair) -> None:
        with edits.editing(self._suite.root):
            if (self._suite.root / kept.path).exists():
                raise Invalid(f"another command has just written {kept.path}")
            edits.commit(self._suite.root, {kept.path: data})
        self.kept.append(kept)
        self._drafted.append(pair)
        self._filter.keep(pair, layout.pair_name(kept.path))


def _surplus(_: Written) -> None:
    raise Invalid("it is more than was asked for")
