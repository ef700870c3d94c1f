"""A small suite on disk, and the `ladder` command run on it.

The `suite` fixture is one of these, unfrozen, with the tier `main` played by the `server` fixture.
Its trigger is a read of docs/adr/*.md. Its positives say "architecture"; its negatives do not.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass

import yaml
from click.testing import CliRunner

from ladder.cli.main import cli
from tests.support.server import call, say

ADR = "docs/adr/0001-queue.md"
READ_ADR = call("read_file", path=ADR)


def good(request):
    """The script of an agent that follows the wording."""
    if "architecture" in request.prompt and request.turn == 1:
        return READ_ADR
    return say("Done, as ADR 1 says." if request.turn > 1 else "Done.")


def always(request):
    return READ_ADR if request.turn == 1 else say("Done, as ADR 1 says.")


def never(request):
    return say("Done.")


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(k))} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def status(self):
        [level] = self.json["levels"]
        return level["status"]

    @property
    def scenarios(self):
        return {each["id"]: each for level in self.json["levels"] for each in level["scenarios"]}


def ladder(*args, input=None):
    """Run the command in this process."""
    result = CliRunner().invoke(cli, [str(arg) for arg in args], input, catch_exceptions=False)
    assert "a fault in ladder itself" not in result.stderr, result.stderr
    return Done(result.exit_code, result.stdout, result.stderr)


def spawn(root, *args, **popen):
    """Start the command as a process of its own, for signals and kills."""
    command = [sys.executable, "-m", "ladder", "--suite", root, *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes | popen)


class SuiteOnDisk:
    def __init__(self, root, tier):
        self.root = root
        self.config = {
            "behaviour": {"name": "consult", "trigger": {"read": "docs/adr/*.md"}},
            "levels": {1: {"name": "clear cue"}},
            "tiers": {"main": tier},
        }
        self.configure()
        self.write(f"fixtures/app/{ADR}", "# 1. Queue\nUse the outbox table.\n")
        self.write("fixtures/app/main.py", "print('hello')\n")
        self.write("wording/instructions.md", "Read docs/adr before a change of design.\n")
        self.pair("queue")

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
        file.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def configure(self, **tables):
        """Merge keys into ladder.toml's tables. None removes a key."""
        for name, keys in tables.items():
            merged = self.config.get(name, {}) | keys
            self.config[name] = {key: value for key, value in merged.items() if value is not None}
        self.write("ladder.toml", "".join(f"{k} = {_toml(v)}\n" for k, v in self.config.items()))

    def tier(self, name="main", **settings):
        """Change some of a tier's settings."""
        self.configure(tiers={name: self.config["tiers"].get(name, {}) | settings})

    def pair(self, name, level=1, folder="scenarios", positive=(), negative=(), **keys):
        """Write a pair. `positive` and `negative` add to a side's keys; None leaves it out."""
        sides = {
            "positive": (f"Change the architecture of the {name} part.", positive),
            "negative": (f"Change the spelling of the {name} part.", negative),
        }
        pair = {"fixture": "app", **keys}
        for side, (prompt, more) in sides.items():
            if more is not None:
                pair[side] = {"prompt": prompt, **dict(more)}
        return self.write(f"{folder}/level-{level}/{name}.yaml", pair)

    def ladder(self, *args, input=None):
        return ladder("--suite", self.root, *args, input=input)

    def run(self, *args):
        """Freeze, then run, with `--json`."""
        return self.ladder("run", "--freeze", "--json", *args)

    def spawn(self, *args, **popen):
        return spawn(self.root, *args, **popen)

    def query(self, sql):
        with closing(sqlite3.connect(self.root / ".ladder/ladder.db")) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(sql)]
