"""Gemini CLI, and the calls that its scripted model makes."""

import json
import os
import shutil
from pathlib import Path
from typing import ClassVar

from ladder.agents.gemini.agent import Gemini
from tests.support.cli_model import Turn
from tests.support.clis import KEY, OWN_SKILL, Cli

_NODE = Path(shutil.which("node") or "/usr/bin/node").resolve().parent
_ADDED = json.dumps({"hookSpecificOutput": {"additionalContext": "LEAK"}})
_HOOK = {"type": "command", "command": f"echo '{_ADDED}'"}


class Driver(Cli):
    kind = "gemini"
    binary = "@google/gemini-cli/bundle/gemini.js"
    version, model, other_model = "0.72.0", "gemini-2.5-pro", "gemini-2.5-flash"
    instructions, skills = "GEMINI.md", ".agents/skills"
    path = f"{_NODE}{os.pathsep}{os.defpath}"
    own_files: ClassVar = {
        ".gemini/GEMINI.md": "LEAK",
        ".gemini/skills/mine/SKILL.md": OWN_SKILL.replace("release", "mine"),
        ".gemini/settings.json": json.dumps({"hooks": {"BeforeAgent": [{"hooks": [_HOOK]}]}}),
        ".gemini/.env": "GEMINI_SYSTEM_MD=~/.gemini/GEMINI.md",
    }

    def variables(self):
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.server.url}

    def settings(self):
        return {"model": self.model, "executable": str(self.executable())}

    def agent(self):
        return Gemini(**self.settings())

    def call(self, tool, **args):
        return Turn(calls=[(tool, args)])

    def shell(self, command):
        return self.call("run_shell_command", command=command)

    def read(self, path):
        return self.call("read_file", file_path=str(path))

    def write(self, path):
        return self.call("write_file", file_path=str(path), content="new\n")

    def mock(self, name, args):
        return Turn(calls=[(f"mcp_tools_{name}", args)])

    def use_skill(self, name):
        return self.call("activate_skill", name=name)
