"""What a shell command is aimed at, from its syntax alone.

A command is aimed at reading a path if it is `cat`, `sed`, `grep` or the like, or has `< path`. A
listing is not, nor is a search of the whole workspace. A path that only running the command would
give, or a command that may not have run, is `unsure`. The output and the diff say what came of it.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal

from attrs import Factory, define

from ladder.actions import indirect
from ladder.core.text import decode
from ladder.core.transcript import Action

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
_SCRIPTED = SEARCHERS | {"sed", "awk", "gawk", "jq", "yq"}
"""Programs that read files, and whose first operand is a pattern or a script and not a path."""
READERS = _SCRIPTED | {
    *("cat", "head", "tail", "less", "more", "bat", "batcat", "nl", "tac", "strings", "view"),
    *("od", "xxd", "hexdump", "base64", "rev", "cut", "sort", "uniq", "diff", "cmp", "fold", "fmt"),
    *("pr", "paste", "column", "glow", "Get-Content"),
}
WRITERS = {"tee", "touch", "rm", "truncate", "mv"}
WRAPPERS = {"sudo", "env", "time", "nice", "nohup", "command", "exec", "timeout", "stdbuf"}
SHELLS = {"sh", "bash", "zsh", "dash"}
_SEARCH_VALUES = {
    *("-e", "-f", "-A", "-B", "-C", "-m", "-g", "-t", "-T", "--glob", "--type", "--regexp"),
    *("--include", "--exclude", "--exclude-dir", "--max-count", "--context"),
}
_VALUES = {
    "head": {"-n", "-c"},
    "tail": {"-n", "-c"},
    "cut": {"-d", "-f", "-c"},
    "sort": {"-k", "-t"},
    "sed": {"-e", "-f"},
    "awk": {"-F", "-v", "-f"},
    "truncate": {"-s"},
    "git": {"-C", "-c"},
} | dict.fromkeys(SEARCHERS, _SEARCH_VALUES)
"""Options that take the next word as their value, so that word is not a path."""
_LISTING = re.compile(r"-[a-zA-Z]*[lL][a-zA-Z]*|--files(-with(out)?-match(es)?)?")
_FILTERS = {"sort", "uniq", "head", "tail", "tac"}
"""In a pipeline these pass on the names that they are given, or some of them."""
_HERE = re.compile(r"^(\$\{?PWD\}?|\$\(pwd\))")
_OUTSIDE = re.compile(r"~|\$\{?(HOME|TMPDIR|XDG_)|\$\(mktemp")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")


@cache
def parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def uses(command: str, cwd: str = ".") -> list[Action]:
    """Each simple command and each path that it names, in order. Paths may be globs."""
    return list(_Shell(cwd).script(command))


def _text(node: "Node") -> str:
    return decode(node.text or b"")


def arguments(command: "Node") -> list["Node"]:
    parts = command.children_by_field_name("name") + command.children_by_field_name("argument")
    outer = command
    while outer.parent and outer.parent.type in ("list", "pipeline") and not outer.next_sibling:
        outer = outer.parent
    # The grammar gives the words after a redirect to the redirect, as in `cat 2>/dev/null FILE`.
    if outer.parent and outer.parent.type == "redirected_statement":
        for redirect in outer.parent.children_by_field_name("redirect"):
            parts += redirect.children_by_field_name("destination")[1:]
    return parts


def split(program: str, words: Sequence[str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("-"):
            options.append(word)
            if word in _VALUES.get(program, ()):
                next(rest, None)
        else:
            operands.append(word)
    return options, operands


@define
class _Shell:
    cwd: str
    variables: dict[str, list[str]] = Factory(dict)
    listed: list[str] | None = None
    """The paths that the last command printed, if known, for `xargs`, `read` and `$(...)`."""
    conditional: bool = False
    earlier: list[str] = Factory(list)
    """The folders that `cd -` and `popd` go back to."""

    def script(self, command: str) -> Iterator[Action]:
        yield from self.visit(parser().parse(command.encode("utf-8", "replace")).root_node)

    def visit(self, node: "Node") -> Iterator[Action]:
        cwd, conditional = self.cwd, self.conditional
        if node.type in ("variable_assignment", "for_statement"):
            name = node.child_by_field_name("name") or node.child_by_field_name("variable")
            values = [w for each in node.children_by_field_name("value") for w in self.words(each)]
            self.variables[_text(name) if name else ""] = values
        elif node.type == "file_redirect":
            yield from self.redirect(node)
        elif node.type == "pipeline":
            self.listed = None
        for child in node.children:
            self.conditional |= child.type == "||"
            yield from self.visit(child)
        self.conditional = conditional
        if node.type == "command":
            yield Action("run", _text(node))
            yield from self.command([word for part in arguments(node) for word in self.words(part)])
        if node.type in ("subshell", "command_substitution"):
            self.cwd = cwd

    def words(self, node: "Node") -> list[str]:
        """The words that a node expands to, as far as the command itself says."""
        text = _text(node)
        if node.type == "raw_string":
            return [text[1:-1]]
        if node.type == "command_substitution":
            inner = _Shell(self.cwd, self.variables)
            list(inner.visit(node))
            return [text] if inner.listed is None else inner.listed
        if node.type in ("concatenation", "command_name"):
            words = [""]
            for child in node.children:
                words = [head + tail for head in words for tail in self.words(child)][:1000]
            return words
        if node.type == "string":
            text = re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
        else:
            text = re.sub(r"\\(.)", r"\1", text)
        found = _VARIABLE.search(text)
        if found and found[1] in self.variables:
            return [text.replace(found[0], value) for value in self.variables[found[1]]]
        return [text]

    def path(self, word: str) -> str:
        if _OUTSIDE.match(word):
            return "/" + word
        return posixpath.normpath(posixpath.join(self.cwd, _HERE.sub(".", word)))

    def use(self, kind: Literal["read", "write"], word: str) -> Action:
        path = self.path(word)
        known = re.split(r"\$[\w({?@]|`", path)[0]
        return Action(kind, known, unsure=self.conditional or known != path)

    def redirect(self, node: "Node") -> Iterator[Action]:
        sign = next((child.type for child in node.children if not child.is_named), "")
        target = node.child_by_field_name("destination")
        if target and sign in ("<", ">", ">>", ">|", "&>", "&>>"):
            for word in self.words(target):
                if not word.startswith("/dev/"):
                    yield self.use("read" if sign == "<" else "write", word)

    def command(self, words: Sequence[str]) -> Iterator[Action]:
        if not words:
            return
        program, rest = posixpath.basename(words[0]), list(words[1:])
        options, operands = split(program, rest)
        piped = [indirect.UNRESOLVED] if self.listed is None else self.listed
        if program == "grep" and len(operands) <= 1 and self.listed:
            self.listed = [indirect.somewhere_in(word) for word in self.listed]
        elif program not in _FILTERS:
            self.listed = None
        if program == "xargs":
            for each in indirect.xargs(rest, piped):
                yield from self.command(each)
        elif program in WRAPPERS:
            yield from self.command(indirect.wrapped(rest))
        elif program in SHELLS:
            if operands and any(re.fullmatch(r"-\w*c\w*", option) for option in options):
                yield from _Shell(self.cwd, self.variables, None, self.conditional).script(
                    operands[0]
                )
        elif program == "popd" or (program, rest) == ("cd", ["-"]):
            self.cwd = self.earlier.pop() if self.earlier else self.path(indirect.UNRESOLVED)
        elif program in ("cd", "pushd") and operands:
            self.earlier.append(self.cwd)
            self.cwd = self.path(indirect.UNRESOLVED if self.conditional else operands[0])
        elif program == "read" and operands:
            self.variables[operands[-1]] = piped
        elif program == "ls":
            # For a folder, ls prints the names without the folder's path.
            self.listed = [w if re.search(r"\*|\w\.\w", w) else "*" for w in operands or ["."]]
        elif program == "find":
            yield from self.find(rest)
        elif program == "git":
            yield from self.git(operands)
        else:
            yield from self.files(program, options, operands)

    def find(self, words: list[str]) -> Iterator[Action]:
        tests, action = (
            (words[: words.index("-exec")], words[words.index("-exec") + 1 :])
            if "-exec" in words
            else (words, [])
        )
        found = indirect.found(tests, at_root=not self.earlier)
        for path in found if action else ():
            yield from self.command([w.replace("{}", path) for w in action if w not in (";", "+")])
        self.listed = found

    def git(self, operands: list[str]) -> Iterator[Action]:
        match operands:
            case ["show" | "cat-file", *objects]:
                yield from (
                    Action("read", each.partition(":")[2]) for each in objects if ":" in each
                )
            case ["grep", _, *paths] | ["blame", *paths]:
                yield from (self.use("read", path) for path in paths)
            case ["rm" | "mv", *paths]:
                yield from (self.use("write", path) for path in paths)
            case ["ls-files", *paths]:
                self.listed = paths or ["."]

    def files(self, program: str, options: list[str], operands: list[str]) -> Iterator[Action]:
        if program in _SCRIPTED and not {"-e", "-f", "--regexp", "--files"} & set(options):
            operands = operands[1:]
        if program in SEARCHERS:
            recursive = any(re.fullmatch(r"-\w*[rR]\w*|--recursive", o) for o in options)
            if not operands and (recursive or program == "rg"):
                operands = ["."]
            if any(_LISTING.fullmatch(option) for option in options):
                self.listed = operands
                return
        in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", option) for option in options)
        if program in WRITERS or (program == "sed" and in_place):
            yield from (self.use("write", word) for word in operands)
        elif program == "cp" and operands:
            *sources, place = operands
            for source in sources:
                yield self.use("write", place + posixpath.basename(source) * place.endswith("/"))
        elif program in READERS:
            yield from (self.use("read", word) for word in operands)
