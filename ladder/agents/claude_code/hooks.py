"""Claude Code runs hooks, and programs that settings name, outside its sandbox and with its key.

So it is given changed copies of a suite's files. In those, each hook starts through `run_hook.py`,
in ladder's sandbox, and what else could start a program or loosen the sandbox is left out.
Claude Code's own shell prefix would not do: it misses a hook that has `args`.
"""

import json
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from attrs import Factory, define

from ladder.agents.streams import Row, parse_row
from ladder.core.agent import Workspace
from ladder.core.fields import Json
from ladder.core.files import File, Tree
from ladder.core.text import brief, decode
from ladder.core.transcript import Unknown
from ladder.files import front_matter, yaml
from ladder.workspace import sandbox
from ladder.workspace.overlay import Overlay
from ladder.workspace.view import Access, View

SETTINGS = ".claude/settings.json"
_MANIFEST = ".claude-plugin/plugin.json"
_KEPT_SETTINGS = frozenset(
    {"$schema", "agent", "alwaysThinkingEnabled", "attribution", "claudeMdExcludes"}
    | {"disableAllHooks", "disableBundledSkills", "disableSkillShellExecution", "effortLevel"}
    | {"hooks", "includeCoAuthoredBy", "includeGitInstructions", "language", "model"}
    | {"outputStyle", "respectGitignore", "skillListingBudgetFraction", "skillListingMaxDescChars"}
    | {"skillOverrides"}
)
"""A list of what is let in, since each release adds settings that name a program."""
_PROGRAM_KEYS = ("lspServers", "monitors", "modules")
_PROGRAM_FILES = (".lsp.json", "monitors/monitors.json")
"""A plugin's other programs. Like its MCP servers, they are left out."""
_LOADED = re.compile(r"(^|/)\.claude($|/(skills|agents|commands)($|/))", re.IGNORECASE)
_RUNNABLE = re.compile(r"(^|/)(skill\.md$|agents/|commands/)", re.IGNORECASE)
_HOOKS = re.compile(r"""^["']?hooks["']? *:.*(\n+[ \t#].*)*""", re.MULTILINE)
_STEERING = ("SessionStart", "UserPromptSubmit", "PreToolUse")
"""Hooks that inform or stop the model. Others mostly log or notify, and may fail."""
_ABSENT = re.compile(r".*(can't open file|Cannot find module|sh: \d+: cannot open).*")
_BLOCK, _NOT_FOUND = 2, 127


@define
class Hooks:
    """Makes one trial's copies."""

    plan: Path
    found: bool = False
    """Whether any copy has a hook, and so needs the plan."""
    env: dict[str, str] = Factory(dict)
    """The fixture's `env`. In Claude Code's own, it could redirect the key or preload a program."""
    prompts: dict[str, str] = Factory(dict)
    """By path, the text of each skill and command."""

    def in_workspace(self, workspace: Workspace, paths: Collection[str]) -> Tree:
        """The files to replace. Only the settings at the root are loaded, and no local ones."""
        files = self._in_markdown(workspace, _loaded(workspace, paths))
        with suppress(FileNotFoundError):
            text = decode(workspace.read(SETTINGS))
            if (settings := parse_row(text.strip() or "{}")) is None:
                raise _unreadable(SETTINGS)
            kept = {key: settings[key] for key in settings if key in _KEPT_SETTINGS}
            if isinstance(rules := settings.get("permissions"), dict):
                kept["permissions"] = {key: rules[key] for key in ("deny", "ask") if key in rules}
            if isinstance(env := settings.get("env"), dict):
                self.env = {name: str(env[name]) for name in env if name.isidentifier()}
            if (kept := self._confined(kept)) != settings:
                files[workspace.resolve(SETTINGS)] = _json_file(kept)
        return files

    def in_plugin(self, tree: Tree) -> Tree:
        """The whole plugin."""
        plugin = Overlay(tree)
        markdown = (path for path in tree if path.lower().endswith(".md"))
        files = {**tree, **self._in_markdown(plugin, markdown)}
        ahead, seen = [_MANIFEST, "hooks/hooks.json"], set()
        for named in ahead:
            if (path := plugin.resolve(named)) in seen or path not in tree:
                continue
            seen.add(path)
            if (written := parse_row(tree[path].text)) is None:
                if "command" in tree[path].text:
                    raise _unreadable(path)
                continue  # Claude Code will say what is wrong with it.
            more = written.get("hooks")
            ahead += [e for e in (more if isinstance(more, list) else [more]) if isinstance(e, str)]
            if (kept := self._confined(_without_programs(written))) != written:
                files[path] = _json_file(kept)
        return {path: files[path] for path in files if path.lower() not in _PROGRAM_FILES}

    def _in_markdown(self, place: Workspace, paths: Iterator[str]) -> dict[str, File]:
        files = {}
        for path in paths:
            with suppress(FileNotFoundError):
                if _leads_nowhere(place, path):
                    continue
                text = decode(place.read(path)).replace("\r\n", "\n")
                if path.endswith("SKILL.md") or "commands" in path.split("/"):
                    self.prompts[path] = text
                head = front_matter.split(text)[0] or ""
                try:
                    changed = self._in_front_matter(head) if "hooks" in head else head
                except yaml.YamlError:
                    if "command" not in head and not _RUNNABLE.search(path):
                        continue  # A page or a template, which can start nothing.
                    raise _unreadable(path) from None
                if changed != head:
                    text = text.replace(head.strip(), changed.strip(), 1)
                    files[place.resolve(path)] = File(text.encode("utf-8"))
        return files

    def _in_front_matter(self, head: str) -> str:
        """Only `hooks:` is written anew: Claude Code accepts other lines that are not YAML."""
        if not _HOOKS.search(head):
            with suppress(yaml.YamlError):
                whole = yaml.typed(yaml.parse(head).value)
                return yaml.dump(self._confined(whole)) if "hooks" in (whole or ()) else head
        return _HOOKS.sub(
            lambda hooks: yaml.dump(self._confined(yaml.typed(yaml.parse(hooks[0]).value))), head
        )

    def _confined(self, value: Json) -> Json:
        match value:
            case {"type": "command", "command": str(command)}:
                self.found = True
                script = Path(__file__).with_name("run_hook.py")
                start = [sys.executable, "-I", "-S", str(script), str(self.plan)]
                if isinstance(args := value.get("args"), list):
                    return {**value, "command": start[0], "args": [*start[1:], command, *args]}
                return {**value, "command": shlex.join([*start, "/bin/sh", "-c", command])}
            case dict():
                return {key: self._confined(each) for key, each in value.items()}
            case list():
                return [self._confined(each) for each in value]
        return value

    def write_plan(
        self, workspace: Workspace, places: Mapping[Path, Access], env: Mapping[str, str]
    ) -> None:
        """Hooks get these places, but for the files by which one could add an unconfined hook."""
        folder = workspace.directory()
        # Only what exists can be made read-only.
        loaded = [folder / ".claude" / name for name in ("skills", "agents", "commands")]
        for each in loaded:
            if not each.is_symlink():
                each.mkdir(parents=True, exist_ok=True)
        guarded = [*loaded, folder / SETTINGS, folder / ".git/config", folder / ".git/hooks"]
        # As places of their own, these two cannot be renamed and then replaced.
        own: dict[Path, Access] = {(folder / n).resolve(): "write" for n in (".claude", ".git")}
        own |= {path.resolve(): "read" for path in guarded}
        own = {path: own[path] for path in own if folder in path.parents}
        # The fixture's variables are set inside, since bubblewrap would obey LD_PRELOAD.
        inside = ["/usr/bin/env", *(f"{name}={value}" for name, value in self.env.items())]
        # A hook that warns once notes that in /tmp or the home folder. If not kept, it never stops.
        homes = {Path(each).resolve() for each in ("/tmp", env.get("HOME") or "/tmp")}
        private = sorted(each for each in homes if places.get(each) == "private")
        kept = {each: self.plan.with_name(f"kept-{n}") for n, each in enumerate(private)}
        for each, store in kept.items():
            (store if each.name == "tmp" else store / ".claude").mkdir(parents=True)
        plan = {
            "sandbox": View({**places, **own}, kept=kept).wrap(inside),
            "failures": str(self._failures),
            "env": env,
            "writable": [str(folder), env["TMPDIR"]],
        }
        self.plan.write_bytes(_json_file(plan).data)

    @property
    def _failures(self) -> Path:
        return self.plan.with_suffix(".failed")

    def check(self) -> None:
        """Claude Code goes on without a hook that could not run, and would get the blame."""
        if not (self.found and self._failures.exists()):
            return
        for row in filter(None, map(parse_row, self._failures.read_bytes().splitlines())):
            absent = _ABSENT.search(row["said"])
            why = absent[0] if absent else sandbox.refusal(row["said"])
            if row["status"] == _NOT_FOUND:
                why = row["said"]
            elif row["status"] == _BLOCK and "not permitted" in why.lower():
                continue  # Those are also words with which a hook blocks a call.
            if why and row["event"] in _STEERING:
                raise Unknown(
                    "setup",
                    f"a {row['event']} hook cannot work in the sandbox ({brief(why, 200)}); it has "
                    "no network, and only the files of the fixture and its plugin that git keeps",
                )


def _leads_nowhere(place: Workspace, path: str) -> bool:
    """A link out of a fixture, such as to a folder that its repository shares, finds nothing."""
    return bool(place.root) and not (place.directory() / path).exists()


def _loaded(workspace: Workspace, paths: Collection[str]) -> Iterator[str]:
    """The skills, commands and subagents in a workspace, with those that a link leads to."""
    ahead = [path for path in paths if _LOADED.search(path)]
    for path in ahead:
        if path.lower().endswith(".md"):
            yield path
        elif (workspace.directory() / path).is_dir():
            link = workspace.resolve(path) + "/"
            ahead += [p for p in paths if (link == "./" or p.startswith(link)) and p not in ahead]


def _without_programs(written: Row) -> Row:
    kept = {key: written[key] for key in written if key not in _PROGRAM_KEYS}
    if isinstance(inner := kept.get("experimental"), dict):
        kept["experimental"] = _without_programs(inner)
    return kept


def _json_file(content: Json) -> File:
    return File(json.dumps(content, indent=2).encode("ascii") + b"\n")


def _unreadable(path: str) -> Unknown:
    return Unknown("setup", f"cannot read {path}, so its hooks cannot be confined; mend its syntax")
