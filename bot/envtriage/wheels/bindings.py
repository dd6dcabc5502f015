"""Reads from one module's source which names it binds, without running it."""

import ast
import re
from dataclasses import dataclass, field

from envtriage.atlas._files import CONDITIONAL, DOUBTFUL, PRESENT
from envtriage.wheels.lazy import Strings, served_by
from envtriage.wheels.outline import parsed

_COMPUTES_NAMES = re.compile(
    r"""
      (?<!\ in\ ) \b globals\(\) (?! \.(?:get|keys|items|values|copy)\b | \[ .{0,200} \] (?!\ {0,9}=[^=]) )
    | \b globals\(\) \[ .{0,200} \] \ {0,9}= [^=]
    | \b (?:locals|vars)\(\) (?: \.update | \[ .{0,200} \] \ {0,9}= [^=] )
    | \b sys\.modules\[__name__\]
    | ^\ * exec\(
    """,
    re.VERBOSE | re.MULTILINE,
)
_REGISTERS_MODULES = re.compile(
    r"sys\.modules(\[.{0,200}\] {0,9}=(?!=| *_LazyModule)|\.setdefault|\.update)|sys\.meta_path|^ *__path__ *=",
    re.MULTILINE,
)
_CHANGES_EXPORTS_IN_A_FUNCTION = re.compile(
    r"^(def|class) .*\n(([ \t)].*)?\n)*?[ \t].*__all__ *(\.\w+\(|\+=)", re.MULTILINE
)


@dataclass
class Scope:
    names: dict[str, str] = field(default_factory=dict)
    stars: dict[str, str] = field(default_factory=dict)
    """The module of each `from x import *`, with its leading dots, and the state of what that brings."""


@dataclass
class Exports:
    """What `__all__` holds."""

    listed: set[str] = field(default_factory=set)
    borrowed_from: list[str] = field(default_factory=list)
    takes_all_public: bool = False
    is_computed: bool = False


@dataclass
class Bindings:
    running: Scope = field(default_factory=Scope)
    type_checking: Scope = field(default_factory=Scope)
    deleted: set[str] = field(default_factory=set)
    private_imports: set[str] = field(default_factory=set)
    """Imported without `as` of the same name, which in a stub exports nothing."""
    exports: Exports | None = None
    served: set[str] | None = None
    """What it serves on demand, if it is lazy or has a deprecation shim."""
    retired: set[str] = field(default_factory=set)
    is_replaced: bool = False
    gathers_from: str | None = None
    """The folder, or "" for its own, from whose files' `__all__` it builds its lazy table."""
    fallback_suffixes: tuple[str, ...] = ()
    """If it defines _LazyModule: the endings of the names for which that looks for a stand-in."""
    aliases: set[str] = field(default_factory=set)
    extra_folders: set[str] = field(default_factory=set)
    computes_names: bool = False
    registers_modules: bool = False
    always_raises: bool = False
    is_unparsed: bool = False


def read_bindings(source: str) -> Bindings:
    """The bindings of an outlined module. One that cannot be parsed may have any name."""
    tree = parsed(source)
    return _Reader().read(tree, source) if tree else Bindings(computes_names=True, is_unparsed=True)


class _Reader:
    def __init__(self) -> None:
        self._found = Bindings()
        self._scope = self._found.running
        self._strings = Strings()
        self._imported: dict[str, str] = {}
        self._getattr: ast.FunctionDef | None = None
        self._depth = 0

    def read(self, tree: ast.Module, source: str) -> Bindings:
        found = self._found
        certain = self._block(tree.body)
        for name in certain & found.running.names.keys():
            found.running.names[name] = PRESENT
        if self._getattr:
            found.served, serves_any_name = served_by(self._getattr, self._strings)
            found.computes_names |= serves_any_name
        found.retired = self._strings.retired
        found.always_raises = any(isinstance(statement, ast.Raise) for statement in tree.body)
        if found.is_replaced and (gathering := re.search(r'define_import_structure\((?:.{0,200} / "(\w+)")?', source)):
            found.gathers_from = gathering[1] or ""
        if "class _LazyModule" in source:
            found.fallback_suffixes = tuple(re.findall(r'\bname\.endswith\("(\w+)"\)', source))
        if any(sign in source for sign in ("globals()", "locals()", "vars()", "sys.", "exec(", "__path__")):
            found.registers_modules = bool(_REGISTERS_MODULES.search(source))
            if found.is_replaced:
                # Its globals are out of sight. Only the aliases of modules are added to the replacement.
                found.aliases = set(re.findall(r'\{__name__\}\.(\w+)"', source))
            else:
                found.computes_names |= bool(_COMPUTES_NAMES.search(source))
        if found.exports and _CHANGES_EXPORTS_IN_A_FUNCTION.search(source):
            found.exports.is_computed = True
        for names in re.findall(r"^[ \t]+global (.+)", source, re.MULTILINE):
            for name in re.findall(r"\w+", names):
                found.running.names.setdefault(name, DOUBTFUL)
        return found

    def _block(self, body: list[ast.stmt]) -> set[str]:
        """Returns the names that the block is certain to bind."""
        certain: set[str] = set()
        for statement in body:
            if isinstance(statement, ast.If):
                certain |= self._if(statement)
            elif isinstance(statement, ast.Try):
                certain |= self._either(
                    [statement.body + statement.orelse, *(each.body for each in statement.handlers)]
                )
                certain |= self._block(statement.finalbody)
            elif isinstance(statement, ast.For | ast.While | ast.With):
                self._bind(_assigned(statement) | self._bound_by_loop(statement))
                self._either([statement.body])
            else:
                certain |= self._bind(self._simple_statement(statement))
        return certain

    def _bound_by_loop(self, loop: ast.For | ast.While | ast.With) -> set[str]:
        """The names in `for name in ("a", "b"): globals()[name] = ...`."""
        if isinstance(loop, ast.For):
            stores = tuple(f"{scope}()[{ast.unparse(loop.target)}] = " for scope in ("globals", "locals"))
            if any(ast.unparse(statement).startswith(stores) for statement in loop.body):
                return self._strings.of(loop.iter)
        return set()

    def _if(self, statement: ast.If) -> set[str]:
        test = ast.unparse(statement.test)
        if re.fullmatch(r"(\w+\.)?_?TYPE_CHECKING( (or|and) .*)?|False", test):
            self._for_type_checkers(statement.body)
            return self._block(statement.orelse)
        if re.fullmatch(r"not (\w+\.)?_?TYPE_CHECKING", test):
            self._for_type_checkers(statement.orelse)
            return self._block(statement.body)
        if test == "__name__ == '__main__'":
            return self._block(statement.orelse)
        return self._either([statement.body, statement.orelse])

    def _for_type_checkers(self, body: list[ast.stmt]) -> None:
        outer, self._scope = self._scope, self._found.type_checking
        self._block(body)
        self._scope = outer

    def _either(self, branches: list[list[ast.stmt]]) -> set[str]:
        self._depth += 1
        outcomes = [(branch, self._block(branch)) for branch in branches]
        self._depth -= 1
        completed = [certain for branch, certain in outcomes if not (branch and isinstance(branch[-1], ast.Raise))]
        return set.intersection(*completed) if completed else set()

    def _bind(self, names: set[str]) -> set[str]:
        self._scope.names.update(dict.fromkeys(names, CONDITIONAL))
        if self._scope is self._found.running:
            self._found.deleted -= names
        return names

    def _simple_statement(self, statement: ast.stmt) -> set[str]:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return self._import(statement)
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if isinstance(statement, ast.FunctionDef) and statement.name == "__getattr__":
                self._getattr = statement
            return {statement.name}
        if isinstance(statement, ast.Delete):
            self._delete({target.id for target in statement.targets if isinstance(target, ast.Name)})
            return set()
        self._strings.follow(statement)
        self._follow_special_names(statement)
        if isinstance(statement, ast.AnnAssign) and statement.value is None:
            # A bare annotation binds nothing. It declares a name in a stub, or one that other code sets.
            self._found.type_checking.names.update(dict.fromkeys(_assigned(statement), PRESENT))
            return set()
        return _assigned(statement)

    def _import(self, statement: ast.Import | ast.ImportFrom) -> set[str]:
        origin = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
        names = set()
        for alias in statement.names:
            if alias.name == "*":
                self._scope.stars[origin] = CONDITIONAL if self._depth else PRESENT
                continue
            name = alias.asname or alias.name.partition(".")[0]
            names.add(name)
            self._imported[name] = join(origin, alias.name if alias.asname else name)
            if alias.asname != alias.name:
                self._found.private_imports.add(name)
        if "__all__" in names:
            self._found.exports = Exports(borrowed_from=[origin])
        if "__getattr__" in names:
            self._found.computes_names = True
        return names

    def _delete(self, names: set[str]) -> None:
        for name in names:
            if self._depth:
                self._scope.names[name] = DOUBTFUL
            else:
                self._scope.names.pop(name, None)
                self._found.deleted.add(name)

    def _follow_special_names(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr) or not statement.value:
            return
        value = statement.value
        assigned = _assigned(statement)
        called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
        if called == "_LazyModule" or "__getattr__" in assigned:
            retired_before = len(self._strings.retired)
            self._found.served = self._strings.of(value)
            self._found.is_replaced = called == "_LazyModule"
            has_a_table = self._found.served or self._found.is_replaced or retired_before
            self._found.computes_names |= not has_a_table
        if called in ("__path__.append", "__path__.extend"):
            self._found.extra_folders |= self._strings.of(value)
        if "__all__" in assigned or called.startswith("__all__."):
            if self._found.exports is None:
                self._found.exports = Exports()
            self._export(statement, value, called, self._found.exports)

    def _export(self, statement: ast.stmt, value: ast.expr, called: str, exports: Exports) -> None:
        if isinstance(statement, ast.Expr) and isinstance(value, ast.Call):
            for argument in value.args:
                if called == "__all__.remove":
                    exports.listed -= self._strings.of(argument)
                else:
                    self._add_exports(argument, exports)
        else:
            self._add_exports(value, exports)

    def _add_exports(self, value: ast.expr, exports: Exports) -> None:
        if isinstance(value, ast.Constant):
            exports.listed |= self._strings.of(value)
        elif isinstance(value, ast.List | ast.Tuple | ast.Set):
            for element in value.elts:
                self._add_exports(element, exports)
        elif isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
            self._add_exports(value.left, exports)
            self._add_exports(value.right, exports)
        elif borrowed := re.fullmatch(r"(\w+)([\w.]*)\.__all__(\.copy\(\))?", text := ast.unparse(value)):
            # A package's `from .core import *` also binds `core`.
            exports.borrowed_from.append(self._imported.get(borrowed[1], f".{borrowed[1]}") + borrowed[2])
        elif re.search(r"\bdir\(\)", text):
            exports.takes_all_public = True
        else:
            exports.is_computed = True


def join(module: str, name: str) -> str:
    return module + name if not module.strip(".") else f"{module}.{name}"


def _assigned(statement: ast.stmt) -> set[str]:
    targets: list[ast.expr | None]
    if isinstance(statement, ast.Assign):
        targets = list(statement.targets)
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign | ast.For):
        targets = [statement.target]
    elif isinstance(statement, ast.With):
        targets = [item.optional_vars for item in statement.items]
    else:
        # `type X = ...`, whose node Python 3.10 does not have.
        targets = [getattr(statement, "name", None)]
    nodes = (node for target in targets if target for node in ast.walk(target))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
