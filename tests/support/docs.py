"""The code blocks of the docs, as things to run.

LADDER_REWRITE_SNAPSHOTS=1 puts what a command prints into a console block that no longer matches.
"""

import os
import re
import shlex
import subprocess
from contextlib import chdir
from pathlib import Path

from tests.support import suites
from tests.support.git import _ENV

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
_BLOCK = r"(?sm)^```(\w*)\n(.*?)^```$"
# A time, a commit, and a trial's number, which depends on which trial ended first.
_VARYING = r"\b[\d.]+ s\b|\([0-9a-f]{7}\)|(?<=trial )\d+|(?<=ladder show )\d+"


def text_of(page):
    """A whole page, or with `PAGE#Heading`, what stands under that second-level heading."""
    path, _, heading = str(page).partition("#")
    text = (ROOT / path).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def prose(page):
    """The page without its code blocks, in which a link or a heading is only an example."""
    return re.sub(_BLOCK, "", text_of(page))


def blocks(page):
    """Each block's language, the file that its first line names if any, and its text."""
    for language, body in re.findall(_BLOCK, text_of(page)):
        named = re.match(r"(?:# |<!-- )([\w/.-]+\.\w+)(?: -->)?\n", body)
        yield language, named and named[1], body[named.end() :] if named else body


def write_files(page, suite):
    for _, path, body in blocks(page):
        if path:
            suite.write(path, body)


def check_shown(page, block, printed):
    """The console block must show all that its command printed. A line of `...` skips some."""
    command, _, shown = block.partition("\n")
    parts = re.split(r"(?m)^\.\.\.\n", re.sub(_VARYING, "N", shown))
    same = re.fullmatch("(?s:.*)".join(map(re.escape, parts)), re.sub(_VARYING, "N", printed))
    if not same and os.environ.get("LADDER_REWRITE_SNAPSHOTS"):
        file = ROOT / page.partition("#")[0]
        text = text_of(file).replace(f"console\n{block}```", f"console\n{command}\n{printed}```")
        file.write_text(text, encoding="utf-8")
    else:
        assert same, f"{page} shows:\n{block}\nThe command prints:\n{printed}"


class Reader:
    """Follows pages in a project's folder, as someone would who copies each block.

    A command must exit 0, unless its line ends with `# exits N`. The one departure from a page is
    that `tier` stands in ladder.toml for Claude Code, so that a scripted model can answer.
    """

    def __init__(self, top, tier="", ladder=suites.ladder):
        self.top = self.folder = top
        self.tier, self.ladder = tier, ladder

    def follow(self, page):
        for language, path, body in blocks(page):
            if path:
                (self.top / path).parent.mkdir(parents=True, exist_ok=True)
                (self.top / path).write_text(body, encoding="utf-8")
            elif added := re.match(r"# Add to (\S+)\n", body):
                with (self.top / added[1]).open("a", encoding="utf-8") as file:
                    file.write("\n" + body[added.end() :])
            elif language == "toml":
                written = (self.folder / "ladder.toml").read_text(encoding="utf-8")
                assert all(table in written for table in body.split("\n\n")), written
            elif language == "console":
                check_shown(page, body, self.type(body.partition("\n")[0].removeprefix("$ ")))
            else:
                assert language == "sh", f"{page} has a block that cannot be followed:\n{body}"
                for line in body.splitlines():
                    self.type(line)

    def type(self, line):
        """Run a line, and return what ladder printed. What `pip` would install is here already."""
        program, *args = shlex.split(line, comments=True)
        if program == "cd":
            self.folder = (self.folder / args[0]).resolve(strict=True)
        elif program == "git":
            subprocess.run(["git", *args], cwd=self.folder, env=_ENV, check=True)
        elif program != "pip":
            assert program == "ladder", line
            self._use_the_scripted_model()
            with chdir(self.folder):
                done = self.ladder(*args)
            assert done.code == int(line.partition("# exits ")[2] or 0), f"{line}\n{done.text}"
            return done.out
        return ""

    def _use_the_scripted_model(self):
        for file in self.top.glob("*/ladder.toml") if self.tier else ():
            text = file.read_text(encoding="utf-8")
            file.write_text(text.replace('agent = "claude-code"', self.tier), encoding="utf-8")
