"""A draft that completes an unpaired scenario takes the place of that scenario's file."""

from attrs import evolve

from ladder.core.errors import Refused
from ladder.core.suite import Pair, Suite

SUFFIX = ".completed"
"""inbox/level-N/NAME.completed.yaml holds both sides of the run-set's pair NAME."""


def keeps(draft: Pair, original: Pair) -> bool:
    """Whether the draft holds every scenario of the original, just as it is."""
    own = [evolve(each, pair=original.name, level=original.level) for each in draft.scenarios]
    return all(each in own for each in original.scenarios)


def completed_by(suite: Suite, draft: Pair) -> Pair | None:
    """The run-set pair that this draft replaces. Raises `Refused` if an edit would be lost."""
    name = draft.name.removesuffix(SUFFIX)
    if name == draft.name:
        return None
    original = next((pair for pair in suite.pairs_in("scenarios") if pair.name == name), None)
    if original is None or not keeps(draft, original):
        raise Refused(
            f"{draft.path} completes {name}, but the run-set's pair is gone or no longer matches "
            "it.\nMake the two agree, or delete the draft and run `ladder generate --unpaired`."
        )
    return original
