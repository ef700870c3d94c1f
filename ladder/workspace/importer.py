"""Imports a suite's Python from its snapshot, apart from every other suite's and the host's.

Each snapshot is a package with a private name, so a suite's `checks.py` is imported as something
like `_ladder_1f0c9a7e52b3d468.checks`. The suite's own `import` statements, `__import__` and
`importlib.import_module` are sent to that package. `sys.path` is not changed, and the one finder
that is added to `sys.meta_path` supplies only these private names.

In a process that is ladder's own, the command or a Ray worker, there is no host to protect. There
the suite's modules keep their plain names, so that frameworks which import by name find them.

The code that runs is therefore the code that was hashed, even after the files are edited. A module
that only a computed name imports cannot be foreseen, and is read from the suite's folder.
"""

import ast
import builtins
import importlib
import inspect
import pkgutil
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ladder.core.errors import LadderError
from ladder.core.files import Tree, digest, subtree
from ladder.workspace import code
from ladder.workspace.code import BESIDE, INSTALLED, module_file
from ladder.workspace.host import OWN_PROCESS

_NEVER_FROM_DISK = sys.stdlib_module_names | {"ladder", "__main__", ""}
_packages: dict[str, "SuitePackage"] = {}
_creating = threading.Lock()


def package_for(root: Path, tree: Tree) -> "SuitePackage":
    """The same folder and content give the same package, and so share their modules' state."""
    name = "_ladder_" + digest(str(root), {path: file.address for path, file in tree.items()})[:16]
    with _creating:
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        if name not in _packages:
            _packages[name] = package = SuitePackage(name, root, tree)
            if OWN_PROCESS.is_set() and len(_packages) == 1:
                package.take_plain_names()
        return _packages[name]


class RunsSuiteCode:
    """An agent or a check that calls a function of the suite's.

    Its package is not an attrs field, so it is not a setting, and is neither hashed nor pickled.
    """

    def bind(self, package: "SuitePackage") -> None:
        vars(self)["_package"] = package

    def load(self, reference: str) -> Callable[..., Any]:
        package: SuitePackage | None = vars(self).get("_package")
        if package is None:
            raise LadderError(f"cannot load {reference} outside a run of its suite")
        return package.function(reference)

    async def call(self, function: Callable[..., Any], *args: object) -> Any:
        """No answer counts once an import was refused, even if the suite's code caught that."""
        answer = await code.call(function, *args)
        if refusal := vars(self)["_package"].refusal:
            raise refusal
        return answer


class SuitePackage:
    """The modules of one snapshot. Its methods take names as the suite writes them."""

    def __init__(self, name: str, root: Path, tree: Tree) -> None:
        self.name = name
        self.prefix = f"{name}."
        self.refusal: LadderError | None = None
        self._root = root
        self._tree = tree
        self._installed = _by_module(subtree(tree, INSTALLED.rstrip("/")))
        self._paths = _by_module({p: f for p, f in tree.items() if not p.startswith(INSTALLED)})
        self._parents = {name[:at] for name in self._paths for at, c in enumerate(name) if c == "."}
        self._top_names = {name.partition(".")[0] for name in self._paths} - {""}
        sys.modules[name] = module_from_spec(_folder_spec(name, root))
        sys.modules[f"{name}.importlib"] = self._importlib()

    def take_plain_names(self) -> None:
        self.prefix = ""
        # Such as a `secrets.py` of the suite's, which would otherwise lose to Python's own.
        for name in (*self._paths, *self._parents):
            sys.modules.pop(name, None)
        # For child processes, and for modules that are imported by a computed name.
        sys.path.append(str(self._root))

    def function(self, reference: str) -> Callable[..., Any]:
        """The callable that `module:function` names."""
        prefix = "" if reference.partition(":")[0] in self._installed else self.prefix
        try:
            found: Callable[..., Any] = pkgutil.resolve_name(prefix + reference)
        except (Exception, SystemExit) as error:
            why = f"{type(error).__name__}: {error}".replace(f"{self.name}.", "")
            raise LadderError(f"cannot load {reference}: {why}") from error
        if not callable(found):
            raise LadderError(f"{reference} is not a function")
        return found

    def has_module(self, top: str) -> bool:
        """Whether this top-level name is in the snapshot, or was imported from the folder."""
        if top in self._top_names:
            return True
        return top not in _NEVER_FROM_DISK and f"{self.name}.{top}" in sys.modules

    def has_file(self, top: str) -> bool:
        return module_file(self._root, top) is not None

    def might_redirect(self, module: str) -> bool:
        top = module.partition(".")[0]
        if not self.prefix:
            return False
        return module == "importlib" or self.has_module(top) or self._on_disk(top) is not None

    def redirects(self, module: str) -> bool:
        """Whether an import of this module, made now by the suite's code, goes to this package."""
        top = module.partition(".")[0]
        if not self.might_redirect(module):
            return False
        if module == "importlib" or self.has_module(top):
            return True
        if (spec := self._on_disk(top)) is None:
            return False
        if spec.origin or module_file(self._root, module):
            return True
        # A plain folder, such as `yaml/` full of data, must not hide a library of that name.
        return top not in sys.modules and find_spec(top) is None

    def spec(self, module: str, folders: Sequence[str] | None) -> ModuleSpec | None:
        name = self.prefix + module
        if module in self._paths:
            path = str(self._place(self._paths[module]))
            loader = _Loader(name, path, self, self._tree[self._paths[module]].data)
            return spec_from_file_location(name, path, loader=loader)
        if module in self._parents:
            inner = next(each for each in self._paths if each.startswith(f"{module}."))
            depth = self._paths[inner].removeprefix(BESIDE).count("/") - module.count(".")
            return _folder_spec(name, self._place(self._paths[inner]).parents[depth - 1])
        spec = PathFinder.find_spec(name, folders) if self.prefix else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self, None)
        return spec

    def _place(self, path: str) -> Path:
        return (path.startswith(BESIDE) and code.beside(self._root, path)) or self._root / path

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        """`importlib.import_module` for the suite's code."""
        return importlib.import_module(self._full(name), package and self._full(package))

    def import_(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """`__import__` for the suite's code."""
        if level:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(self._full(name), globals, locals, fromlist)
        return module if fromlist else self.import_module(name.partition(".")[0])

    def patching(self, function: Any) -> Any:
        """`mock.patch("app.send")` would otherwise patch the host's `app`, if it has one."""
        patch = getattr(sys.modules.get("unittest.mock"), "patch", None)
        if patch is None or all(function is not f for f in (patch, patch.dict, patch.multiple)):
            return function

        def patched(*args: Any, **keywords: Any) -> Any:
            named = [self._full(each) if isinstance(each, str) else each for each in args[:1]]
            return function(*named, *args[1:], **keywords)

        return patched

    def _full(self, module: str) -> str:
        return f"{self.name}.{module}" if self.redirects(module) else module

    def _on_disk(self, top: str) -> ModuleSpec | None:
        return None if top in _NEVER_FROM_DISK else PathFinder.find_spec(top, [str(self._root)])

    def _importlib(self) -> ModuleType:
        """What the suite's code gets for `importlib`: the real one, but for two functions."""

        def real(name: str) -> object:
            return getattr(builtins.__import__("importlib", fromlist=[name]), name)

        module = ModuleType("importlib")
        vars(module).update(
            import_module=self.import_module,
            __import__=self.import_,
            __getattr__=real,
            __spec__=importlib.__spec__,
        )
        return module


def _by_module(tree: Tree) -> dict[str, str]:
    stems = {p: p.removeprefix(BESIDE).removesuffix(".py") for p in tree if p.endswith(".py")}
    return {stem.removesuffix("/__init__").replace("/", "."): p for p, stem in stems.items()}


def _folder_spec(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return spec


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, _, module = name.partition(".")
        if top in _packages:
            return _packages[top].spec(module, path)
        first = next(iter(_packages.values()), None)
        if first and not first.prefix:
            return first.spec(name, path)
        if not module and top not in _NEVER_FROM_DISK:
            _refuse_a_second_copy(top)
        return None


def _refuse_a_second_copy(top: str) -> None:
    """Stop a library that the suite called from importing a suite's module by its plain name.

    It would otherwise get another copy of the module, with a state of its own. The error is not
    an ImportError, which many libraries take to mean that the module is optional.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if package := _packages.get(str(frame.f_globals.get("__name__")).partition(".")[0]):
            if package.has_module(top) or (package.has_file(top) and not PathFinder.find_spec(top)):
                package.refusal = LadderError(
                    f"a library asked for the suite's module {top} by name; give it the module "
                    "itself or its __name__, or install the module outside the suite's folder"
                )
                raise package.refusal
            return


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, package: SuitePackage, source: bytes | None) -> None:
        super().__init__(name, path)
        self._package = package
        self._source = source

    def get_data(self, path: str) -> bytes:
        if path == self.path and self._source is not None:
            return self._source
        return super().get_data(path)

    def get_code(self, fullname: str | None) -> CodeType:
        """Never from a `.pyc` file, which could hold another revision."""
        syntax = _Redirect(self._package).visit(ast.parse(self.get_data(self.path), self.path))
        compiled: CodeType = compile(syntax, self.path, "exec", dont_inherit=True)
        return compiled

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__suite__=self._package, __import__=self._package.import_)
        super().exec_module(module)


class _Redirect(ast.NodeTransformer):
    """Sends a module's import statements to its package. `from helper import x` becomes:

        if __suite__.redirects("helper"):
            from _ladder_1f0c9a7e52b3d468.helper import x
        else:
            from helper import x

    A private `__builtins__` with its own `__import__` would be shorter. But it is a copy, so the
    suite's code would not see `mock.patch("builtins.open")`.
    """

    def __init__(self, package: SuitePackage) -> None:
        self._package = package

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`patch(...)` becomes `__suite__.patching(patch)(...)`, as does `patch.dict(...)`."""
        self.generic_visit(node)
        names = {getattr(each, "id", getattr(each, "attr", "")) for each in ast.walk(node.func)}
        if "patch" in names and self._package.prefix:
            wrapped = ast.Attribute(ast.Name("__suite__", ast.Load()), "patching", ast.Load())
            node.func = ast.copy_location(ast.Call(wrapped, [node.func], []), node.func)
        return ast.fix_missing_locations(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.level or not node.module:
            return node
        private = f"from {self._package.name}.{node.module} import "
        return self._either(node.module, private + ", ".join(map(ast.unparse, node.names)), node)

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements = []
        for alias in node.names:
            plain = ast.copy_location(ast.Import([alias]), node)
            module, top = alias.name, alias.name.partition(".")[0]
            if alias.asname or module == top:
                private = f"import {self._package.name}.{module} as {alias.asname or top}"
            else:
                private = f"{top} = __import__({module!r})"
                module = top if top == "importlib" else module
            statements.append(self._either(module, private, plain))
        return statements

    def _either(self, module: str, private: str, plain: ast.stmt) -> ast.stmt:
        if not self._package.might_redirect(module):
            return plain
        text = f"if __suite__.redirects({module!r}): {private}\nelse: {ast.unparse(plain)}"
        [choice] = ast.parse(text).body
        for node in ast.walk(choice):
            ast.copy_location(node, plain)
        return choice
