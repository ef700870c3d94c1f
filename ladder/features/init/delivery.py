"""Which of the skills that were found can be tested, and the paths that deliver just those."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from attrs import Factory, frozen

from ladder.core.agent import Skill
from ladder.core.errors import LadderError, Mistake
from ladder.core.text import listed
from ladder.features.importing.cases import SkippedCase
from ladder.features.importing.eval_files import shown
from ladder.features.init.layouts import Place, is_skill, subfolders
from ladder.suite.clone import Clone
from ladder.suite.schema import WordingTable
from ladder.suite.structure import structure
from ladder.suite.wording import read_wording


@frozen
class Shelf:
    skills: dict[Place, Skill] = Factory(dict)
    unreadable: list[SkippedCase] = Factory(list)
    """Each skill's folder, with what is wrong."""


def _read(stage: Path, key: str, path: Path) -> tuple[Sequence[Skill], list[Mistake]]:
    """What the loader would make of that path in `[wording]`. `stage` is an empty folder."""
    mistakes: list[Mistake] = []
    try:
        table = structure({key: str(path)}, WordingTable)
        return read_wording(Clone(stage), table, None, mistakes).skills, mistakes
    except (LadderError, OSError) as error:
        return (), [Mistake(shown(path), str(error))]


def read_skills(stage: Path, places: Iterable[Place]) -> Shelf:
    shelf = Shelf()
    taken: dict[str, Place] = {}
    for place in places:
        if not (place.folder / "SKILL.md").is_file():
            why = "it needs a file named SKILL.md, in capitals"
            shelf.unreadable.append(SkippedCase(shown(place.folder), why))
            continue
        skills, mistakes = _read(stage, "skills", place.folder)
        if mistakes or not skills:
            why = mistakes[0].message if mistakes else "git ignores it"
            shelf.unreadable.append(SkippedCase(shown(place.folder / "SKILL.md"), why))
            continue
        names = (skills[0].name.casefold(), place.folder.resolve().name.casefold())
        other = next((taken[name] for name in names if name in taken), None)
        if other is None:
            taken |= dict.fromkeys(names, place)
            shelf.skills[place] = skills[0]
        elif shelf.skills[other].files["SKILL.md"] != skills[0].files["SKILL.md"]:
            why = f"has the name of {shown(other.folder)}; rename one, or give it another suite"
            shelf.unreadable.append(SkippedCase(shown(place.folder), why))
    return shelf


def paths_for(
    stage: Path, root: Path, skills: dict[Place, Skill], lenient: bool, notes: list[str]
) -> dict[str, list[Path]]:
    """For `[wording]`: a whole plugin or folder where it holds only these skills, or else each.

    A whole folder is better, since a skill that is added to it later is delivered too. `lenient`
    says that the suite will load with an unreadable SKILL.md in it.
    """
    groups: dict[tuple[Path | None, Path], list[Place]] = {}
    for place in skills:
        groups.setdefault((place.plugin, place.plugin or place.folder.parent), []).append(place)
    paths: dict[str, list[Path]] = {"skills": [], "plugins": []}
    broken_up = []
    for (plugin, home), own in groups.items():
        key = "plugins" if plugin else "skills"
        names = {skills[place].name for place in own}
        apt = (
            all(each.name != home.name for each in paths[key])
            if plugin
            else _only_skills(home, root)
        )
        if apt and _delivers(stage, key, home, names, lenient):
            paths[key].append(home)
        else:
            paths["skills"] += [place.folder for place in own]
            broken_up += [shown(home)] if plugin else []
    if broken_up:
        notes.append(
            "only the skills of these plugins are delivered, without hooks or commands, since some "
            f"are another plugin's too or lie outside skills/: {listed(broken_up, 10)}"
        )
    return paths


def _only_skills(folder: Path, root: Path) -> bool:
    """Whether it holds no other folder, and the suite will add none."""
    inner = subfolders(folder)
    crowded = root.is_relative_to(folder) and not any(map(root.is_relative_to, inner))
    # Beside a lone skill in some other folder, what is added later is not likely to be a skill.
    meant = len(inner) > 1 or folder.name == "skills"
    return meant and not crowded and all(map(is_skill, inner))


def _delivers(stage: Path, key: str, path: Path, names: Collection[str], lenient: bool) -> bool:
    skills, mistakes = _read(stage, key, path)
    loads = all(lenient and each.file.endswith("/SKILL.md") for each in mistakes)
    return loads and sorted(skill.name for skill in skills) == sorted(names)
