"""The pinned opencode, on its built-in provider for Anthropic's API."""

import json
from typing import ClassVar

from ladder.agents.opencode.agent import OpenCode
from tests.support.cli_model import Turn
from tests.support.clis import KEY, OWN_SKILL, Cli


class Driver(Cli):
    kind = "opencode"
    binary = "opencode-*[46]/bin/opencode"
    version, model, other_model = "1.19.5", "claude-sonnet-4-6", "claude-haiku-4-5"
    instructions, skills = "AGENTS.md", ".agents/skills"
    own_files: ClassVar = {
        ".claude/CLAUDE.md": "LEAK",
        ".config/opencode/AGENTS.md": "LEAK",
        ".config/opencode/opencode.json": json.dumps({"agent": {"build": {"prompt": "LEAK"}}}),
        ".config/opencode/skills/release/SKILL.md": OWN_SKILL,
        ".opencode/skills/release/SKILL.md": OWN_SKILL,
    }

    def variables(self):
        """With a short list of models, opencode starts in half the time."""
        model = {"id": self.model, "name": "Sonnet", "release_date": "2026-02-17"}
        model |= {"tool_call": True, "limit": {"context": 200_000, "output": 64_000}}
        provider = {"id": "anthropic", "name": "Anthropic", "npm": "@ai-sdk/anthropic"}
        provider |= {"env": ["ANTHROPIC_API_KEY"], "models": {self.model: model}}
        self.write_home({".cache/opencode/models.json": json.dumps({"anthropic": provider})})
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"{self.server.url}/v1"}

    def settings(self):
        # Its optimising compiler costs more than it saves in so short a session.
        own = {"model": f"anthropic/{self.model}", "env": {"BUN_JSC_useDFGJIT": "0"}}
        return own | {"executable": str(self.executable())}

    def agent(self):
        return OpenCode(**self.settings())

    def call(self, tool, **args):
        return Turn(calls=[(tool, args)])

    def shell(self, command):
        return self.call("bash", command=command, description="Run it")

    def read(self, path):
        return self.call("read", filePath=str(path))

    def write(self, path):
        return self.call("write", filePath=str(path), content="new\n")

    def mock(self, name, args):
        return Turn(calls=[(f"tools_{name}", args)])

    def use_skill(self, name):
        return self.call("skill", name=name)

    def delegate(self, prompt):
        return [self.call("task", description="Look", prompt=prompt, subagent_type="general")]
