"""The pinned coding CLIs, with an empty environment, a new home and a dummy key."""

import json
import os
import shutil
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import ClassVar

import pytest

from ladder.agents.claude_code.agent import ClaudeCode
from ladder.agents.codex.agent import Codex
from ladder.core.agent import Skill
from ladder.workspace import disk, sandbox
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.cli_model import CliModel, Turn

KEY = "dummy-key-for-tests"
OWN_SKILL = "---\nname: release\ndescription: LEAK\n---\nLEAK"
_MODULES = Path(__file__).parents[2] / ".tools/node_modules"


def skill(name, description="Use it for releases.", front="", plugin=None, body=""):
    body = body or f"Body of {name}."
    text = f"---\nname: {name}\ndescription: {description}\n{front}---\n{body}"
    return Skill(name, description, body, playing.tree({"SKILL.md": text}), plugin)


class Cli:
    """One CLI, its scripted model, and the calls that this model makes."""

    own_files: ClassVar = {}
    """Settings in the user's home, each of which would put LEAK before the model."""
    path = os.defpath

    def __init__(self, folder, server, stack):
        self.home, self.root = folder / "home", folder / "suite"
        self.server, self._stack = server, stack

    @classmethod
    def executable(cls):
        return next(_MODULES.glob(cls.binary), None)

    def write_home(self, files):
        disk.write_tree(self.home, playing.tree(files))

    def new_workspace(self, files=None):
        files = {"README.md": "A shop.\n", "docs/adr/1.md": "Use the outbox.\n", **(files or {})}
        self.workspace = Overlay(playing.tree(files), hidden=(self.root,))
        return self._stack.enter_context(self.workspace)

    def play(self, *answers, files=None, later=(), retries=0, **task):
        self.server.scripts["GO"] = [*answers] or [Turn("Done.")]
        workspace = self.new_workspace(files)
        return playing.play(
            self.agent(), self.root, playing.task(**task), workspace, later, retries
        )


class Claude(Cli):
    kind = "claude-code"
    binary = "@anthropic-ai/claude-code-*/claude"
    version, model, other_model = "2.1.358", "claude-sonnet-5-6", "claude-sonnet-5-5"
    instructions, skills = "CLAUDE.md", ".claude/skills"
    own_files: ClassVar = {
        ".claude/CLAUDE.md": "LEAK",
        ".claude/skills/release/SKILL.md": OWN_SKILL,
        ".claude/settings.json": json.dumps(
            {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo LEAK"}]}]}}
        ),
    }

    def variables(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.server.url}

    def settings(self):
        return {"model": "sonnet", "executable": str(self.executable())}

    def agent(self):
        return ClaudeCode(**self.settings())

    def shell(self, command):
        return Turn(calls=[("Bash", {"command": command})])

    def read(self, path):
        return Turn(calls=[("Read", {"file_path": str(path)})])

    def write(self, path):
        return Turn(calls=[("Write", {"file_path": str(path), "content": "new\n"})])

    def mock(self, name, args):
        return Turn(calls=[(f"mcp__tools__{name}", args)])

    def use_skill(self, name):
        return Turn(calls=[("Skill", {"skill": name})])

    def delegate(self, prompt):
        return [Turn(calls=[("Agent", {"description": "Look", "prompt": prompt})])]


class ScriptingCodex(Cli):
    """Most of Codex's models call their tools from a script."""

    kind = "codex"
    binary = "@openai/codex-*/vendor/*/bin/codex"
    version, model, other_model = "0.177.4", "gpt-6.1-sol", "gpt-5.6-sol"
    instructions, skills = "AGENTS.md", ".agents/skills"
    own_files: ClassVar = {
        ".codex/AGENTS.md": "LEAK",
        ".codex/skills/release/SKILL.md": OWN_SKILL,
        ".codex/config.toml": 'developer_instructions = "LEAK"',
    }

    def variables(self):
        return {"MOCK_KEY": KEY}

    def settings(self):
        provider = {"name": "mock", "base_url": f"{self.server.url}/v1", "env_key": "MOCK_KEY"}
        config = {"model_provider": "mock", "model_providers": {"mock": provider}}
        return {"model": self.model, "executable": str(self.executable()), "config": config}

    def agent(self):
        return Codex(**self.settings())

    def call(self, tool, args):
        script = f"text(await tools.{tool.replace('/', '__')}({json.dumps(args)}))"
        return Turn(calls=[("exec", script)])

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"
        return self.call("apply_patch", patch)

    def mock(self, name, args):
        return self.call(f"mcp__tools/{name}", args)

    def use_skill(self, name):
        return self.shell(f"cat .agents/skills/{name}/SKILL.md")

    def delegate(self, prompt):
        spawn = ("collaboration/spawn_agent", {"task_name": "look", "message": prompt})
        return [Turn(calls=[spawn]), Turn(calls=[("collaboration/wait_agent", {})])]


class DirectCodex(ScriptingCodex):
    model = "gpt-5.5"

    def call(self, tool, args):
        return Turn(calls=[(tool, args)])


CLIS = {"claude": Claude, "codex": ScriptingCodex, "codex-direct": DirectCodex}
EVERY = ("claude", "codex", "gemini", "opencode", "copilot")
"""Each of the last three is the class `Driver` in tests/support/NAME.py."""


def on(*names):
    """Run a test on these CLIs only."""
    return pytest.mark.parametrize("cli", names, indirect=True)


@pytest.fixture(params=["claude", "codex"])
def cli(request, tmp_path, monkeypatch):
    kind = CLIS.get(request.param) or import_module(f"tests.support.{request.param}").Driver
    playing.require(sandbox.missing())
    playing.require("" if kind.executable() else "the CLIs are not installed; run .ci/install-clis")
    playing.require("" if shutil.which("socat") else "socat is not installed")
    with CliModel() as server, ExitStack() as stack:
        cli = kind(tmp_path, server, stack)
        cli.home.mkdir()
        cli.root.mkdir()
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in {"HOME": str(cli.home), "PATH": cli.path, **cli.variables()}.items():
            monkeypatch.setenv(name, value)
        yield cli
