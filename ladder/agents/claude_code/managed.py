"""What an organisation sets for Claude Code. It holds in a trial, but is not the agent's doing."""

from pathlib import Path
from typing import Self

from attrs import Factory, frozen

from ladder.agents.claude_code.login import json_in
from ladder.agents.streams import Row
from ladder.core.fields import Json
from ladder.core.transcript import Step
from ladder.workspace.view import MAC

FOLDER = Path("/Library/Application Support/ClaudeCode" if MAC else "/etc/claude-code")
_NEEDED = ("Bash", "Read", "Write", "Edit", "Skill")
_REMEDY = "ask its administrator, or run on a machine and login that it does not manage"


def keep_servers_out() -> tuple[list[str], dict[str, Json]]:
    """The flags and settings with which no MCP server but ladder's is started."""
    path = FOLDER / "managed-mcp.json"
    if not path.exists():
        return ["--strict-mcp-config"], {}
    # Beside that file Claude Code refuses the flag. It refuses ladder's servers too, and says so.
    named = [{"serverName": name} for name in json_in(path).get("mcpServers") or ()]
    return [], {"allowedMcpServers": [], "deniedMcpServers": named}


@frozen
class Policy:
    """The organisation's permission rules, beside the fixture's, which are part of the test."""

    managed: Row = Factory(dict)
    fixture: Row = Factory(dict)
    exclusive: bool = False
    """Only managed rules count, so those by which ladder allows its tools do not."""

    @classmethod
    def of(cls, settings: Row) -> Self:
        """From Claude Code's answer to `get_settings`."""
        sources = {each["source"]: each["settings"] for each in settings.get("sources", ())}
        managed, fixture = (sources.get(name, {}) for name in ("policySettings", "projectSettings"))
        exclusive = bool(managed.get("allowManagedPermissionRulesOnly"))
        return cls(managed.get("permissions", {}), fixture.get("permissions", {}), exclusive)

    def withheld(self) -> str:
        """A tool that is denied whole is never offered, so no refusal would show it."""
        tools = [tool for tool in _NEEDED if tool in self.managed.get("deny", ())]
        return _fault(f"deny the tool {tools[0]}") if tools else ""

    def refused(self, call: Step, by: str | None) -> str:
        """Why this refusal is the organisation's. Claude Code does not say whose rule it obeyed."""
        if call.tool in ("WebFetch", "WebSearch"):
            return ""
        if by == "rule":
            theirs = self.managed.get("deny") and (self.exclusive or not self.fixture.get("deny"))
        else:
            asks = self.exclusive or (self.managed.get("ask") and not self.fixture.get("ask"))
            # Claude Code itself asks before a write to its own settings, or to git's.
            guarded = any(a.kind == "write" and a.target.startswith(".") for a in call.actions)
            theirs = by == "dont_ask" and asks and not guarded
        return _fault(f"refused a call of {call.tool}, which ladder allows") if theirs else ""


def _fault(what: str) -> str:
    return f"your organisation's settings for Claude Code {what}; {_REMEDY}"
