"""C# expressions as Python's. Each kind of syntax node has a method; a kind with none is refused by name."""

import ast
import re
from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node

from inkrun.csharp import arithmetic, conversions, sequences, syntax
from inkrun.csharp.access import Access, Bound, Meaning, UnknownName, element_type
from inkrun.csharp.brackets import replace_names
from inkrun.csharp.context import Context, arguments_node
from inkrun.csharp.creation import create, create_anonymous, create_array
from inkrun.csharp.faults import Thrown
from inkrun.csharp.fragments import NUMBERS, VALUE_TYPES, Fragment, Names, type_arguments
from inkrun.csharp.members import Type
from inkrun.csharp.methods import Method
from inkrun.csharp.operators import is_null, load, one_of
from inkrun.csharp.patterns import matches, type_test
from inkrun.csharp.queries import query
from inkrun.csharp.scopes import Assignable, Function
from inkrun.csharp.syntax import Refusal, field, name_of, part, parts, text_of, unsupported
from inkrun.errors import LimitError, TemplateError, did_you_mean
from inkrun.formats.general import composite

MAX_DEPTH = 150
MAX_LENGTH = 20_000
_UNMETERED_CALLS = 24  # so few can neither take long nor allocate much
_TAKEN_BY = {
    "DateTime": re.compile(
        r"(To|Format)DateTime|DateDiff|Year|Month|Day|Hour|Minute|Second|Add\w+s|(Day|Week)Of\w+"
    ).fullmatch,
    "Decimal": re.compile(
        r"(?i)To(Decimal|Double|Single|float|U?Int\d*|long|Words\w*)|Format(Number|Currency|Percent)|Round|Abs|Floor"
        r"|Ceiling|Truncate"
    ).fullmatch,
    "Boolean": re.compile("ToBoolean|Tobool").fullmatch,
    "String": re.compile(
        "Length|Substring|Contains|Insert|Remove|Replace|Trim|Pad(Left|Right)|[A-Z]+[a-z]+Case"
    ).fullmatch,
}
"""The functions that need a value of each type."""
_takes_values = re.compile(
    r"Add(\w+s)?|Subtract|CompareTo|From(Days|Hours|Minutes|\w*[sS]econds)|DateSerial|DaysInMonth|MonthName|Round"
    r"|M(ax|in)(imum)?|Clamp|Sign|Pow|Sqrt|Exp|Log\d*|A?(?i:sin|cos|tan)|ToRoman|ToLetters\w*"
).fullmatch
"""The functions and methods none of whose arguments is a text."""
_LOOSE = frozenset({"object", "Variant"})
_REFERENCE = "__bracketed"
_IN_CSHARP = {"=": "==", "<>": "!=", "and": "&&", "or": "||"}
_SQL_OPERATOR = r'(?i)^(?:"[^"]*"|\[[^\[\]]*\]|[^"{\[])*?((?<![=!<>])=(?![=>])|<>|\band\b|\bor\b)'
_LIKE_A_NAME = re.compile(r"[^\W\d][\w #]*(\.[\w #]+)*")


def translate_expression(text: str, translator: "Translator") -> Fragment:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"an expression is longer than the limit of {MAX_LENGTH:,} characters; move it to the script")
    names, context = translator.names, translator.context

    def unknown(name: str) -> TemplateError:
        return TemplateError(f"unknown column, parameter or total [{name}]{did_you_mean(name, names.known())}")

    def replacement(name: str, may_index: bool) -> str | None:
        if found := None if "[" in name else names.resolve(name):
            translator.references.append(found)
            translator.referred.append(name)
        elif may_index or not name.strip(", "):
            suspects.append(name)
            return None
        else:
            raise unknown(name)
        return f"{_REFERENCE}{len(translator.references) - 1}()"  # as a call, it cannot be taken for a type

    suspects: list[str] = []
    tree = None
    try:
        tree = syntax.parse_expression(replace_names(text, replacement))
        if tree is None:
            raise UnknownName("it is not a C# expression; check its brackets, quotes and operators")
        result = translator.whole(tree)
    except Refusal as refusal:
        if isinstance(refusal, UnknownName) and _LIKE_A_NAME.fullmatch(text):
            raise unknown(text) from refusal
        if suspect := next((name for name in suspects if "." in name and _LIKE_A_NAME.fullmatch(name)), None):
            raise unknown(suspect) from refusal
        if tree and "(" in text:
            context.on_refused(tree, None)
        if foreign := re.search(_SQL_OPERATOR, text):
            advice = f"C# writes {_IN_CSHARP[foreign[1].lower()]} for {foreign[1]}"
            raise TemplateError(f"in [{text[:80]}]: {advice}") from refusal
        raise TemplateError(f"in [{text[:200]}]: {refusal}") from refusal
    except RecursionError as error:
        raise LimitError(f"the expression [{text[:40]}...] nests too deep; split it into calculated columns") from error
    if program := context.program():
        program.compile_reached()
    node = translator.boxed(result)
    if translator.may_loop or translator.calls > _UNMETERED_CALLS:
        node = translator.call(context.call, ast.Lambda(arguments_node([]), node))
    is_plain = result.type.removesuffix("?") in VALUE_TYPES or result.type == "string"
    return Fragment(node, result.type if is_plain else "object")


def _throw(error: object) -> None:
    raise error if isinstance(error, Thrown) else conversions.cannot_convert(error, "an exception")


def _needs_values(callee: Bound) -> bool:
    name, member, target = callee
    if name == "Contains":
        return bool(target and element_type(target.type) in VALUE_TYPES - {"char"})
    is_own = member and member.reach
    return bool(_takes_values(name)) and not is_own and (not target or target.type in _LOOSE | VALUE_TYPES)


def _is_compared(node: Node) -> bool:
    """Whether it is a side of `==`, `!=` or Equals, and the other side is not `null`."""
    outer = node.parent
    while outer and outer.type in ("parenthesized_expression", "cast_expression"):
        outer = outer.parent
    if outer and outer.type == "argument" and (listed := outer.parent) and (call := listed.parent):
        return text_of(call.children[0]).endswith("Equals") and "null" not in map(text_of, parts(listed))
    return bool(outer and (part(outer, "==") or part(outer, "!=")) and not part(outer, "null_literal"))


class Translator(Access):
    def __init__(self, context: Context, names: Names) -> None:
        super().__init__(context, names)
        self.references: list[Fragment] = []
        self.referred: list[str] = []
        """Their names."""
        self.calls = 0
        self._depth = 0

    def calculation(self, sign: str, left: ast.expr, right: ast.expr) -> ast.expr:
        own = self.names.calculate and self.names.calculate(sign, left, right)
        return own or super().calculation(sign, left, right)

    def compared(self, sign: str, left: Fragment, right: Fragment) -> list[ast.expr]:
        is_loose = not _LOOSE.isdisjoint((left.type, right.type))
        pair = is_loose and self.names.compared and self.names.compared(sign, left.node, right.node)
        return [ast.Starred(pair, ast.Load())] if pair else super().compared(sign, left, right)

    def member(self, target: Fragment, name: str, is_called: bool = False) -> Bound:
        if self.names.needed_as and target.type in _LOOSE:
            kinds = [kind for kind in ("string", "DateTime", "TimeSpan") if self.known_type(kind).member(name)]
            if kinds == ["string"] and not self.known_type("object").member(name):
                target = self._needed_as(target, "String")
            elif name == "CompareTo" or (kinds and "string" not in kinds):
                target = self._needed_as(target, kinds[0] if len(kinds) == 1 else "", name)
        return super().member(target, name, is_called)

    def truth(self, value: Fragment) -> ast.expr:
        return super().truth(self._needed_as(value, "Boolean"))

    def unary(self, sign: str, value: Fragment) -> Fragment:
        return super().unary(sign, value if sign == "!" else self._needed_as(value, ""))

    def cast(self, value: Fragment, target: str) -> Fragment:
        kind = "Decimal" if target in NUMBERS else {"bool": "Boolean", "string": "String"}.get(target, target)
        is_read = kind in ("Decimal", "Boolean", "String", "DateTime", "TimeSpan")
        return super().cast(self._needed_as(value, kind) if is_read else value, target)

    def invoke(self, callee: Meaning, arguments: list[Fragment]) -> Fragment:
        if type(callee) is Bound and _needs_values(callee):
            arguments = [self._needed_as(one, "", callee.name) for one in arguments]
        if type(callee) is Bound and callee.name == "Equals" and callee.target and len(arguments) == 1:
            is_loose = not _LOOSE.isdisjoint((callee.target.type, arguments[0].type))
            if own := is_loose and self.names.equal and self.names.equal(callee.target.node, arguments[0].node):
                return Fragment(own, "bool")
        if isinstance(callee, Bound) and callee.member and not callee.target and not callee.member.reach:
            name = f"To{callee.member.returns}" if callee.name == "Parse" else callee.name
            kind = next((kind for kind, takes in _TAKEN_BY.items() if takes(name)), "")
            # A conversion's second argument is a culture or a base, which says how to read the text.
            if kind and not (name.startswith("To") and not name.startswith("ToWords") and arguments[1:]):
                count = 2 if name == "DateDiff" else 1
                arguments = [*(self._needed_as(one, kind, name) for one in arguments[:count]), *arguments[count:]]
            elif name == "Choose":
                arguments = [self._needed_as(one, "Choice" if n else "Decimal") for n, one in enumerate(arguments)]
            elif name == "Switch":
                arguments = [self._needed_as(one, "Choice" if n % 2 else "Boolean") for n, one in enumerate(arguments)]
            elif name == "Format":
                arguments = [*arguments[:1], *(self._needed_as(one, "Pattern") for one in arguments[1:])]
        elif type(callee) is Bound and callee.name == "ToString" and callee.target and arguments:
            callee = callee._replace(target=self._needed_as(callee.target, "Pattern"))
        return super().invoke(callee, arguments)

    def _needed_as(self, value: Fragment, kind: str, function: str = "") -> Fragment:
        own = self.names.needed_as
        return Fragment(own(value.node, kind, function), value.type) if own and value.type in _LOOSE else value

    def equality(self, left: Fragment, right: Fragment) -> ast.expr:
        own = self.names.equal and self.names.equal(left.node, right.node)
        return own or super().equality(left, right)

    def value(self, node: Node, expected: str = "object") -> Fragment:
        """`expected` is the type that the place wants, which lambdas and initializers cannot do without."""
        if node.type.endswith("_literal") and node.type != "raw_string_literal":
            constant, type_name = syntax.literal(node)
            if self.owner and type_name == "string" and "[" in str(constant):
                self.context.uses.append(("[]", str(constant)))
            return Fragment(self.constant(constant), type_name)
        method = self._METHODS.get(node.type.removesuffix("_expression"))
        if method is None:
            raise unsupported(node)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Refusal(f"an expression nests more than {MAX_DEPTH} deep; split it up")
        result = method(self, node, expected)
        self._depth -= 1
        return result

    def whole(self, node: Node) -> Fragment:
        """The expression itself, of which a host's own translator may ask more than of its parts."""
        return self.value(node)

    def typed(self, node: Node, type_name: str) -> ast.expr:
        return self.converted(self.value(node, type_name), type_name).node

    def _name(self, node: Node, expected: str) -> Fragment:
        value = self.read(self.meaning(node))
        if value.type == "null" and "DBNull" in text_of(node) and not _is_compared(node):
            raise Refusal(
                "inkrun does not tell DBNull from null, so it can only be compared with a value; write null here"
            )
        return value

    def _this(self, node: Node, expected: str) -> Fragment:
        return self.variables["this"].value if self.in_instance else Fragment(ast.Constant(None))

    def _inner(self, node: Node, expected: str) -> Fragment:
        return self.value(parts(node)[0], expected)

    def _checked(self, node: Node, expected: str) -> Fragment:
        with self.overflow_of(node.children[0].type):
            return self._inner(node, expected)

    def _collection(self, node: Node, expected: str) -> Fragment:
        """Templates often have a spare pair of brackets around a name."""
        if expected == "object" and len(parts(node)) == 1 and self.references:
            return self.value(parts(node)[0])
        return create_array(self, node, expected)

    def _binary(self, node: Node, expected: str) -> Fragment:
        chain = []  # long runs of + lean left
        while node.type == "binary_expression":
            chain.append(node)
            node = field(node, "left")
        if len(chain) > 2 * MAX_DEPTH:
            raise Refusal(f"an expression has more than {2 * MAX_DEPTH} operators in a row; split it up")
        self.calls += len(chain)
        result = self.value(node)
        for link in reversed(chain):
            sign = text_of(field(link, "operator"))
            if sign == ">>>":
                raise unsupported(link)
            result = self.binary(sign, result, self.value(field(link, "right")))
        return result

    def _prefix(self, node: Node, expected: str) -> Fragment:
        sign, operand = node.children[0].type, parts(node)[0]
        if sign in ("++", "--"):
            return self._update(self.place(operand), sign[0], Fragment(ast.Constant(1), "int"))
        if sign not in "+-!~":
            raise unsupported(node)
        return self.unary(sign, self.value(operand))

    def _postfix(self, node: Node, expected: str) -> Fragment:
        sign, operand = node.children[-1].type, parts(node)[0]
        if sign == "!":
            return self.value(operand)
        place = self.place(operand)
        first, before = self.kept(place.value.node)
        step = self._update(
            Assignable(Fragment(first, place.value.type), *place[1:]), sign[0], Fragment(ast.Constant(1), "int")
        )
        return Fragment(one_of([step.node, before]), place.value.type)

    def _assignment(self, node: Node, expected: str) -> Fragment:
        if text_of(field(node, "left")) == "_" and "_" not in self.variables:
            return self.value(field(node, "right"))
        place = self.place(field(node, "left"))
        return self._update(
            place, text_of(field(node, "operator"))[:-1], self.value(field(node, "right"), place.value.type)
        )

    def _update(self, place: Assignable, sign: str, value: Fragment) -> Fragment:
        if sign:
            value = self.binary(sign, place.value, value)
            if place.value.type in ("byte", "sbyte", "short", "ushort"):
                value = self.cast(value, place.value.type)
        return Fragment(
            one_of([*place.setup, place.store(self.converted(value, place.value.type).node)]), place.value.type
        )

    def _conditional(self, node: Node, expected: str) -> Fragment:
        test = self.truth(self.value(field(node, "condition")))
        yes, no, common = self.unified(
            *(self.value(field(node, side), expected) for side in ("consequence", "alternative"))
        )
        return Fragment(ast.IfExp(test, yes, no), common)

    def _conditional_access(self, node: Node, expected: str) -> Fragment:
        target = self.value(parts(node)[0])
        first, again = self.kept(target.node)
        self.receivers.append(Fragment(again, target.type.removesuffix("?")))
        result = self.value(parts(node)[1])
        self.receivers.pop()
        type_name = f"{result.type}?" if result.type in VALUE_TYPES else result.type
        return Fragment(ast.IfExp(is_null(first), ast.Constant(None), result.node), type_name)

    def _element(self, node: Node, expected: str) -> Fragment:
        if node.type == "element_access_expression":
            return self.element(self.value(field(node, "expression")), self.keys(field(node, "subscript")))
        if not self.receivers:
            raise unsupported(node)
        return self.element(self.receivers[-1], self.keys(node))

    def _cast(self, node: Node, expected: str) -> Fragment:
        type_name = self.type_name(field(node, "type"))
        value = self.value(field(node, "value"), type_name)
        if to_enum := self.known_type(type_name).statics.get("cast"):
            return Fragment(self.call(to_enum.call, value), type_name)
        return self.cast(value, type_name)

    def _as(self, node: Node, expected: str) -> Fragment:
        type_name = self.type_name(field(node, "right"))
        value = self.value(field(node, "left"))
        first, again = self.kept(value.node)
        test = type_test(self, Fragment(first, value.type), self.known_type(type_name), node)
        return self.checked(ast.IfExp(test, again, ast.Constant(None)), type_name)

    def _is(self, node: Node, expected: str) -> Fragment:
        value = self.value(parts(node)[0])
        first, again = self.kept(value.node)
        return Fragment(one_of([first, matches(self, Fragment(again, value.type), parts(node)[1])]), "bool")

    def _switch(self, node: Node, expected: str) -> Fragment:
        subject, *arms = parts(node)
        value = self.value(subject)
        first, again = self.kept(value.node)
        cases = []
        for arm in arms:
            test = matches(self, Fragment(again, value.type), parts(arm)[0], part(arm, "when_clause"))
            cases.append((test, self.value(parts(arm)[-1], expected)))
        failure = self.call(_throw, self.call(Thrown, "InvalidOperationException", "no arm of the switch matches"))
        result = Fragment(failure, cases[-1][1].type if cases else "object")
        for test, outcome in reversed(cases):
            yes, no, common = self.unified(outcome, result)
            result = Fragment(ast.IfExp(test, yes, no), common)
        return Fragment(one_of([first, result.node]), result.type)

    def throw(self, node: Node, expected: str = "object") -> Fragment:
        return Fragment(self.call(_throw, self.value(parts(node)[0])), expected)

    def _default(self, node: Node, expected: str) -> Fragment:
        return self.default(self.type_name(parts(node)[0]) if parts(node) else expected)

    def _typeof(self, node: Node, expected: str) -> Fragment:
        from inkrun.csharp.library.system import TypeName

        return Fragment(
            self.constant(TypeName((found := self.known_type(self.type_name(parts(node)[0]))).name, found)), "Type"
        )

    def _interpolated_string(self, node: Node, expected: str) -> Fragment:
        is_verbatim = "@" in text_of(node.children[0])
        template = ""
        values: list[ast.expr] = []
        for piece in parts(node)[1:]:
            if piece.type == "interpolation":
                inner = [child for child in parts(piece) if child.type != "interpolation_brace"]
                template += f"{{{len(values)}{''.join(map(text_of, inner[1:]))}}}"
                values.append(self.boxed(self._needed_as(self.value(inner[0]), "Pattern")))
            elif piece.type != "interpolation_quote":
                template += text_of(piece)
        template = template.replace('""', '"') if is_verbatim else syntax.unescape(template)
        self.calls += 1
        return Fragment(self.call(interpolate, self.context, template, *values), "string")

    def _invocation(self, node: Node, expected: str) -> Fragment:
        function, nodes = field(node, "function"), parts(field(node, "arguments"))
        if function.type == "identifier" and (special := self._special_form(name_of(function), nodes)):
            return special
        self.calls += 1
        callee = self.meaning(function, is_called=True)
        item = element_type(callee.target.type) if isinstance(callee, Bound) and callee.target else "object"
        result = self.with_arguments(
            nodes, item, lambda arguments: self.invoke(callee, arguments), self._out_type(callee, function)
        )
        named = function.child_by_field_name("name")
        if named and named.type == "generic_name" and name_of(named) in ("Cast", "OfType"):
            wanted = self.type_name(parts(parts(named)[1])[0])
            if name_of(named) == "OfType" and not (wanted in VALUE_TYPES and wanted == item):
                return Fragment(
                    self.call(_of_type, self.context, result, self.known_type(wanted)), f"IEnumerable<{wanted}>"
                )
            return Fragment(result.node, f"IEnumerable<{wanted}>")
        return result

    def _out_type(self, callee: Meaning, function: Node) -> str:
        """The type of an `out var`, whose default it gets when nothing is found."""
        if isinstance(callee, Bound) and callee.member and not isinstance(callee.member.call, Method):
            if callee.name == "TryGetValue" and callee.target:
                return (type_arguments(callee.target.type) or ["object"])[-1]
            if callee.name.startswith("TryParse") and isinstance(owner := self.meaning(function.children[0]), Type):
                return owner.name
        return "object"

    def _special_form(self, name: str, nodes: list[Node]) -> Fragment | None:
        """What looks like a function, but needs its arguments as code."""
        if name.startswith(_REFERENCE) and (index := name.removeprefix(_REFERENCE)).isdecimal():
            return self.references[int(index)] if int(index) < len(self.references) else None
        if self._own_member(name):
            return None
        arguments = [parts(argument)[-1] for argument in nodes]
        if name.lower() == "iif":
            if len(arguments) != 3:
                raise Refusal("IIf takes three arguments: a condition and two values")
            test, yes, no = map(self.value, arguments)
            node = ast.IfExp(self.truth(test), self.boxed(yes), self.boxed(no))
            return Fragment(node, yes.type if yes.type == no.type else "object")
        if name == "nameof" and arguments:
            return Fragment(ast.Constant(text_of(arguments[0]).rpartition(".")[2]), "string")
        if name == "IsNull" and arguments:
            last = arguments[-1]
            bracketed = re.fullmatch(rf"{_REFERENCE}(\d+)\(\)", text_of(last))
            if bracketed and self.names.nullable and int(bracketed[1]) < len(self.referred):
                return Fragment(
                    is_null((self.names.nullable(self.referred[int(bracketed[1])]) or self.value(last)).node), "bool"
                )
            if last.type != "string_literal":
                return Fragment(is_null(self.value(last).node), "bool")
            column = str(syntax.literal(last)[0])
            if found := (self.names.nullable or self.names.resolve)(column):
                return Fragment(is_null(found.node), "bool")
            if report := self.context.identifier("Report"):
                return self.invoke(self.member(report, "IsNull", True), [self.value(last)])
            raise Refusal(f"IsNull: unknown name {column}{did_you_mean(column, self.names.known())}")
        return None

    def _lambda(self, node: Node, expected: str) -> Fragment:
        listed = node.child_by_field_name("parameters")
        declared = [] if listed is None else parts(listed) if listed.type == "parameter_list" else [listed]
        given = type_arguments(expected)
        hints = given[:-1] if expected.startswith("Func<") else given
        parameters = []
        for index, parameter in enumerate(declared):
            stated = parameter.child_by_field_name("type")
            type_name = self.type_name(stated) if stated else hints[index] if len(hints) == len(declared) else "object"
            parameters.append((name_of(parameter.child_by_field_name("name") or parameter), type_name))
        return self.function_value(parameters, parts(node)[-1])

    def function_value(self, parameters: list[tuple[str, str]], body: Node) -> Fragment:
        self.may_loop = True
        function, returns = self.closure(parameters, body, "var")
        return Fragment(self.call(self.context.guarded, function), f"Func<{returns}>")

    def closure(self, parameters: list[tuple[str, str]], body: Node, returns: str) -> tuple[ast.expr, str]:
        """A function, and the type that it returns."""
        outer, self.function = self.function, Function()
        with self.scope():
            names, entry = self.receive(parameters)
            result = self.value(body)
        if self.function.nonlocals:
            raise Refusal("a lambda in an expression cannot set an outer variable; move it to the script")
        self.function = outer
        return ast.Lambda(arguments_node(names), one_of([*entry, self.boxed(result)])), result.type

    def receive(self, parameters: list[tuple[str, str]]) -> tuple[list[str], list[ast.expr]]:
        """The Python names of parameters, and code that converts each to its C# type."""
        names = [self.context.fresh_name() for _ in parameters]
        entry = []
        for local, (name, type_name) in zip(names, parameters, strict=True):
            if type_name.startswith("ref "):
                self.variables[name] = self._boxed_parameter(load(local), type_name.removeprefix("ref "))
            else:
                value = self.checked(load(local), type_name)
                if name != "this" and self.is_struct(type_name):
                    value = self.converted(value, type_name)
                entry.append(self.declare(name, type_name).store(value.node))
        return names, entry

    def _boxed_parameter(self, box: ast.expr, type_name: str) -> Assignable:
        value = self.checked(self.call(sequences.unbox, box, self.default(type_name)), type_name)
        return Assignable(value, lambda new: self.call(sequences.fill_box, box, new))

    _METHODS: ClassVar[dict[str, Callable[["Translator", Node, str], Fragment]]] = {
        "identifier": _name,
        "member_access": _name,
        "member_binding": _name,
        "qualified_name": _name,
        "this": _this,
        "constructor_initializer": Access.chained_constructor,
        "parenthesized": _inner,
        "collection": _collection,
        "collection_element": _inner,
        "expression_element": _inner,
        "checked": _checked,
        "arrow_expression_clause": _inner,
        "binary": _binary,
        "prefix_unary": _prefix,
        "postfix_unary": _postfix,
        "assignment": _assignment,
        "conditional": _conditional,
        "conditional_access": _conditional_access,
        "element_access": _element,
        "element_binding": _element,
        "cast": _cast,
        "as": _as,
        "is": _is,
        "is_pattern": _is,
        "switch": _switch,
        "throw": throw,
        "default": _default,
        "typeof": _typeof,
        "interpolated_string": _interpolated_string,
        "invocation": _invocation,
        "query": query,
        "lambda": _lambda,
        "anonymous_method": _lambda,
        "object_creation": create,
        "implicit_object_creation": create,
        "array_creation": create_array,
        "implicit_array_creation": create_array,
        "initializer": create_array,
        "anonymous_object_creation": create_anonymous,
    }


def interpolate(context: Context, template: str, *values: object) -> str:
    text = composite(template, [arithmetic.printable(context, value) for value in values], context.culture)
    context.budget.text(len(text))
    return text


def _of_type(context: Context, items: sequences.Query, wanted: Type) -> sequences.Query:
    return sequences.Query(context, lambda: (item for item in items if conversions.is_surely(item, wanted)))
