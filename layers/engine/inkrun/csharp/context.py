"""The surroundings of one template's compiled code: its globals, culture, clock and budget."""

import ast
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from itertools import count
from threading import RLock
from typing import TYPE_CHECKING, Any

from inkrun.csharp.budget import Budget
from inkrun.csharp.fragments import Fragment
from inkrun.formats.culture import Culture

if TYPE_CHECKING:
    from tree_sitter import Node

    from inkrun.csharp.declarations import Program
    from inkrun.csharp.members import Type

LOADING = RLock()
"""Held while code is compiled or types are defined, so that no thread finds either half made. Never while code runs."""


class Work:
    """All that compiled code reads or changes for one document."""

    def __init__(self, now: datetime, host: object = None) -> None:
        self.now, self.host = now, host
        self.fields: dict[object, object] = {}
        """The script's own fields and statics."""
        self.budget = Budget()


class Context:
    def __init__(self, culture: Culture, now: datetime) -> None:
        self.culture = culture
        self._work = ContextVar("work", default=Work(now))  # noqa: B039
        # Generated code reaches nothing but what is bound here.
        self.namespace: dict[str, Any] = {"__builtins__": {}}
        self.identifier: Callable[[str], Fragment | None] = lambda name: None
        """Resolves the report's own objects: Report, Engine, Text1."""
        self.program: Callable[[], Program | None] = lambda: None
        """The template's script, whose fields and methods expressions may use."""
        self.program_with: Callable[[str], Program | None] = lambda name: None
        """The same, even for a template with no script, if the application's files may have this name."""
        self.needed_as: Callable[[ast.expr, str, str], ast.expr] | None = None
        """The script's `Names.needed_as`."""
        self.on_refused: Callable[[Node, Type | None], None] = lambda node, owner: None
        """Told of each expression, and each member with its class, that could not be compiled."""
        self.uses: list[tuple[str, str | None]] = []
        """The members that translated code uses, each with its first argument if that is a literal.

        A script's string that has brackets, and so may become an expression, is listed as "[]".
        """
        self.anonymous_members: set[str] = set()
        self._constants: dict[int, str] = {}
        self._numbers = count()

    @property
    def work(self) -> Work:
        """That of the document which this thread is making."""
        return self._work.get()

    @property
    def budget(self) -> Budget:
        """This document's. Compiled code outlives it, and so holds `step`, `call` or `guarded` in its place."""
        return self._work.get().budget

    @property
    def now(self) -> datetime:
        return self._work.get().now

    @contextmanager
    def working_on(self, work: Work) -> Iterator[None]:
        """Other threads may run the same code meanwhile, each on its own work."""
        token = self._work.set(work)
        try:
            yield
        finally:
            self._work.reset(token)

    def step(self) -> None:
        self._work.get().budget.step()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return self._work.get().budget.call(function, *arguments)

    def guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, charged to the budget of whichever document calls it."""
        return partial(self.call, function)

    def fresh_name(self) -> str:
        return f"_c{next(self._numbers)}"

    def constant(self, value: object) -> ast.expr:
        if value is None or type(value) in (bool, int, float, str):
            return ast.Constant(value)  # type: ignore[arg-type]
        name = self._constants.get(id(value))
        if name is None:
            name = self._constants[id(value)] = self.fresh_name()
            self.namespace[name] = value
        return ast.Name(name, ast.Load())

    def function(self, parameters: Sequence[str], body: ast.expr | list[ast.stmt]) -> Callable[..., Any]:
        name = self.fresh_name()
        self.run([function_node(name, parameters, [ast.Return(body)] if isinstance(body, ast.expr) else body)])
        function: Callable[..., Any] = self.namespace.pop(name)
        return function

    def run(self, statements: list[ast.stmt], filename: str = "<template>") -> None:
        module = _located(ast.Module(statements, []))
        with LOADING, warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # such as for `"a" is None`
            code = compile(module, filename, "exec")
        exec(code, self.namespace)


def _located(module: ast.Module) -> ast.Module:
    """Gives each node without a line its parent's. `ast.fix_missing_locations` takes longer than compiling."""
    nodes: list[tuple[ast.AST, int]] = [(module, 1)]
    for node, line in nodes:
        fields = vars(node)
        if node._attributes:
            line = fields.setdefault("lineno", line)
            fields.setdefault("col_offset", 0)
        for value in fields.values():
            if type(value) is list:
                nodes += [(member, line) for member in value if isinstance(member, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append((value, line))
    return module


def arguments_node(parameters: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, [])


def function_node(name: str, parameters: Sequence[str], body: list[ast.stmt]) -> ast.stmt:
    fields: dict[str, Any] = {"decorator_list": [], "type_params": []}  # type_params exists from Python 3.12
    fields = {field: value for field, value in fields.items() if field in ast.FunctionDef._fields}
    return ast.FunctionDef(name=name, args=arguments_node(parameters), body=body or [ast.Pass()], **fields)
