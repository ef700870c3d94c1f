"""What ladder.toml gains from a folder of skills, or from a file of instructions."""

from collections.abc import Sequence
from pathlib import Path

from attrs import Factory, frozen

from ladder.core import layout
from ladder.core.errors import LadderError, Mistake, SuiteError
from ladder.core.suite import Suite
from ladder.core.text import counted, decode
from ladder.features.importing.assigning import behaviour_for
from ladder.features.importing.eval_files import shown
from ladder.features.init import config_text
from ladder.features.init.config_text import behaviour_key, behaviour_table
from ladder.features.init.delivery import Shelf, paths_for, read_skills
from ladder.features.init.instruction_rules import rules_in
from ladder.features.init.layouts import skills_in
from ladder.files.documents import read_text
from ladder.suite.config import read_config
from ladder.suite.schema import WordingTable
from ladder.suite.source import Source

_BLANK_RULE = """\
# Name this after a rule, and say how to tell that the agent followed it.
[behaviours.first-rule]
# trigger = { run = "make test" }
"""


@frozen
class Additions:
    paths: dict[str, list[Path]] = Factory(dict)
    """For `skills` and `plugins` in `[wording]`."""
    instructions: Path | None = None
    tables: dict[str, str] = Factory(dict)
    """The text of each new behaviour, by its key."""
    shelf: Shelf = Factory(Shelf)
    notes: list[str] = Factory(list)

    def added_to(self, text: str, root: Path | None = None) -> str:
        """With paths from the suite's root if it is given, or else whole."""

        def way(path: Path) -> str:
            return config_text.way(root, path) if root else path.as_posix()

        wording: dict[str, str | Sequence[str]] = {
            "instructions": way(self.instructions) if self.instructions else ""
        }
        wording |= {key: list(map(way, paths)) for key, paths in self.paths.items()}
        return config_text.extended(text, wording, self.tables.values())


def additions(
    root: Path, stage: Path, suite: Suite | None, top: Path | None, rules: Path | None
) -> Additions:
    """`suite` is the one that is there already. What it has, or has put aside, is not added."""
    notes: list[str] = []
    shelf = _shelf(stage, top, notes) if top else Shelf()
    delivered = {skill.name for skill in suite.wording.skills} if suite else set()
    absent = {place: each for place, each in shelf.skills.items() if each.name not in delivered}
    text = decode(suite.files[layout.CONFIG].data) if suite else ""
    taken = config_text.commented_out(text)
    taken |= {each.name for each in suite.behaviours.values()} if suite else set()
    tables = {}
    for skill in shelf.skills.values():
        if not (suite and behaviour_for(suite, skill.name)):
            key, keys = behaviour_key(skill.name), {"trigger": {"skill": skill.name}}
            tables[key] = behaviour_table(key, {**keys, "stop_when_decided": True})
    if rules:
        tables = _rule_tables(rules, text, notes) | tables
    if not (tables or suite):
        tables["first-rule"] = _BLANK_RULE
    taken = {name.casefold() for name in taken}
    tables = {key: table for key, table in tables.items() if key.casefold() not in taken}
    # The user may have taken a skill out of [wording] on purpose. Only new ones are put in.
    absent = {p: each for p, each in absent.items() if behaviour_key(each.name) in tables}
    paths = paths_for(stage, root, absent, True, notes)
    if suite:
        written = read_config(Source(layout.CONFIG, []), suite.files[layout.CONFIG]).wording
        _keep_own_folders(suite, written, paths)
        rules = _if_undelivered(suite, written, rules)
    return Additions(paths, rules, tables, shelf, notes)


def _shelf(stage: Path, top: Path, notes: list[str]) -> Shelf:
    if not top.is_dir():
        raise LadderError(f"{top} is no folder; give --skills the folder that holds the skills")
    shelf = read_skills(stage, skills_in(top, notes))
    if shelf.unreadable and not shelf.skills:
        raise SuiteError([Mistake(each.place, each.reason) for each in shelf.unreadable])
    if not shelf.skills:
        remedy = "give --skills a folder of skills, a plugin or a marketplace repository"
        raise LadderError("; ".join([f"{top} holds no SKILL.md", *notes, remedy]))
    return shelf


def _rule_tables(path: Path, text: str, notes: list[str]) -> dict[str, str]:
    found = rules_in(read_text(path))
    tables = {rule.name: behaviour_table(rule.name, rule.keys, rule.words) for rule in found}
    notes.append(
        f"{shown(path)} has {counted(len(found), 'rule')} with a command to run or a file to read. "
        "Check each in ladder.toml, and add a [behaviours.NAME] table for any other rule"
    )
    # A behaviour that the user has renamed still has the rule's words above it.
    return {name: table for name, table in tables.items() if table.split("\n")[0] not in text}


def _keep_own_folders(suite: Suite, written: WordingTable, paths: dict[str, list[Path]]) -> None:
    """A key in `[wording]` replaces the folder of that name in wording/, so list that too."""
    for key, own in paths.items():
        used = any(path.startswith(f"{key}/") for path in suite.wording.files)
        if own and used and getattr(written, key) is None:
            own.insert(0, suite.root / layout.WORDING / key)


def _if_undelivered(suite: Suite, written: WordingTable, rules: Path | None) -> Path | None:
    if rules is None or "instructions.md" not in suite.wording.files:
        return rules
    own = suite.root / Path(written.instructions or f"{layout.WORDING}/{rules.name}").expanduser()
    if own.resolve() != rules.resolve():
        remedy = "start another suite, or change `instructions` under [wording]"
        raise LadderError(f"this suite tests other instructions than {shown(rules)}; {remedy}")
    return None
