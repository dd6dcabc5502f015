"""Finds the names that a module serves on demand, from the tables that its `__getattr__` consults."""

import ast
from collections import defaultdict


class Strings:
    """The identifiers that each variable may hold as text, whatever the shape of its list or table."""

    def __init__(self) -> None:
        self._held: dict[str, set[str]] = defaultdict(set)
        self.retired: set[str] = set()

    def of(self, node: ast.AST) -> set[str]:
        if isinstance(node, ast.Constant):
            return {node.value} if isinstance(node.value, str) and node.value.isidentifier() else set()
        if isinstance(node, ast.Name):
            return set(self._held.get(node.id, ()))
        if isinstance(node, ast.JoinedStr):
            return set()
        if isinstance(node, ast.Dict):
            return self._of_table(node)
        return {string for child in ast.iter_child_nodes(node) for string in self.of(child)}

    def follow(self, statement: ast.stmt) -> None:
        """Notes an assignment, or a call such as `table["key"].extend(...)`."""
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            strings = self.of(statement.value)
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(target, ast.Name):
                    self._held[target.id] = set(strings)
                elif isinstance(target, ast.Subscript):
                    self._add(target, strings | self.of(target.slice))
        elif isinstance(statement, ast.AugAssign):
            self._add(statement.target, self.of(statement.value))
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            call = statement.value
            if isinstance(call.func, ast.Attribute) and call.func.attr in ("append", "extend", "update", "add"):
                self._add(call.func, {string for argument in call.args for string in self.of(argument)})

    def _add(self, target: ast.expr, strings: set[str]) -> None:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            self._held[target.id] |= strings

    def _of_table(self, table: ast.Dict) -> set[str]:
        strings = set()
        for key, value in zip(table.keys, table.values, strict=True):
            keys = self.of(key) if key else set()
            if not (isinstance(value, ast.Tuple) and len(value.elts) == 2):
                strings |= keys | self.of(value)
            # JAX's `_deprecations` pair a message with the old value, or with None once the name is gone.
            elif isinstance(value.elts[1], ast.Constant) and value.elts[1].value is None:
                self.retired |= keys
            else:
                strings |= keys
        return strings


def served_by(function: ast.FunctionDef, strings: Strings) -> tuple[set[str], bool]:
    """The names for which a `__getattr__` returns, and whether it may return for one that no table lists."""
    reader = _Branches(strings)
    reader.read(function.body, None)
    return reader.served, reader.serves_any_name


class _Branches:
    def __init__(self, strings: Strings) -> None:
        self._strings = strings
        self.served: set[str] = set()
        self.serves_any_name = False

    def read(self, body: list[ast.stmt], names: set[str] | None) -> None:
        """`names` are those that can reach this block, or None for all."""
        for statement in body:
            self._strings.follow(statement)
            if isinstance(statement, ast.Return):
                self._note_return(statement, names)
            elif isinstance(statement, ast.If):
                names = self._read_if(statement, names)
            elif isinstance(statement, ast.Try):
                looked_up = self._looked_up(statement)
                self.read(statement.body + statement.orelse, looked_up or names)
                for handler in statement.handlers:
                    self.read(handler.body, names)
                if looked_up and all(isinstance(handler.body[-1], ast.Raise) for handler in statement.handlers):
                    names = looked_up
            elif isinstance(statement, ast.With | ast.For | ast.While):
                self.read(statement.body, names)

    def _note_return(self, statement: ast.Return, names: set[str] | None) -> None:
        # SciPy's deprecated modules hand `__all__` to a helper that refuses every other name.
        if names is None and isinstance(statement.value, ast.Call):
            tables = [keyword.value for keyword in statement.value.keywords if keyword.arg == "all"]
            names = self._strings.of(tables[0]) if tables else None
        if names is None:
            self.serves_any_name = True
        else:
            self.served |= names

    def _read_if(self, statement: ast.If, names: set[str] | None) -> set[str] | None:
        """Returns the names that get past the statement."""
        tested, holds_for_them = self._tested(statement.test)
        narrowed = (tested if names is None else names & tested or tested) or names
        self.read(statement.body, narrowed if holds_for_them else names)
        self.read(statement.orelse, names if holds_for_them else narrowed)
        others_are_refused = not holds_for_them and isinstance(statement.body[-1], ast.Raise)
        return narrowed if others_are_refused else names

    def _tested(self, test: ast.expr) -> tuple[set[str], bool]:
        """The names that a test singles out, and whether it is true for those or for the others."""
        if isinstance(test, ast.BoolOp):
            parts = [names if holds else set() for names, holds in map(self._tested, test.values)]
            is_bounded = all(parts) if isinstance(test.op, ast.Or) else any(parts)
            return (set().union(*parts) if is_bounded else set()), True
        if isinstance(test, ast.Compare):
            return self._strings.of(test), isinstance(test.ops[0], ast.In | ast.Eq | ast.IsNot)
        return set(), True

    def _looked_up(self, statement: ast.Try) -> set[str]:
        """The keys of the tables that a `try` indexes."""
        nodes = ast.walk(statement.body[0])
        return {string for node in nodes if isinstance(node, ast.Subscript) for string in self._strings.of(node.value)}
