"""The tools that ladder itself offers: files, skills, mock and real tools, and a confined shell."""

import posixpath
from collections.abc import Mapping
from functools import cached_property

from attrs import evolve, frozen

from ladder.actions.calls import CallContext, actions_of
from ladder.checks import patterns
from ladder.core import limits
from ladder.core.agent import MockTool, Skill, Task, Wording, Workspace, invokes
from ladder.core.fields import Json
from ladder.core.mcp import LiveServer
from ladder.core.moves import Call
from ladder.core.text import decode
from ladder.core.transcript import Result, Step, Unknown
from ladder.models.endpoint import clock_paused
from ladder.workspace import sandbox
from ladder.workspace.overlay import put_on_disk
from ladder.workspace.space import full_disk

_MOST_MATCHES = 200


def _tool(name: str, description: str, *required: str, optional: tuple[str, ...] = ()) -> MockTool:
    properties = {each: {"type": "string"} for each in (*required, *optional)}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return MockTool(name, description, schema)


FILE_TOOLS = (
    _tool("read_file", "Read a file, by its path from the workspace's root.", "path"),
    _tool("list_dir", "List a folder, by default the workspace's root.", optional=("path",)),
    _tool("search", "Find the lines of any file that match a regular expression.", "pattern"),
    _tool("write_file", "Create or overwrite a file.", "path", "content"),
    _tool("edit_file", "Replace text that occurs once in a file.", "path", "old", "new"),
)
SKILL_TOOL = _tool(
    "use_skill", "Load a skill's instructions, or another of its files.", "name", optional=("file",)
)
SHELL_TOOL = _tool("run_command", "Run a shell command in the workspace's root.", "command")
BUILT_IN = {tool.name: tool for tool in (*FILE_TOOLS, SKILL_TOOL, SHELL_TOOL)}
SKILLS_HEADING = "These skills can be loaded with use_skill:"


def real_tools(live: LiveServer, prefix: str) -> dict[str, MockTool]:
    """As a model is offered them, by the server's own name for each."""
    return {
        tool.name: MockTool(
            prefix + live.server.offered(tool.name),
            tool.description,
            {"type": "object", "properties": {}, **tool.parameters},
        )
        for tool in live.listing.tools
    }


class _Mistaken(Exception):
    """The call was wrong in a way that the model can be told about."""


@frozen
class Toolbox:
    task: Task
    workspace: Workspace
    shell: bool = False

    @cached_property
    def offered(self) -> Mapping[str, MockTool]:
        if self.task.bare:
            return {}
        skills = [SKILL_TOOL] if self.task.wording.skills else []
        shell = [SHELL_TOOL] if self.shell else []
        return {tool.name: tool for tool in (*FILE_TOOLS, *skills, *shell, *self.declared)}

    @property
    def declared(self) -> list[MockTool]:
        """The suite's own tools: the mocks, and those of its real servers."""
        return [*self.task.tools, *(tool for _, _, tool in self._real.values())]

    @cached_property
    def _real(self) -> Mapping[str, tuple[LiveServer, str, MockTool]]:
        return {
            tool.name: (live, own, tool)
            for live in self.task.servers
            for own, tool in real_tools(live, live.server.prefix).items()
        }

    def takes_time(self, call: Call) -> bool:
        """Whether the trial could end while it is being carried out."""
        return call.tool == "run_command" or call.tool in self._real

    @property
    def skills(self) -> list[Skill]:
        """Those that the model is told of."""
        task = self.task
        return [s for s in task.wording.skills if not s.manual or invokes(task.prompt, s.name)]

    def system_prompt(self) -> str:
        """The wording and nothing else, so that no text of ours can move the behaviour."""
        entries = "".join(f"\n- {_entry(skill)}" for skill in self.skills)
        told = [(live.server.shown, live.listing.instructions) for live in self.task.servers]
        servers = (f"From the MCP server {name}:\n{text}" for name, text in told if text.strip())
        parts = (self.task.wording.instructions, entries and SKILLS_HEADING + entries, *servers)
        return "\n\n".join(part for part in parts if part.strip())

    def step(self, call: Call, result: Result, text: str = "") -> Step:
        """The record of a call, whoever carried it out."""
        args = dict(call.args)
        if call.tool in BUILT_IN and isinstance(args.get("path"), str):
            args["path"] = self._real_path(args["path"])
        context = CallContext(self.workspace.root, paths=self.workspace.paths)
        actions = actions_of(call.tool, args, context, result == "error")
        return Step("call", clipped(text), call.tool, call.args, actions, result)

    def _real_path(self, path: str) -> str:
        try:
            return self.workspace.resolve(path)
        except (OSError, ValueError):
            # A model that guesses the root, as in /repo/README.md, has still tried to use our file.
            known = self.workspace.paths()
            folders = {posixpath.dirname(each) for each in known} - {""}
            tails = (path[at + 1 :] for at, sign in enumerate(path) if sign == "/")
            meant = (tail for tail in tails if tail in known or posixpath.dirname(tail) in folders)
            return next(meant, path) if path.startswith("/") else path

    async def perform(self, call: Call) -> Step:
        if call.tool in self._real:
            live, own, _ = self._real[call.tool]
            returned = await live.call(own, call.args)
            return self.step(call, "error" if returned.failed else "ok", returned.text or "[empty]")
        command = call.args.get("command")
        if call.tool != "run_command" or not self.shell or not isinstance(command, str):
            return self.call(call)
        # Its actions are worked out first, since the command may remove what it read.
        step = self.step(call, "pending")
        with clock_paused():
            await put_on_disk(self.workspace, sandboxed=True)
        done = await sandbox.run(self.workspace, command)
        text = done.output + (f"\n[exit status {done.status}]" if done.status else "")
        result: Result = "error" if done.status else "ok"
        if sandbox.refused_write(step.actions, done.output):
            result = "denied"
        return evolve(step, result=result, text=clipped(text))

    def call(self, call: Call) -> Step:
        """Carry out any call but a shell command or a real server's."""
        try:
            return self.step(call, "ok", self._output(call))
        except PermissionError as error:
            return self.step(call, "denied", str(error))
        except (_Mistaken, OSError, ValueError, Unknown) as error:
            if full_disk(error):
                raise  # Or the agent would be graded on what it made of this machine's fault.
            return self.step(call, "error", str(error))

    def _output(self, call: Call) -> str:
        tool = self.offered.get(call.tool)
        if tool is None and call.tool == "run_command":
            raise PermissionError("there is no shell here")
        if tool is None:
            raise _Mistaken(f"there is no tool named {call.tool}")
        if call.tool not in BUILT_IN:
            return tool.returns
        args = {key: call.args[key] for key in tool.parameters["properties"] if key in call.args}
        missing = set(tool.parameters["required"]) - set(args)
        if missing or not all(isinstance(value, str) for value in args.values()):
            raise _Mistaken(
                f"{call.tool} takes text for {', '.join(tool.parameters['properties'])}"
            )
        return str(getattr(self, f"_{call.tool}")(**args))

    def _read_file(self, path: str) -> str:
        data = self.workspace.read(path)
        if b"\0" in data:
            return f"[a binary file of {len(data)} bytes]"
        return decode(data).replace("\r\n", "\n")

    def _list_dir(self, path: str = ".") -> str:
        folder = self.workspace.resolve(path)
        prefix = "" if folder == "." else folder + "/"
        inside = (each[len(prefix) :] for each in self.workspace.paths() if each.startswith(prefix))
        names = sorted({"".join(each.partition("/")[:2]) for each in inside})
        if prefix and not names:
            raise _Mistaken(f"there is no folder {path}")
        return "\n".join(names) or "[empty]"

    def _search(self, pattern: str) -> str:
        found = []
        for path in sorted(self.workspace.paths()):
            try:
                text = self._read_file(path)
                lines = text.split("\n") if patterns.search(f"(?m){pattern}", text) else ()
            except OSError:
                continue  # A link that leads nowhere, or outside.
            except patterns.BadPattern as error:
                raise _Mistaken(f"not a regular expression: {error}") from None
            for number, line in enumerate(lines, 1):
                if patterns.search(pattern, line):
                    found.append(f"{path}:{number}: {line[:300]}")
                if len(found) == _MOST_MATCHES:
                    return "\n".join([*found, "[there may be more]"])
        return "\n".join(found) or "[no matches]"

    def _write_file(self, path: str, content: str) -> str:
        self.workspace.write(path, content.encode("utf-8"))
        return f"Wrote {path}."

    def _edit_file(self, path: str, old: str, new: str) -> str:
        text = self.workspace.read(path).decode("utf-8")
        if "\r\n" in text:
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if not old or text.count(old) != 1:
            raise _Mistaken(f"`old` must occur exactly once in {path}")
        return self._write_file(path, text.replace(old, new))

    def _use_skill(self, name: str, file: str = "") -> str:
        for skill in self.task.wording.skills:
            if name not in (skill.name, f"{skill.plugin}:{skill.name}"):
                continue
            if not file:
                others = [path for path in skill.files if path != "SKILL.md"]
                return skill.body + (f"\n\n[Its files: {', '.join(others)}]" if others else "")
            if found := skill.files.get(posixpath.normpath(file)):
                return found.text
            raise _Mistaken(f"the skill {name} has no file {file}")
        raise _Mistaken(f"there is no skill named {name}")


def _entry(skill: Skill) -> str:
    when = f" - {skill.when_to_use}" if skill.when_to_use else ""
    return f"{skill.name}: {skill.description}{when}"


def listing(wording: Wording) -> Json:
    """The entries that are not just a name and a description, or that may be left out."""
    return [[_entry(s), s.manual] for s in wording.skills if s.when_to_use or s.manual]


def clipped(text: str) -> str:
    most = limits.TOOL_OUTPUT_CHARS
    return text if len(text) <= most else f"{text[:most]}\n[cut at {most:,} characters]"


def scaffold() -> Json:
    """All the text that this module shows to a model before it acts."""
    return [[[t.name, t.description, t.parameters] for t in BUILT_IN.values()], SKILLS_HEADING]
