"""What an old bot's Python says of its forms and policies. The code is parsed, and never run."""

from __future__ import annotations

import ast
import warnings
from dataclasses import dataclass
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ted_policy.corpora.source import File

UNKNOWN: Any = object()  # a value that only running the code would give

_MAX_STEPS = 5_000  # of one evaluation: names may refer to each other in a circle, or multiply
_MAX_DEPTH = 40


class Call(NamedTuple):
    """A parsed call, such as `self.from_text(intent="inform")`, whose name is `from_text`."""

    name: str
    arguments: list[Any]
    keywords: dict[str, Any]


@dataclass
class ActionClass:
    file: File
    methods: dict[str, ast.FunctionDef | ast.AsyncFunctionDef]  # inherited ones too
    names: dict[str, ast.expr]  # the constants that its methods can see

    def returned(self, method: str) -> list[Any]:
        """Return the value of each of the method's `return` statements."""
        if method not in self.methods:
            return []
        body = list(_statements(self.methods[method].body))
        names = {**self.names, **_assignments(body)}
        # A name that is assigned again, added to or changed by a call has no one value.
        for name in _changed_names(self.methods[method]):
            names[name] = ast.Yield()
        returns = [node.value for node in body if isinstance(node, ast.Return) and node.value]
        return [_Evaluator(names).value(node) for node in returns]

    def listed_texts(self, method: str) -> list[str]:
        """Return every text that the method puts into a list, on whichever branch, in order."""
        texts: list[Any] = []
        for statement in _statements(self.methods[method].body):
            if not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)):
                call = statement.value if isinstance(statement, ast.Expr) else None
                if isinstance(call, ast.Call) and _name(call.func) in ("append", "insert"):
                    texts += [_Evaluator(self.names).value(node) for node in call.args[-1:]]
                if not (isinstance(call, ast.Call) and _name(call.func) == "extend"):
                    continue
            for node in ast.walk(statement):
                if isinstance(node, (ast.List, ast.Name, ast.Attribute)):
                    value = _Evaluator(self.names).value(node)
                    texts += value if isinstance(value, list) else []
        return list(dict.fromkeys(text for text in texts if isinstance(text, str)))


class PythonCode:
    def __init__(self, files: Sequence[File]) -> None:
        self.faults: dict[File, str] = {}
        self._modules: list[tuple[File, ast.Module]] = []
        # Of two classes with one name, that in actions.py is likelier in use than a copy.
        for file in sorted(files, key=lambda f: (f.path.stem != "actions", len(f.path.parts))):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self._modules.append((file, ast.parse(file.content())))
            except SyntaxError as error:
                self.faults[file] = f"not Python 3, at line {error.lineno or 1}"
            except (ValueError, RecursionError, MemoryError):  # the last is the parser's own stack
                self.faults[file] = "not Python that can be parsed"
        # Imports are not followed. A name that a module lacks is looked for in the others.
        self._shared: dict[str, ast.expr] = {}
        self._classes: dict[str, ast.ClassDef] = {}
        for _, module in reversed(self._modules):
            self._shared.update(_assignments(module.body))
            self._classes.update({node.name: node for node in _classes(module)})

    def actions(self) -> dict[str, ActionClass]:
        """Return the classes that have a `name` method, keyed by the name that it returns."""
        found: dict[str, ActionClass] = {}
        for file, module in self._modules:
            names = {**self._shared, **_assignments(module.body)}
            for node in _classes(module):
                body = [item for base in reversed(self._lineage(node)) for item in base.body]
                functions = (ast.FunctionDef, ast.AsyncFunctionDef)
                methods = {item.name: item for item in body if isinstance(item, functions)}
                action = ActionClass(file, methods, {**names, **_assignments(body)})
                for name in action.returned("name"):
                    if isinstance(name, str):
                        found.setdefault(name, action)
        return found

    def policies(self) -> tuple[File | None, list[Call]]:
        """Return the training script that builds the most policies, and the calls that do so.

        Bots chose their policies this way before they had a config.
        """
        best: tuple[File | None, list[Call]] = (None, [])
        for file, module in self._modules:
            names = {**self._shared, **_assignments(list(_statements(module.body)))}
            nodes = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
            values = [_Evaluator(names).value(n) for n in nodes if _name(n.func).endswith("Policy")]
            calls = [value for value in values if isinstance(value, Call)]
            if len(calls) > len(best[1]):
                best = (file, calls)
        return best

    def _lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        lineage = [node]
        for known in lineage:
            bases = (self._classes.get(_name(base)) for base in known.bases)
            lineage += [base for base in bases if base and base not in lineage]
        return lineage


class _Evaluator:
    """Reads literals, the names of literals, sums of lists, and the arguments of calls."""

    def __init__(self, names: Mapping[str, ast.expr]) -> None:
        self._names, self._steps = names, 0

    def value(self, node: ast.expr, depth: int = 0) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS or depth > _MAX_DEPTH:
            return UNKNOWN

        def inner(child: ast.expr | None) -> Any:
            return UNKNOWN if child is None else self.value(child, depth + 1)

        if isinstance(node, ast.Constant):
            is_plain = node.value is None or isinstance(node.value, (str, int, float))
            return node.value if is_plain else UNKNOWN
        if isinstance(node, (ast.Name, ast.Attribute)):
            return inner(self._names.get(_name(node)))
        if isinstance(node, (ast.List, ast.Tuple)):
            return list(map(inner, node.elts))
        if isinstance(node, ast.Dict):
            pairs = zip(map(inner, node.keys), map(inner, node.values))
            return {key if isinstance(key, str) else UNKNOWN: value for key, value in pairs}
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = inner(node.left), inner(node.right)
            return left + right if type(left) is type(right) in (list, str) else UNKNOWN
        if isinstance(node, ast.Call):
            keywords = {str(keyword.arg): inner(keyword.value) for keyword in node.keywords}
            return Call(_name(node.func), list(map(inner, node.args)), keywords)
        return UNKNOWN


def _name(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _classes(module: ast.Module) -> list[ast.ClassDef]:
    return [node for node in module.body if isinstance(node, ast.ClassDef)]


def _statements(body: Sequence[ast.AST]) -> Iterator[ast.stmt]:
    """Return the statements of `body`, with those nested in every branch, in source order."""
    found = (node for item in body for node in ast.walk(item) if isinstance(node, ast.stmt))
    return iter(sorted(found, key=lambda node: (node.lineno, node.col_offset)))


def _assignments(body: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    names = {}
    for node in body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names.update({t.id: node.value for t in targets if isinstance(t, ast.Name)})
    return names


def _changed_names(function: ast.AST) -> Iterator[str]:
    assigned = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            if node.id in assigned:
                yield node.id
            assigned.add(node.id)
        elif isinstance(node, ast.AugAssign):
            yield _name(node.target)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield _name(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield _name(getattr(node.value.func, "value", node))
