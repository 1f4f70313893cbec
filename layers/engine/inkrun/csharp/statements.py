"""C# statements as Python's. Every turn of a loop is charged to the budget."""

import ast
from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node

from inkrun.csharp import faults, sequences
from inkrun.csharp.access import element_type
from inkrun.csharp.context import Context, function_node
from inkrun.csharp.fragments import Fragment, Names
from inkrun.csharp.library.system import is_caught
from inkrun.csharp.operators import assign, load, negation, one_of
from inkrun.csharp.patterns import matches
from inkrun.csharp.scopes import Function
from inkrun.csharp.syntax import (
    Refusal,
    field,
    initial_value,
    line_of,
    modifiers,
    name_of,
    part,
    parts,
    text_of,
    unsupported,
)
from inkrun.csharp.translator import Translator

Code = list[ast.stmt]
_TRUE, _FALSE = ast.Constant(True), ast.Constant(False)
_FUNCTIONS = ("lambda_expression", "anonymous_method_expression", "query_expression", "local_function_statement")


def _do(value: ast.expr) -> ast.stmt:
    return ast.Expr(value)


def _if(test: ast.expr, body: Code, otherwise: Code | None = None) -> ast.stmt:
    return ast.If(test, body or [ast.Pass()], otherwise or [])


def _makes_functions(node: Node) -> bool:
    nodes = [node]
    for inner in nodes:
        nodes += inner.named_children
    return any(inner.type in _FUNCTIONS for inner in nodes)


class Statements(Translator):
    def __init__(self, context: Context) -> None:
        super().__init__(context, Names(lambda name: None, needed_as=context.needed_as))
        self.may_loop = True
        self._enclosing: list[str | None] = []
        """What `break` can leave: None for a loop; for a switch, the flag that a `continue` inside it sets."""
        self._caught: list[str] = []

    def statement(self, node: Node) -> Code:
        method = self._STATEMENTS.get(node.type.removesuffix("_statement"))
        function = self.function
        outer, function.hoisted = function.hoisted, []
        try:
            if method is None:
                raise unsupported(node)
            code = method(self, node)
        except Refusal as refusal:
            refusal.line = refusal.line or line_of(node)
            raise
        code, function.hoisted = function.hoisted + code, outer
        for statement in code:
            if not hasattr(statement, "lineno"):
                statement.lineno = statement.end_lineno = line_of(node)
        return code

    def closure(self, parameters: list[tuple[str, str]], body: Node, returns: str) -> tuple[ast.expr, str]:
        outer = self.function, self._enclosing
        function = self.function = Function("object" if returns in ("var", "void") else returns)
        self._enclosing = []
        with self.scope():
            names, entry = self.receive(parameters)
            code = list(map(_do, entry))
            if body.type == "block":
                code += self.statement(body)
            else:
                result = self.value(body, function.returns)
                returns = result.type if returns == "var" else returns
                code += [*function.hoisted, ast.Return(self.converted(result, function.returns).node)]
        self.function, self._enclosing = outer
        name = self.context.fresh_name()
        shared: Code = [ast.Nonlocal(sorted(function.nonlocals))] if function.nonlocals else []
        definition = function_node(name, names, shared + code)
        assert isinstance(definition, ast.FunctionDef)
        definition.args.kwonlyargs = [ast.arg(turn) for turn in self.function.turns]
        definition.args.kw_defaults = [load(turn) for turn in self.function.turns]
        definition.lineno = definition.end_lineno = line_of(body)
        self.function.hoisted.append(definition)
        return load(name), function.returns if returns in ("var", "void") else returns

    def parameters(self, node: Node) -> list[tuple[str, str]]:
        """The names and types in a parameter list. The grammar leaves a `params` array loose at its end."""
        listed = [each for each in parts(node) if each.type == "parameter"] + [node] * bool(part(node, "params"))
        return [(name_of(field(each, "name")), self._parameter_type(each)) for each in listed]

    def _parameter_type(self, node: Node) -> str:
        type_name = self.type_name(field(node, "type"))
        return f"ref {type_name}" if {"ref", "out"} & modifiers(node) else type_name

    def _block(self, node: Node) -> Code:
        with self.scope():
            return self._sequence(parts(node))

    def _sequence(self, nodes: list[Node]) -> Code:
        """Local functions may be called before they are declared."""
        functions = [node for node in nodes if node.type == "local_function_statement"]
        for node in functions:
            self.declare(name_of(field(node, "name")), f"Func<{self.type_name(field(node, 'type'))}>")
        code = {node.id: self.statement(node) for node in nodes}
        return [
            statement for node in sorted(nodes, key=lambda node: node not in functions) for statement in code[node.id]
        ]

    def _local_function(self, node: Node) -> Code:
        returns = self.type_name(field(node, "type"))
        function, _ = self.closure(self.parameters(field(node, "parameters")), field(node, "body"), returns)
        return [_do(self.variables[name_of(field(node, "name"))].store(self.call(self.context.guarded, function)))]

    def _expression(self, node: Node) -> Code:
        inner = parts(node)[0]
        if inner.type == "invocation_expression" and text_of(inner).endswith(".Reverse()"):
            # A list reverses itself, while LINQ's Reverse gives a copy. Only the use of the result tells them apart.
            return [_do(self.call(list.reverse, self.value(field(field(inner, "function"), "expression"))))]
        return [_do(self.value(inner).node)]

    def _local_declaration(self, node: Node) -> Code:
        return self._variables(parts(node)[-1])

    def _variables(self, node: Node) -> Code:
        stated, code = self.type_name(field(node, "type")), []
        for declarator in parts(node)[1:]:
            initial, type_name = initial_value(declarator), "object" if stated == "var" else stated
            value = self.value(initial, type_name) if initial else self.default(type_name)
            if stated == "var" and value.type != "null":
                type_name = value.type
            variable = self.declare(name_of(field(declarator, "name")), type_name)
            code.append(_do(variable.store(self.converted(value, type_name).node)))
        return code

    def _test(self, node: Node) -> ast.expr:
        return self.truth(self.value(field(node, "condition")))

    def _if_else(self, node: Node) -> Code:
        test, alternative = self._test(node), node.child_by_field_name("alternative")
        return [_if(test, self.statement(field(node, "consequence")), alternative and self.statement(alternative))]

    def _loop_body(self, node: Node, take_item: Callable[[], Code] = list) -> Code:
        """Each turn has variables of its own, which a lambda that outlives it goes on seeing."""
        start, outer = [_do(self.call(self.context.step))], self.function.turns
        if _makes_functions(field(node, "body")):
            self.function.turns = [*outer, turn := self.context.fresh_name()]
            start.append(_do(assign(turn, ast.Dict([], []))))
        self._enclosing.append(None)
        body = [*take_item(), *self.statement(field(node, "body"))]
        self._enclosing.pop()
        self.function.turns = outer
        return start + body

    def _while(self, node: Node) -> Code:
        return [ast.While(self._test(node), self._loop_body(node), [])]

    def _do_while(self, node: Node) -> Code:
        first = self.context.fresh_name()
        body = [_do(assign(first, _FALSE)), *self._loop_body(node)]
        return [_do(assign(first, _TRUE)), ast.While(ast.BoolOp(ast.Or(), [load(first), self._test(node)]), body, [])]

    def _for(self, node: Node) -> Code:
        """The update is part of the test, so that `continue` reaches it."""
        with self.scope():
            code: Code = []
            for start in node.children_by_field_name("initializer"):
                if start.is_named:
                    code += (
                        self._variables(start)
                        if start.type == "variable_declaration"
                        else [_do(self.value(start).node)]
                    )
            test = self._test(node) if node.child_by_field_name("condition") else _TRUE
            updates = [self.value(update).node for update in node.children_by_field_name("update") if update.is_named]
            started = self.context.fresh_name()
            advance = ast.IfExp(load(started), one_of([*updates, _TRUE]), assign(started, _TRUE))
            loop = ast.While(ast.BoolOp(ast.And(), [advance, test]), self._loop_body(node), [])
        return [*code, _do(assign(started, _FALSE)), loop]

    def _foreach(self, node: Node) -> Code:
        sequence, item = self.value(field(node, "right")), self.context.fresh_name()
        stated = self.type_name(field(node, "type"))
        type_name = element_type(sequence.type) if stated == "var" else stated

        def take_item() -> Code:
            variable = self.declare(name_of(field(node, "left")), type_name)
            return [_do(variable.store(self.checked(load(item), type_name).node))]

        with self.scope():
            body = self._loop_body(node, take_item)
        return [ast.For(ast.Name(item, ast.Store()), self.call(sequences.items_of, sequence), body, [])]

    def _switch_sections(self, node: Node) -> Code:
        """A loop of one turn, so that `break` leaves it."""
        value, continued = self.value(field(node, "value")), self.context.fresh_name()
        first, again = self.kept(value.node)
        cases: Code = []
        default: Code = []
        tests: list[ast.expr] = []
        is_default = False
        self._enclosing.append(continued)
        with self.scope():
            for section in parts(field(node, "body")):
                statements = [child for child in parts(section) if child.type.endswith(("_statement", "block"))]
                is_default |= part(section, "default") is not None
                if part(section, "case"):
                    subject = Fragment(again, value.type)
                    tests.append(matches(self, subject, parts(section)[0], part(section, "when_clause")))
                if statements:
                    body = self._sequence(statements)
                    if is_default:
                        default = body
                    else:
                        cases.append(_if(ast.BoolOp(ast.Or(), [*tests, _FALSE]), [*body, ast.Break()]))
                    tests, is_default = [], False
        self._enclosing.pop()
        once = ast.For(
            ast.Name(continued, ast.Store()), ast.Tuple([_FALSE], ast.Load()), [*cases, *default, ast.Pass()], []
        )
        return [_do(first), once, *([_if(load(continued), self._continue(node))] if None in self._enclosing else [])]

    def _break(self, node: Node) -> Code:
        if not self._enclosing:
            raise Refusal("break is outside any loop or switch")
        return [ast.Break()]

    def _continue(self, node: Node) -> Code:
        if None not in self._enclosing:
            raise Refusal("continue is outside any loop")
        flag = self._enclosing[-1]
        return [_do(assign(flag, _TRUE)), ast.Break()] if flag else [ast.Continue()]

    def _return(self, node: Node) -> Code:
        return [ast.Return(self.typed(parts(node)[0], self.function.returns) if parts(node) else None)]

    def _throw(self, node: Node) -> Code:
        if not parts(node) and not self._caught:
            raise Refusal("throw needs an exception, outside a catch")
        return [_do(self.throw(node).node) if parts(node) else ast.Raise()]

    def _try(self, node: Node) -> Code:
        """Only what .NET would throw is caught. A spent budget or missing data passes by, and skips `finally` too."""
        code = self.statement(field(node, "body")) or [ast.Pass()]
        raised, thrown = self.context.fresh_name(), self.context.fresh_name()
        clauses = [self._catch(clause, thrown) for clause in parts(node) if clause.type == "catch_clause"]
        if clauses:
            choice: Code = [ast.Raise()]
            for test, body in reversed(clauses):
                choice = [_if(test, body, choice)]
            translate = _do(assign(thrown, self.call(faults.as_thrown, load(raised))))
            code = [
                ast.Try(
                    code, [ast.ExceptHandler(self.constant(faults.CATCHABLE), raised, [translate, *choice])], [], []
                )
            ]
        if last := part(node, "finally_clause"):
            fatal = self.context.fresh_name()
            enclosing, self._enclosing = self._enclosing, []
            cleanup = _if(negation(load(fatal)), self.statement(parts(last)[0]))
            self._enclosing = enclosing
            note = ast.ExceptHandler(self.constant(faults.FATAL), None, [_do(assign(fatal, _TRUE)), ast.Raise()])
            code = [_do(assign(fatal, _FALSE)), ast.Try(code, [note], [], [cleanup])]
        return code

    def _catch(self, clause: Node, thrown: str) -> tuple[ast.expr, Code]:
        with self.scope():
            tests: list[ast.expr] = [_TRUE, _TRUE]
            if declaration := part(clause, "catch_declaration"):
                tests[0] = self.call(is_caught, load(thrown), self.type_name(field(declaration, "type")))
                if name := declaration.child_by_field_name("name"):
                    tests[1] = self.declare(name_of(name), "Exception").store(load(thrown))
            if condition := part(clause, "catch_filter_clause"):
                tests.append(self.truth(self.value(parts(condition)[0])))
            self._caught.append(thrown)
            body = self.statement(field(clause, "body"))
            self._caught.pop()
        return ast.BoolOp(ast.And(), tests), body

    def _using(self, node: Node) -> Code:
        """Also `lock` and `checked`. Nothing that a script can make needs disposing of."""
        *heads, body = parts(node)
        with self.scope(), self.overflow_of(node.children[0].type):
            code: Code = []
            for head in heads:
                code += self._variables(head) if head.type == "variable_declaration" else [_do(self.value(head).node)]
            return code + self.statement(body)

    _STATEMENTS: ClassVar[dict[str, Callable[["Statements", Node], Code]]] = {
        "block": _block,
        "empty": _block,
        "expression": _expression,
        "local_declaration": _local_declaration,
        "local_function": _local_function,
        "if": _if_else,
        "while": _while,
        "do": _do_while,
        "for": _for,
        "foreach": _foreach,
        "switch": _switch_sections,
        "break": _break,
        "continue": _continue,
        "return": _return,
        "throw": _throw,
        "try": _try,
        "using": _using,
        "lock": _using,
        "checked": _using,
    }
