"""What a shell command reads, writes and runs, from its syntax alone.

A read is `cat`, `sed`, `grep` or the like aimed at a path, or `< path`. A listing is not a read,
nor is a search of the whole workspace. What a script opens once it runs cannot be seen here.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from attrs import Factory, define

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Use: TypeAlias = tuple[Literal["read", "write", "run"], str]

_READERS = {
    "cat",
    "head",
    "tail",
    "less",
    "more",
    "bat",
    "batcat",
    "nl",
    "tac",
    "strings",
    "od",
    "xxd",
    "hexdump",
    "cut",
    "sort",
    "uniq",
    "diff",
    "cmp",
    "fold",
    "fmt",
    "pr",
    "paste",
    "column",
    "rev",
    "base64",
    "view",
    "glow",
}
_SCRIPTED = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "sed", "awk", "gawk", "jq", "yq"}
"""Readers whose first operand is a pattern or a program."""
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
_WRITERS = {"tee", "touch", "rm", "truncate", "mv"}
_WRAPPERS = {"sudo", "env", "time", "nice", "nohup", "command", "exec", "timeout", "stdbuf"}
_SHELLS = {"sh", "bash", "zsh", "dash"}
_SEARCH_VALUES = {
    "-e",
    "-f",
    "-A",
    "-B",
    "-C",
    "-m",
    "-g",
    "-t",
    "-T",
    "--glob",
    "--type",
    "--regexp",
    "--include",
    "--exclude",
    "--exclude-dir",
    "--max-count",
    "--context",
}
_VALUES = {
    "head": {"-n", "-c"},
    "tail": {"-n", "-c"},
    "cut": {"-d", "-f", "-c"},
    "sort": {"-k", "-t"},
    "sed": {"-e", "-f"},
    "awk": {"-F", "-v", "-f"},
    "truncate": {"-s"},
} | dict.fromkeys(_SEARCHERS, _SEARCH_VALUES)
"""Options whose value is the next word, and so is no path."""
_LISTING = re.compile(r"-[a-zA-Z]*[lL][a-zA-Z]*|--files(-with(out)?-match(es)?)?")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def uses(command: str, cwd: str = ".") -> list[Use]:
    """Each simple command and each path that it names, in order. Paths may be globs."""
    return list(_Shell(cwd).script(command))


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _split(program: str, words: Sequence[str]) -> tuple[list[str], list[str]]:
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
    listed: list[str] = Factory(list)
    """What the last `find` or `ls` named, for `xargs` and `$(...)`."""

    def script(self, command: str) -> Iterator[Use]:
        yield from self.visit(_parser().parse(command.encode("utf-8", "replace")).root_node)

    def visit(self, node: "Node") -> Iterator[Use]:
        cwd = self.cwd
        if node.type in ("variable_assignment", "for_statement"):
            name = node.child_by_field_name("name") or node.child_by_field_name("variable")
            values = [w for each in node.children_by_field_name("value") for w in self.words(each)]
            self.variables[_text(name) if name else ""] = values
        if node.type == "file_redirect":
            yield from self.redirect(node)
        for child in node.named_children:
            yield from self.visit(child)
        if node.type == "command":
            parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
            yield "run", _text(node)
            yield from self.command([word for part in parts for word in self.words(part)])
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
            return inner.listed or [text]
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
        return posixpath.normpath(posixpath.join(self.cwd, re.sub(r"^\$\{?PWD\}?", ".", word)))

    def redirect(self, node: "Node") -> Iterator[Use]:
        sign = next((child.type for child in node.children if not child.is_named), "")
        target = node.child_by_field_name("destination")
        if target and sign in ("<", ">", ">>", ">|", "&>", "&>>"):
            for word in self.words(target):
                if not word.startswith("/dev/"):
                    yield "read" if sign == "<" else "write", self.path(word)

    def command(self, words: Sequence[str]) -> Iterator[Use]:
        if not words:
            return
        program, rest = posixpath.basename(words[0]), list(words[1:])
        options, operands = _split(program, rest)
        if program in _WRAPPERS or program == "xargs":
            while rest and re.match(r"-|\d|\w+=|\{\}$", rest[0]):
                rest.pop(0)
            yield from self.command(rest + (self.listed if program == "xargs" else []))
        elif program in _SHELLS:
            if operands and any(re.fullmatch(r"-\w*c\w*", option) for option in options):
                yield from _Shell(self.cwd, self.variables).script(operands[0])
        elif program in ("cd", "pushd") and operands:
            self.cwd = self.path(operands[0])
        elif program == "ls":
            self.listed = operands
        elif program == "find":
            yield from self.find(rest)
        elif program == "git":
            yield from self.git(operands)
        else:
            yield from self.files(program, options, operands)

    def find(self, words: list[str]) -> Iterator[Use]:
        end = next((n for n, word in enumerate(words) if word.startswith(("-", "(", "!"))), None)
        name = words[words.index("-name") + 1] if "-name" in words[:-1] else "*"
        # Going through every file of a kind in the whole workspace is a search, not an aim.
        roots = [root for root in words[:end] if self.path(root) != "." or name[:1] != "*"]
        self.listed = [f"{root}/**/{name}" for root in roots]
        if "-exec" in words:
            run = words[words.index("-exec") + 1 :]
            yield from self.command([w for w in run if w not in ("{}", ";", "+")] + self.listed)

    def git(self, operands: list[str]) -> Iterator[Use]:
        match operands:
            case ["show" | "cat-file", *objects]:
                yield from (("read", each.partition(":")[2]) for each in objects if ":" in each)
            case ["grep", _, *paths] | ["blame", *paths]:
                yield from (("read", self.path(path)) for path in paths)
            case ["rm" | "mv", *paths]:
                yield from (("write", self.path(path)) for path in paths)

    def files(self, program: str, options: list[str], operands: list[str]) -> Iterator[Use]:
        if program in _SCRIPTED and not {"-e", "-f", "--regexp"} & set(options):
            operands = operands[1:]
        if program in _SEARCHERS:
            if any(_LISTING.fullmatch(option) for option in options):
                return
            recursive = any(re.fullmatch(r"-\w*[rR]\w*|--recursive", o) for o in options)
            if not operands and (recursive or program == "rg"):
                operands = ["."]
        paths = [self.path(operand) for operand in operands]
        in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", option) for option in options)
        if program in _WRITERS or (program == "sed" and in_place):
            yield from (("write", path) for path in paths)
        elif program == "cp" and paths:
            inside = operands[-1].endswith("/")
            for source in paths[:-1]:
                yield "write", f"{paths[-1]}/{posixpath.basename(source)}" if inside else paths[-1]
        elif program in _READERS or program in _SCRIPTED:
            yield from (("read", path) for path in paths)
