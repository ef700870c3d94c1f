"""The programs that a command line runs, and which of its words are only mentioned.

`uv run pytest` runs pytest. `which pytest`, `pip install pytest` and `echo pytest` mention it.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from attrs import frozen

from ladder.actions import shell
from ladder.core.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

Span: TypeAlias = tuple[int, int]
"""From one byte of the command line to another."""

PATH_LIKE = re.compile(r"[^\s'\"`()\[\]{},;=<>|&:]+")
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "conda", "pipx", "bundle", "npm", "pnpm"}
_WRAPPERS = shell.WRAPPERS | {"xargs", "watch", "npx", "bunx", "uvx"}
_WRAPPER_VALUES = {"--with", "--python", "--group", "--extra", "--from", "-I", "-n", "-p", "-u"}
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|deno|bun|perl|ruby|php")
_INLINE = re.compile(r"-[a-z]*[ceE]|-[pr]|--eval|--print")
_STARTS_PROGRAMS = re.compile(r"subprocess|system\b|popen|spawn|exec|runpy|\.main\(|`")
_PRINTERS = {"echo", "printf", ":"}
_LOOK_UPS = {
    *("which", "whereis", "type", "man", "hash", "command", "alias", "export", "pgrep", "pkill"),
    *("killall", "shellcheck"),
}
_DESCRIBERS = {
    *("ls", "tree", "stat", "file", "wc", "du", "test", "[", "find", "fd", "realpath", "readlink"),
    *("dirname", "basename", "pwd", "cd", "pushd", "popd", "true", "false", "date", "sleep"),
    *("md5sum", "sha1sum", "sha256sum", "shasum", "cksum"),
}
"""These say something about a file, and print none of its text."""
_MOVERS = shell.WRITERS | {"cp", "mkdir", "rmdir", "ln", "chmod", "patch", "apply_patch"}
_GIT_LOOKS = {"status", "log", "diff", "show", "grep", "blame", "ls-files", "cat-file"}
_GIT_QUIET = {"status", "ls-files", "add", "commit", "rm", "mv", "restore", "checkout", "stash"}
_GIT_NAMES = _GIT_LOOKS | {"add", "commit", "checkout", "switch", "branch", "restore", "rm", "mv"}
"""Their operands name files and branches."""
_PACKAGING = {
    *("install", "i", "uninstall", "add", "remove", "rm", "update", "upgrade", "show", "list"),
    *("ls", "info", "view", "search", "why"),
}
_VERBATIM = {"cat", "head", "tail", "nl", "tac", "less", "more", "sort", "uniq", "diff", "git"}
_RESHAPING = {
    "cat": r"-\w*[vAet]",
    **dict.fromkeys(("head", "tail"), r"-\w*c|--bytes"),
    **dict.fromkeys(shell.SEARCHERS, r"-\w*o|--only|--replace"),
    "sed": r".*\b[sy][^\w\s]",
}
"""The arguments with which a program prints something other than whole lines."""
_SETS_UP = _PRINTERS | {"cd", "pushd", "source", ".", "export", "set", "mkdir", "chmod", "pwd"}
_PACKAGERS = _RUNNERS | {"pip", "pip3", "yarn", "apt", "apt-get", "brew", "cargo", "gem"}
_GATES = (b"&&", b"||")
_PIPE = re.compile(rb"(\s*\d?[<>]\s*\S+)*\s*\|(?!\|)")
_MESSAGE = re.compile(r"-a?m|--message|--body|--title")


@frozen
class Command:
    """One simple command, with any wrapper such as `sudo` or `uv run` taken off."""

    program: str
    words: tuple[str, ...]
    """Its arguments, without their outer quotes."""
    given: str
    """The text of its heredoc."""
    piped: bool
    """Its output goes to the next command."""
    after: str
    """`&&` or `||`, if it runs only after the command before it has worked, or has failed."""
    span: Span
    head: int
    """Where the program's name ends."""
    mentions: tuple[Span, ...]
    code: tuple[Span, ...]
    """The source that an interpreter is given in the command itself."""

    @property
    def text(self) -> str:
        return " ".join([*self.words, self.given])

    @property
    def subcommand(self) -> str:
        return next(iter(shell.split(self.program, self.words)[1]), "")

    @property
    def searches(self) -> bool:
        return self.program in shell.SEARCHERS or (self.program, self.subcommand) == ("git", "grep")

    @property
    def may_print_a_file(self) -> bool:
        if self.program == "git":
            return self.subcommand not in _GIT_QUIET
        if self.program == "sed":
            return not self.may_write
        return self.program not in _PRINTERS | _LOOK_UPS | _DESCRIBERS | _MOVERS

    @property
    def reshapes(self) -> bool:
        """Whether it may print a file's text other than as whole lines."""
        if rule := _RESHAPING.get(self.program):
            return not self.may_write and any(re.match(rule, word) for word in self.words)
        return self.may_print_a_file and self.program not in _VERBATIM

    @property
    def seldom_fails(self) -> bool:
        return self.program in _SETS_UP

    @property
    def script(self) -> str:
        """The file that it runs, if a shell or an interpreter is given one."""
        operands = shell.split(self.program, self.words)[1]
        return operands[0] if operands and _runs_a_script(self.program) and not self.code else ""

    @property
    def may_write(self) -> bool:
        """Apart from its redirects."""
        if self.program == "git":
            return self.subcommand not in _GIT_LOOKS
        if self.program in ("sed", "awk", "gawk", "sort", "yq", "find"):
            return bool(re.search(r"(^| )-(\w*i\b|o\b|-in-place|delete|exec)|>", self.text))
        return self.program not in _PRINTERS | _LOOK_UPS | _DESCRIBERS | shell.READERS


@frozen
class CommandLine:
    source: bytes
    commands: tuple[Command, ...]
    inert: tuple[Span, ...]
    """Comments, the values of variables, and the files that redirects name."""

    def role(self, start: int, end: int) -> Literal["run", "mention", "doubt"]:
        """What the text between these bytes is to the line."""
        around = [each for each in self.commands if _holds([each.span], start)]
        command = min(around, key=lambda each: each.span[1] - each.span[0], default=None)
        inside = [span for span in self.inert if _holds([span], start)]
        if command and any(span[0] <= command.span[0] for span in inside):
            inside = []  # The command stands inside the value, as in `x=$(pytest)`.
        if command and (code := next((s for s in command.code if _holds([s], start)), None)):
            return "doubt" if _STARTS_PROGRAMS.search(self._text(code)) else "mention"
        if inside or (command and _holds(command.mentions, start)):
            return "doubt" if self._runs_text() else "mention"
        # `pytest` in `ruff check test_pytest.py` may be no more than a part of a name.
        before, after = self._text((max(start - 1, 0), start)), self._text((end, end + 1))
        partial = re.search(r"[\w.]", before) or re.match(r"[\w.]", after)
        plain = re.fullmatch(r"[A-Za-z][\w-]*", self._text((start, end)))
        return "doubt" if command and start >= command.head and plain and partial else "run"

    def _text(self, span: Span) -> str:
        return decode(self.source[span[0] : span[1]])

    def _runs_text(self) -> bool:
        """Whether something runs text that the line has made, as in `echo pytest | sh`."""
        return any(
            each.program == "eval"
            or each.program.startswith("$")
            or (each.program in shell.SHELLS and not each.words and not each.given)
            for each in self.commands
        )


def _holds(spans: Sequence[Span], at: int) -> bool:
    return any(start <= at < end for start, end in spans)


@lru_cache(maxsize=256)
def parse(line: str) -> CommandLine:
    source = line.encode("utf-8", "replace")
    found = list(_walk(source, 0))
    commands = tuple(each for each in found if isinstance(each, Command))
    return CommandLine(source, commands, tuple(e for e in found if not isinstance(e, Command)))


def _walk(source: bytes, offset: int) -> Iterator[Command | Span]:
    waiting = [shell.parser().parse(source).root_node]
    while waiting:
        node = waiting.pop()
        waiting += reversed(node.children)
        parent = node.parent.type if node.parent else ""
        if node.type == "command":
            yield from _command(node, source, offset)
        elif node.type == "comment":
            yield _span(node, offset)
        elif node.type in ("variable_assignment", "for_statement") and parent != "command":
            yield from (_span(each, offset) for each in node.children_by_field_name("value"))
        elif node.type == "file_redirect" and (file := node.child_by_field_name("destination")):
            yield _span(file, offset)


def _span(node: "Node", offset: int) -> Span:
    return node.start_byte + offset, node.end_byte + offset


def _word(node: "Node") -> str:
    text = decode(node.text or b"")
    return text[1:-1] if node.type in ("string", "raw_string") else text


def _heredocs(command: "Node") -> list["Node"]:
    outer = command
    while outer.parent and outer.parent.type in ("list", "pipeline") and not outer.next_sibling:
        outer = outer.parent
    beside = outer.parent.children if outer.parent else []
    redirects = [
        *command.children,
        *(each for each in beside if each.start_byte > outer.start_byte),
    ]
    kinds = ("heredoc_body", "string", "raw_string", "word")
    return [
        part
        for each in redirects
        if each.type in ("heredoc_redirect", "herestring_redirect")
        for part in each.children
        if part.type in kinds
    ]


def _program_at(words: Sequence[str]) -> int:
    """The index of the program that the wrappers before it start."""
    at = 0
    while at < len(words) - 1:
        name, then = posixpath.basename(words[at]), words[at + 1]
        if (name in _RUNNERS and then in ("run", "exec", "dlx")) or (
            _INTERPRETER.fullmatch(name) and then == "-m"
        ):
            at += 2
        elif name in _WRAPPERS and (name, then.lower()) != ("command", "-v"):
            at += 1
        else:
            break
        while at < len(words) - 1 and re.match(r"-|\d|\w+=", words[at]):
            at += 2 if words[at] in _WRAPPER_VALUES else 1
    return min(at, len(words) - 1)


def _command(node: "Node", source: bytes, offset: int) -> Iterator[Command | Span]:
    if not (nodes := shell.arguments(node)):
        return
    words, bodies = [_word(each) for each in nodes], _heredocs(node)
    at = _program_at(words)
    program, args = posixpath.basename(words[at].strip("\"'")), words[at + 1 :]
    spans = [_span(each, offset) for each in nodes[at + 1 :]]
    given = [_span(each, offset) for each in bodies]
    inline = [n + 1 for n, word in enumerate(args[:-1]) if _INLINE.fullmatch(word)]
    if program in shell.SHELLS:
        for script in [*(nodes[at + 1 + n] for n in inline[:1] if "c" in args[n - 1]), *bodies]:
            quoted = script.type in ("string", "raw_string")
            start, end = script.start_byte + quoted, script.end_byte - quoted
            yield from _walk(source[start:end], offset + start)
    code = [*(spans[n] for n in inline), *given] if _INTERPRETER.fullmatch(program) else []
    mentions = [spans[n] for n in _mentioned(program, args)]
    mentions += [_span(nodes[n], offset) for n in range(1, at) if words[n - 1] in _WRAPPER_VALUES]
    mentions += given if program in shell.READERS | _MOVERS | {"git", "gh"} else ()
    # A script's path stands where a program's name would.
    head = spans[0][1] if args and (code == [] and _runs_a_script(program)) else 0
    yield Command(
        program=program,
        words=tuple(args),
        given="\n".join(map(_word, bodies)),
        piped=bool(_PIPE.match(source, nodes[-1].end_byte)),
        after=decode(gate) if (gate := source[: node.start_byte].rstrip()[-2:]) in _GATES else "",
        span=(_span(node, offset)[0], max(end for _, end in [_span(nodes[-1], offset), *given])),
        head=head or _span(nodes[at], offset)[1],
        mentions=tuple(mentions),
        code=tuple(code),
    )


def _runs_a_script(program: str) -> bool:
    return program in shell.SHELLS or bool(_INTERPRETER.fullmatch(program))


def _mentioned(program: str, args: list[str]) -> list[int]:
    """The indexes of the arguments that the program only looks at, or looks up."""
    operands = [n for n, word in enumerate(args) if not word.startswith("-")]
    if program in _PRINTERS:
        return list(range(len(args)))
    if program == "find" and "-exec" in args:
        return [n for n in operands if n < args.index("-exec")]
    checks_syntax = program in shell.SHELLS and args[:1] == ["-n"]
    if checks_syntax or program in _LOOK_UPS | _DESCRIBERS | _MOVERS | shell.READERS:
        return operands
    verbs = _PACKAGING if program in _PACKAGERS else _GIT_NAMES
    if program in _PACKAGERS | {"git"}:
        for place, n in enumerate(operands[:2]):
            if args[n] in verbs:
                return operands[place + 1 :]
    messages = program in ("git", "gh", "glab")
    return [n for n in operands if messages and n and _MESSAGE.fullmatch(args[n - 1])]
