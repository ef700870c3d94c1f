"""What `tune` leaves behind while it works, so that `status` can advise going on with it."""

from contextlib import suppress
from pathlib import Path

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.results import Run
from ladder.core.suite import LevelId, Suite
from ladder.store import codec
from ladder.suite import edits
from ladder.suite.fingerprint import fingerprints, tier_digest
from ladder.suite.load import with_wording

_LATEST = f"{layout.CANDIDATES}/latest-search.json"


@frozen
class SearchCommand:
    """The arguments of one `ladder tune`."""

    tier: str
    behaviour: str
    """Its name, in a suite of many."""
    level: int
    proposer: str
    wording: str | None
    budget: str = ""
    """As flags."""

    def journal(self, suite: Suite) -> str:
        """The path of its journal, which changes with anything that makes it another search."""
        target = LevelId(suite.behaviour(self.behaviour or None).key, self.level)
        tier = suite.tier(self.tier).name
        played = (n for n in suite.ladder() if n.behaviour != target.behaviour or n <= target)
        prints = [codec.dumps(fingerprints(suite, each)[tier]) for each in played]
        proposer = tier_digest(suite.tier(self.proposer))
        search = digest(tier, str(target) if suite.many else self.level, prints, proposer)
        return f"{layout.CANDIDATES}/search-{search[:12]}.json"


@frozen
class _Latest:
    command: SearchCommand
    run: str
    """The uid of the last run that it began."""


def note_search(root: Path, command: SearchCommand, run: Run) -> None:
    edits.commit(root, {_LATEST: codec.dumps(_Latest(command, run.uid)).encode("utf-8")})


def cut_search(suite: Suite, last: Run) -> SearchCommand | None:
    """The search that began the last run, if the same command would still resume it."""
    with suppress(FileNotFoundError, LadderError):
        latest = codec.loads((suite.root / _LATEST).read_text(encoding="utf-8"), _Latest)
        if latest.run == last.uid:
            if latest.command.wording != suite.variant:
                suite = with_wording(suite, latest.command.wording)
            return latest.command if (suite.root / latest.command.journal(suite)).exists() else None
    return None
