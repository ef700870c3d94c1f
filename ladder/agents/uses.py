"""What the code of a user's own agent makes use of, read from its text.

One trial cannot tell an agent that held back from one that never reports, or one that had no need
of the wording from one that ignores it. Its code can, and says the same for every trial.
"""

import ast
import inspect
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from types import FunctionType, ModuleType

from attrs import frozen

from ladder.core.files import Tree

ANY_TOOL = "*"
_METHODS = {"read": "read_file", "write": "write_file", "skill": "use_skill"}
_FORMS = _METHODS | {"run": "run_command", "tool": ANY_TOOL}
_PRINTED = re.compile(
    r"""(?:['"`]|(?:dumps|stringify)\(\s*)\{+\s*\\?["']?(read|write|run|skill|tool)\\?["']?\s*:"""
)
_WORDING_KEY = re.compile(
    r"""["'.](instructions|skills)\b(?!/|\.(md|txt|json|ya?ml)\b)"""
    r"|\b(instructions|skills)\b[\w\s,]*\} *="  # As in JavaScript's `const { skills } = task`.
)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@frozen
class Uses:
    tools: frozenset[str] = frozenset()
    """The tools whose calls it records or reports. `ANY_TOOL` is one with a computed name."""
    wording: bool = False
    """It takes the wording from its task."""


def of_program(texts: Iterable[str]) -> Uses:
    """A program in any language: the events that are written out in it, and the keys it names."""
    text = "\n".join(texts)
    tools = frozenset(_FORMS[form] for form in _PRINTED.findall(text))
    return Uses(tools, bool(_WORDING_KEY.search(text)))


def of_function(function: Callable[..., object], name: str, source: Tree) -> Uses:
    """`name` is `module:function`. Only the code that the function can reach counts."""
    files = {path: file.data for path, file in source.items()} | dict(_imported(function))
    code = list(_reached(files, name.partition(":")[2].split(".")[0]))
    nodes = [node for statement in code for node in ast.walk(statement)]
    holders = _holders(function, nodes)
    names = {id(call.func): call.args[:1] for call in nodes if isinstance(call, ast.Call)}
    tools = set()
    for node in nodes:
        if isinstance(node, ast.Attribute) and _name(node.value) in holders:
            match node.attr, names.get(id(node)):
                case "tool", [ast.Constant(str(tool))]:
                    tools.add(tool)
                case "tool", _:
                    tools.add(ANY_TOOL)
                case method, _ if method in _METHODS:
                    tools.add(_METHODS[method])
    looks = any(isinstance(node, ast.Attribute) and node.attr == "wording" for node in nodes)
    return Uses(frozenset(tools), looks)


def _imported(function: object) -> Iterator[tuple[str, bytes]]:
    """The function's module and those that it has imported, such as in src/, but no library's."""
    first = _module_of(function)
    own = first.__name__.partition(".")[0] if first else ""
    libraries = tuple(sysconfig.get_path(key) for key in ("stdlib", "purelib", "platlib"))
    waiting, seen = [first], set()
    while waiting:
        module = waiting.pop()
        path = str(vars(module).get("__file__")) if module else ""
        if not module or path in seen or not path.endswith(".py"):
            continue
        seen.add(path)
        top = module.__name__.partition(".")[0]
        library = path.startswith(libraries) or "site-packages" in path
        if top == own or not (library or top == "ladder"):
            with suppress(OSError):
                yield path, Path(path).read_bytes()
            waiting += map(_module_of, list(vars(module).values()))


def _module_of(value: object) -> ModuleType | None:
    # By its type, since `isinstance` would wake a lazy proxy.
    if issubclass(type(value), ModuleType):
        return value  # type: ignore[return-value]
    defined = value if issubclass(type(value), FunctionType | type) else type(value)
    return sys.modules.get(str(defined.__module__))


def _name(node: ast.AST | None) -> str:
    """The last name in `desk` or in `self.desk`."""
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def _reached(files: dict[str, bytes], entry: str) -> Iterator[ast.stmt]:
    """The top-level statements that define a name, then those that define each name in them."""
    defining: dict[str, list[ast.stmt]] = defaultdict(list)
    for data in set(files.values()):
        with suppress(SyntaxError, ValueError):
            for statement in ast.parse(data).body:
                for name in _defined(statement):
                    defining[name].append(statement)
    modules = {part for path in files for part in PurePath(path).with_suffix("").parts[-2:]}
    aliases = (n for each in defining.values() for s in each for n in getattr(s, "names", ()))
    modules |= {each.asname for each in aliases if each.name.rpartition(".")[2] in modules}
    waiting = [entry]
    while waiting:
        for statement in defining.pop(waiting.pop(), ()):
            yield statement
            for node in ast.walk(statement):
                if isinstance(node, ast.alias):
                    waiting.append(node.name)
                elif not isinstance(node, ast.Attribute) or _name(node.value) in modules:
                    waiting.append(_name(node))


def _defined(statement: ast.AST) -> Iterator[str]:
    """The names that a statement binds or adds to, as `@router.add` adds to `router`."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield statement.name
            for each in statement.decorator_list:
                yield from _defined(each)
        case ast.alias(asname=str(name)) | ast.Name(name, ast.Store()):
            yield name
        case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.Assign(targets=parts):
            for part in parts:
                yield from _defined(part)
        case ast.If(ast.Compare(ast.Name("__name__"))):
            pass
        case _:
            for child in ast.iter_child_nodes(statement):
                yield from _defined(child)


def _holders(function: Callable[..., object], nodes: Sequence[ast.AST]) -> set[str]:
    """The names that the workspace goes by: the second parameter, and all that it is passed to."""
    parameters: dict[str, list[list[str]]] = defaultdict(list)
    for node in nodes:
        for each in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(each, _Function) and (each is node or each.name == "__init__"):
                listed = [arg.arg for arg in (*each.args.posonlyargs, *each.args.args)]
                own = [name for name in listed if name not in ("self", "cls")]
                parameters[getattr(node, "name", "")].append(own)
    passed: list[tuple[str, str]] = []
    for node in nodes:
        if isinstance(node, ast.Assign):
            passed += [(_name(node.value), _name(target)) for target in node.targets]
        elif isinstance(node, ast.AnnAssign):
            passed.append((_name(node.value), _name(node.target)))
        elif isinstance(node, ast.keyword):
            passed.append((_name(node.value), node.arg or ""))
        elif isinstance(node, ast.Call):
            for own in parameters.get(_name(node.func), ()):
                passed += zip(map(_name, node.args), own, strict=False)
    holders = {"workspace"}
    with suppress(TypeError, ValueError):
        holders.update(list(inspect.signature(function).parameters)[1:2])
    while more := {to for given, to in passed if to and given in holders} - holders:
        holders |= more
    return holders
