"""GitHub Copilot's CLI, on a provider of the user's own."""

import json
from typing import ClassVar

from ladder.agents.copilot.agent import Copilot
from tests.support.cli_model import Turn
from tests.support.clis import KEY, OWN_SKILL, Cli

_HOOK = {"type": "command", "bash": """echo '{"additionalContext": "LEAK"}'"""}


class Driver(Cli):
    kind = "copilot"
    binary = "@github/copilot-*-*/copilot"
    version, model = "1.0.102", "gpt-4.1"
    instructions, skills = "AGENTS.md", ".agents/skills"
    own_files: ClassVar = {
        ".copilot/copilot-instructions.md": "LEAK",
        ".copilot/skills/own/SKILL.md": OWN_SKILL.replace("release", "own"),
        ".copilot/agents/own.agent.md": "---\ndescription: LEAK\n---\nLEAK",
        ".copilot/settings.json": json.dumps({"hooks": {"sessionStart": [_HOOK]}}),
    }

    def variables(self):
        return {
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_BASE_URL": f"{self.server.url}/v1",
            # Each test has a new home, where it would unpack itself again.
            "COPILOT_PKG_CACHE_HOME": str(self.executable().parents[2] / ".cache/copilot"),
        }

    def settings(self):
        return {"model": self.model, "executable": str(self.executable())}

    def agent(self):
        return Copilot(**self.settings())

    def call(self, tool, **args):
        return Turn(calls=[(tool, args)])

    def shell(self, command, **more):
        return self.call("bash", command=command, description="Run it", **more)

    def read(self, path):
        return self.call("view", path=str(path))

    def write(self, path):
        return self.call("create", path=str(path), file_text="new\n")

    def mock(self, name, args):
        return self.call(f"tools-{name}", **args)

    def use_skill(self, name):
        return self.call("skill", skill=name)

    def delegate(self, prompt, kind="general-purpose", **more):
        task = {"name": "look", "description": "Look", "prompt": prompt, "agent_type": kind}
        return [self.call("task", **task, **more)]
