"""Write ladder.toml, or add to it and leave every other byte as it is."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import tomlkit

from ladder.core import layout
from ladder.core.fields import Json
from ladder.core.text import brief, clean
from ladder.workspace import disk

TEMPLATES = Path(__file__).parent / "templates"


def template(name: str) -> str:
    return "".join((TEMPLATES / each).read_text("utf-8") for each in (name, "common.toml"))


def way(root: Path, path: Path) -> str:
    """Relative where the two can move together, so that a clone of the repository works."""
    shared = any(path.is_relative_to(each) for each in (root, *root.parents[:-1]))
    return disk.portable(Path(os.path.relpath(path, root) if shared else path).as_posix())


def inline(value: Json) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {inline(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return str(tomlkit.item(value).as_string())


def behaviour_key(name: str) -> str:
    """It is also the name of a folder in scenarios/."""
    key = re.sub(r"[^\w.-]+", "-", name).strip("-.") or "skill"
    return f"{key}-skill" if re.fullmatch(r"criteria|level-\d+", key, re.IGNORECASE) else key


def behaviour_table(key: str, keys: Mapping[str, Json], comment: str = "") -> str:
    lines = [f"# {clean(brief(comment, 200))}"] if comment else []
    lines.append(f"[behaviours.{tomlkit.key(key).as_string()}]")
    lines += [f"{name} = {inline(value)}" for name, value in keys.items()]
    return "".join(f"{line}\n" for line in lines)


def commented_out(text: str) -> set[str]:
    """The behaviours that the user has put aside."""
    return set(re.findall(r"""(?m)^[ \t]*#+[ \t]*\[behaviours\.["']?([\w.-]+)["']?\]""", text))


def extended(text: str, wording: Mapping[str, str | Sequence[str]], tables: Iterable[str]) -> str:
    """With these paths added under `[wording]`, and these tables at the end."""
    end = "\r\n" if "\r\n" in text else "\n"
    document = tomlkit.parse(text)
    for key, paths in ((key, paths) for key, paths in wording.items() if paths):
        table = document.setdefault(layout.WORDING, tomlkit.table())
        old = table.get(key, [])
        if isinstance(paths, str):
            table[key] = paths
        elif isinstance(old, list) and old:
            old.extend(paths)
        else:
            every = [old, *paths] if old else list(paths)
            table[key] = tomlkit.item(every).multiline(len(inline(every)) > 80)
    added = "".join(f"\n{table}" for table in tables)
    text = document.as_string()
    text += added if text.endswith("\n") or not added else f"\n{added}"
    return re.sub(r"\r?\n", end, text) if end == "\r\n" else text
