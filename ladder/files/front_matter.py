"""Front matter: the YAML between two `---` lines at the top of a Markdown file."""

import json
import re

_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*(\n.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_DESCRIPTION = re.compile(r"""^["']?description["']? *:.*(\n+[ \t]+.*)*""", re.MULTILINE)


def split(text: str) -> tuple[str | None, str]:
    """The front matter, or None, and the body. Lines of the front matter keep their numbers."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return None, text.strip()
    return "\n" * found[1].count("\n") + found[2], found[3].strip()


def with_description(text: str, description: str) -> str:
    """The file's text with a new `description:`, and every other line as it was."""
    # A JSON string is YAML on one line, so no part of the description can become another key.
    line = f"description: {json.dumps(description, ensure_ascii=False)}"
    # Where the key is written twice the last one counts, so each is replaced.
    written = len(_DESCRIPTION.findall(split(text)[0] or ""))
    return _DESCRIPTION.sub(lambda _: line, text, count=written or 1)
