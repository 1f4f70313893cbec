"""Slips in a template's names and values. One that was ignored could drop a filter, and print everybody's rows."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from inkrun.frx.node import Node
from inkrun.frx.vocabulary import ATTRIBUTES, CHOICES, FLAGS, PARTS, SYNONYMS, UNLISTED_PARTS

_NEAR = 0.8
_MOST_UNKNOWN = 5000
# What people call the attributes that decide which rows and objects print.
_OTHER_WORDS = {
    r"(row|data)?filter(s|by|expr(ession)?|condition|string)|(row|data)filter|where": "Filter",
    r"(is)?(hidden|hide)|visibility|isvisible": "Visible",
    r"(visible|show|print)(if|when|expr|condition)": "VisibleExpression",
    r"data(source(name|id)|member|set|table)": "DataSource",
    r"group(by|condition|expression)": "Condition",
    r"horizontalalign(ment)?": "HorzAlign",
    r"verticalalign(ment)?": "VertAlign",
}
_NOT_UNDERSTOOD = {
    "Bounds": "write Left, Top, Width and Height",
    "LinkToPage.ReportPath": "copy the linked page into this template",
}
_NAMES_ANOTHER = {
    "Total": ("Evaluator", "PrintOn"),
    "Relation": ("ParentDataSource", "ChildDataSource"),
    "DataBand": ("Relation",),
}
_SORTING = ("sort", "sortby", "sortexpression", "orderby")
_ONLY_LOOKS = ("HorzAlign", "VertAlign")
"""FastReport passes over any other value in these, and templates in use have some."""
_COMMENTS = re.compile(r"^[ \t]*(?://.*|/\*[\s\S]*?(?:\*/|\Z))", re.MULTILINE)
_HANDLER_WITH_CODE = re.compile(r"\bvoid\s+(\w+)\s*\(\s*object\b[^(){}]*\)\s*(?:=>|\{\s*[^\s}])")
_CHECKED_VALUES = {*CHOICES, *FLAGS}


class Proofreader:
    def __init__(self, root: Node) -> None:
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.notes: list[str] = []
        """Of attributes that are unknown, but not like any known one."""
        self._names = {node.text(key) for node in root.walk() for key in ("Name", "Alias")}
        self._unknown = 0
        script = root.child("ScriptText")
        self._script = script.content if script else root.text("ScriptText")
        self._words = Counter(re.findall(r"\w+", _COMMENTS.sub(" ", self._script)))
        self._handlers = (
            {value for node in root.walk() for key, value in node.attributes.items() if key.endswith("Event")}
            if self._script
            else set()
        )
        self.root = self._read(root, "Report")
        """With one spelling for each attribute and value."""

    def _read(self, node: Node, tag: str) -> Node:
        known = ATTRIBUTES.get(tag)
        if known is None:
            # Whatever is in a band is named by the compiler, and a dialog's controls never print.
            if not tag.endswith(("Band", "Object", "Connection", "DataSource", "DialogPage")) and (
                meant := self._near(tag, ATTRIBUTES)
            ):
                self.problems.append(f"{node.label}: there is no element {tag}; did you mean {meant}?")
            if not tag.endswith("Connection"):
                return node
        else:
            node = self._respelt(node, known)
        children = tuple(self._read(child, child.tag) for child in node.children)
        return node if children == node.children else node.with_children(children)

    def _respelt(self, node: Node, known: frozenset[str]) -> Node:
        given = node.attributes
        if not SYNONYMS.keys().isdisjoint(given):
            node = Node(
                node.tag, {SYNONYMS.get(key, key): value for key, value in given.items()}, node.children, node.content
            )
        for key, value in node.attributes.items():
            if key in _NOT_UNDERSTOOD and value:
                self.problems.append(f"{node.label}: inkrun cannot follow {key}; {_NOT_UNDERSTOOD[key]}")
            elif key not in known:
                self._check_name(node, key, known)
            if value and key in _NAMES_ANOTHER.get(node.tag, ()):
                self._check_reference(node, key)
            elif value and key.endswith("Event") and value not in self._words:
                self._check_handler(node, key)
            elif value and key in _CHECKED_VALUES and (spelt := self._value(node, key)) != value:
                node = node.changed({key: spelt})
        return node

    def _check_name(self, node: Node, key: str, known: frozenset[str]) -> None:
        names, choices = key.split("."), known
        while len(names) > 1 and names[0] in choices:
            if names[0] in UNLISTED_PARTS:
                return
            choices = PARTS.get(names.pop(0), frozenset())
        rest = ".".join(names)
        if rest in choices or key.startswith("xml"):
            return
        is_fastreports = choices is known and any(names[0] in others for others in ATTRIBUTES.values())
        dotted = [f"{name}.{part}" for name in sorted(choices) for part in sorted(PARTS.get(name, ()))]
        if not is_fastreports and (
            meant := self._near(rest, [*sorted(choices), *dotted]) or self._near(names[0], choices)
        ):
            self.problems.append(
                f"{node.label}: there is no attribute {key}; did you mean {key.removesuffix(rest)}{meant}?"
            )
        elif _letters(key) in _SORTING and node.tag == "DataBand":
            self.problems.append(
                f'{node.label}: there is no attribute {key}; put <Sort><Sort Expression="..."/></Sort> in the band'
            )
        elif key == "Filter" and node.tag == "GroupHeaderBand":
            self.problems.append(f"{node.label}: a group has no Filter; put it on the group's DataBand")
        else:
            self.notes.append(f"{node.label}: {key} is not a known attribute of a {node.tag}")

    def _check_reference(self, node: Node, key: str) -> None:
        """The designer may leave the name of something that was deleted, so only a near miss is refused."""
        name = node.text(key)
        is_source = node.tag == "Relation" and name.casefold() in map(str.casefold, self._names)
        if name not in self._names and name != "null" and not is_source:
            self._missing(node, key, self._names)

    @cached_property
    def _unattached(self) -> list[str]:
        found = _HANDLER_WITH_CODE.findall(_COMMENTS.sub(" ", self._script))
        return [name for name in found if name not in self._handlers and self._words[name] == 1]

    def _check_handler(self, node: Node, key: str) -> None:
        """The designer leaves the names of deleted handlers, which lose nothing. Code that is left unattached does."""
        event = key.removesuffix("Event")
        if meant := next((name for name in self._unattached if f"_{event}" in name), ""):
            self.problems.append(
                f"{node.label}: its {key} {node.text(key)} does not exist, and nothing runs the script's {meant}; "
                f"name that, or remove the {key}"
            )
            return
        idle = set(re.findall(r"\bvoid\s+(\w+)\s*\(\s*object\b", self._script)) - self._handlers
        # The designer names handlers after their objects and events, so those of others are only ever a little unlike.
        self._missing(node, key, [name for name in idle if abs(len(name) - len(node.text(key))) <= 1], 0.9)

    def _missing(self, node: Node, key: str, names: Collection[str], cutoff: float = _NEAR) -> None:
        name = node.text(key)
        others = [other for other in names if re.sub(r"\d", "", other) != re.sub(r"\d", "", name)]
        if meant := self._near(name, others, cutoff):
            self.problems.append(f"{node.label}: its {key} {name} does not exist; did you mean {meant}?")
        else:
            self.notes.append(f"{node.label}: its {key} {name} does not exist")

    def _value(self, node: Node, key: str) -> str:
        if key == "Format" and node.tag.endswith("Format"):  # there it is the pattern
            return node.text(key)
        choices = (FLAGS.get(key) or CHOICES[key]).split()
        spellings = {choice.lower(): choice for choice in choices}
        words = [word.strip().lower().removesuffix("format") for word in node.text(key).split(",")]
        if spellings.keys() >= set(words) and (key in FLAGS or len(words) == 1):
            return ", ".join(spellings[word] for word in words)
        problem = node.invalid(key, f"{'any' if key in FLAGS else 'one'} of {', '.join(choices)}")
        if meant := self._near(next((word for word in words if word not in spellings), ""), choices):
            self.problems.append(f"{problem}; did you mean {meant}?")
        elif key in _ONLY_LOOKS:
            self.warnings.append(f"{problem}; it is ignored")
        else:
            self.problems.append(str(problem))
        return ""

    def _near(self, name: str, known: Collection[str], cutoff: float = _NEAR) -> str:
        """The known name that this one was surely meant for, or nothing."""
        from difflib import get_close_matches

        self._unknown += 1
        if self._unknown == _MOST_UNKNOWN:
            self.problems.append("the template has too many unknown names to check; remove them")
        if self._unknown >= _MOST_UNKNOWN:
            return ""
        letters = _letters(name)
        alike = {_letters(other): other for other in known if abs(len(_letters(other)) - len(letters)) <= 2}
        if shuffled := next((other for spelt, other in alike.items() if sorted(spelt) == sorted(letters)), None):
            return alike.get(letters, shuffled)
        if close := get_close_matches(letters, alike, 1, cutoff if len(letters) > 4 else 0.75):
            return alike[close[0]]
        return next(
            (word for others, word in _OTHER_WORDS.items() if word in known and re.fullmatch(others, letters)), ""
        )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
