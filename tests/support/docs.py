"""The code blocks of the docs, as things to run."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]


def blocks(page):
    """Each block's language, the file that its first line names if any, and its text."""
    text = (ROOT / page).read_text(encoding="utf-8")
    for language, body in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        named = re.match(r"(?:# |<!-- )([\w/.-]+\.\w+)(?: -->)?\n", body)
        yield language, named and named[1], body[named.end() :] if named else body


def write_files(page, suite):
    for _, path, body in blocks(page):
        if path:
            suite.write(path, body)
