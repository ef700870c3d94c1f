"""The stand-in sides that let a skill without a trigger set reach a first result."""

from collections.abc import Collection

from ladder.checks.grading import skills_of
from ladder.core import layout
from ladder.core.files import File
from ladder.core.suite import SIDES, LevelId, Side, Suite
from ladder.features.drafting.pair_files import Draft, DraftSide

PATH = layout.pair_path("scenarios", LevelId("", 1), "starter")
_HEAD = "# A stand-in. The next import into this level removes it, unless you have edited it.\n"


def starter(skill: str, sides: Collection[Side]) -> bytes:
    positive = DraftSide(f"Use the {skill} skill, and tell me what it can do for me.")
    negative = DraftSide("Tell me how many minutes there are in a week.")
    draft = Draft(
        cue="it shows only that the skill loads, and is not used for everything",
        source="model",
        unpaired="" if len(sides) > 1 else "it stands in for the side that the eval files lack",
        positive=positive if "positive" in sides else None,
        negative=negative if "negative" in sides else None,
    )
    return (_HEAD + draft.text()).encode("utf-8")


def untouched(suite: Suite) -> bool:
    """Whether the suite has the starter, just as `init` wrote it."""
    trigger = suite.behaviours[""].trigger if "" in suite.behaviours else None
    forms = [SIDES, *([side] for side in SIDES)]
    written = {File(starter(name, each)).digest for name in skills_of(trigger) for each in forms}
    return PATH in suite.files and suite.files[PATH].digest in written
