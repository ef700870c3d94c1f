"""The code blocks of the docs, as things to run."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]


def text_of(page):
    """A whole page, or with `PAGE#Heading`, what stands under that second-level heading."""
    path, _, heading = str(page).partition("#")
    text = (ROOT / path).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def blocks(page):
    """Each block's language, the file that its first line names if any, and its text."""
    for language, body in re.findall(r"(?sm)^```(\w*)\n(.*?)^```$", text_of(page)):
        named = re.match(r"(?:# |<!-- )([\w/.-]+\.\w+)(?: -->)?\n", body)
        yield language, named and named[1], body[named.end() :] if named else body


def write_files(page, suite):
    for _, path, body in blocks(page):
        if path:
            suite.write(path, body)
