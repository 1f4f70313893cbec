"""XML: a .NET DataSet, with or without its schema, or plain records. Namespaces are ignored."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from inkrun import limits
from inkrun.data.columns import ITEM, Origin, from_rows
from inkrun.data.dataset import DataSet, Relation
from inkrun.data.decoding import decode
from inkrun.data.names import find_name, fold
from inkrun.data.options import ReadOptions
from inkrun.data.table import Table
from inkrun.data.xml_schema import XS, Schema, plain_name, read_schema
from inkrun.errors import DataError, LimitError

_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_DIFFGRAM = "{urn:schemas-microsoft-com:xml-diffgram-v1}"
_MARKUP_ATTRIBUTES = (_INSTANCE, _DIFFGRAM, "{http://www.w3.org/XML/1998/", "{urn:schemas-microsoft-com:xml-msdata}")
_LINE_BREAKS = ("br", "lb", "line-break", "linebreak")
_PARAGRAPHS = ("p", "para", "div", "li")
_PIECE = 1 << 16


def read_xml(content: bytes, name: str | None, options: ReadOptions, own_schema: bytes = b"") -> DataSet:
    origin = Origin(True, options.decimal_mark, options.date_order, is_xml=True, negative=options.negative)
    schema = Schema({}, [])
    if own_schema:
        outer, *parts = _outer_elements(_text(own_schema, ""))
        outer[:] = parts
        schema = read_schema(outer)
    members: dict[str, list[Any]] = defaultdict(list)
    spellings: dict[str, str] = {}
    elements = _outer_elements(_text(content, options.encoding))
    root = next(elements)
    for element in elements:
        if element.tag == f"{XS}schema":
            schema = read_schema(element)
        else:
            is_diffgram = element.tag == f"{_DIFFGRAM}diffgram"
            current = (row for part in element if not part.tag.startswith(_DIFFGRAM) for row in part)
            for row in current if is_diffgram else (element,):
                tag = plain_name(row.tag)
                members[tag if schema.tables else spellings.setdefault(fold(tag), tag)].append(_value(row, 1))
    if schema.tables:
        rows = _declared_rows(members, schema)
        tables = [Table(from_rows(table, rows[table], origin, types)) for table, types in schema.tables.items()]
    else:
        tables = _plain_tables(root, members, origin, name)
    return _chosen(tables, schema.relations, name, options.table)


def _text(content: bytes, encoding: str) -> str:
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["']([-\w]+)""", content)
    # A declaration that can be read as ASCII is not UTF-16, though .NET's StringWriter says so.
    if not encoding and declared and not declared[1].lower().startswith(b"utf"):
        encoding = ReadOptions.parse({"encoding": declared[1].decode()}).encoding
    text = decode(content, encoding).lstrip()
    if "<!ENTITY" in text and re.search(r"<!DOCTYPE[^>]*\[", text):
        raise DataError("XML that declares entities is not accepted; remove its DOCTYPE")
    return text


def _outer_elements(text: str) -> Iterator[Element]:
    """The root, then each of its children once complete. They are dropped as they go, so no whole tree is built."""
    builder = TreeBuilder()
    document = builder.start("document", {})
    parser = XMLParser(target=builder)
    root = None
    try:
        for start in range(0, len(text), _PIECE):
            parser.feed(text[start : start + _PIECE])
            _check_open_depth(document)
            if root is None and len(document):
                yield (root := document[0])
            if root is not None:
                yield from root[:-1]
                del root[:-1]
        parser.close()
    except ParseError as error:
        raise DataError(f"the XML is malformed: {error}") from None
    if root is None:
        yield (root := document[0])
    yield from root


def _check_open_depth(element: Element) -> None:
    """Before a deep file is built whole. `_value` checks exactly."""
    for _ in range(2 * limits.NESTING):
        if not len(element):
            return
        element = element[-1]
    raise _too_deep()


def _too_deep() -> LimitError:
    return LimitError(f"the XML is nested more than {limits.NESTING} deep")


def _value(element: Element, depth: int) -> Any:
    """Text for a leaf; otherwise an object, in which repeated elements are a list."""
    if depth > limits.NESTING:
        raise _too_deep()
    record = _attributes(element)
    if not len(element):
        if element.get(f"{_INSTANCE}nil") in ("true", "1"):
            return None
        text = element.text or ""
        if text.startswith("\n") and text.rstrip(" \t").endswith("\n"):  # put on its own line by a formatter
            text = text.strip()
        return record | {ITEM: text} if record and text else record or text
    for child in element:
        name = plain_name(child.tag)
        value = child.text
        if not value or value[0] == "\n" or len(child) or child.keys():
            value = _value(child, depth + 1)
        if name not in record:
            record[name] = value
        elif type(record[name]) is list:
            record[name].append(value)
        else:
            record[name] = [record[name], value]
    # <Note>Pay <b>today</b></Note>. An indented record is not searched for text between its members.
    texts = (element.text, child.tail) if element.text else [inner.tail for inner in element]
    if any(texts) and any(text and text.strip() for text in texts):
        record.setdefault(ITEM, _mixed_text(element))
    return record


def _mixed_text(element: Element) -> str:
    text = element.text or ""
    for child in element:
        name, inner, tail = plain_name(child.tag).lower(), _mixed_text(child), child.tail or ""
        if name in _LINE_BREAKS:
            text = f"{text.rstrip(' ')}\n{tail.lstrip()}"
        elif name in _PARAGRAPHS:
            text = "\n".join(filter(None, (text.rstrip(), inner, tail.lstrip())))
        else:
            text += inner + tail
    return text


def _attributes(element: Element) -> dict[str, Any]:
    return {plain_name(key): value for key, value in element.items() if not key.startswith(_MARKUP_ATTRIBUTES)}


def _as_list(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def _declared_rows(members: dict[str, list[Any]], schema: Schema) -> dict[str, list[Any]]:
    """Each table's rows, with those that a nested relation wrote inside their parents."""
    rows: dict[str, list[Any]] = defaultdict(list)
    pending = list(members.items())
    for table, found in pending:
        rows[table] += found
        inner = [other for other in schema.tables if other not in schema.tables.get(table, ())]
        present = set().union(*(row for row in found if type(row) is dict))
        for child in present.intersection(inner):
            holders = (row for row in found if type(row) is dict and child in row)
            pending.append((child, [item for row in holders for item in _as_list(row[child])]))
    return rows


def _plain_tables(root: Element, members: dict[str, list[Any]], origin: Origin, name: str | None) -> list[Table]:
    """Each kind of element under the root is a table, however many there are of it this time."""
    root_name = plain_name(root.tag)
    tables = {}
    for member, values in members.items():
        if any(type(value) is dict for value in values) or len(values) > 1 or values == [""]:
            wrapped = _wrapped(values)
            rows = _as_list(values[0][wrapped]) if wrapped else [row for row in values if row != ""]
            # <employees><employee/></employees> answers to both names.
            other_names = (*([wrapped] if wrapped else []), *([root_name] if len(members) == 1 else []))
            tables[member] = Table(from_rows(member, rows, origin._replace(other_names=other_names)))
    if not members:
        return [Table(from_rows(name or root_name, [_attributes(root)] if _attributes(root) else [], origin))]
    if members.keys() - tables.keys():
        # Unless it is asked for by name, the record holds none of the lists, so it is safe to share in a burst.
        whole = name is not None and find_name(name, tables) is None
        own = {
            key: found if len(found) > 1 else found[0] for key, found in members.items() if whole or key not in tables
        }
        record = _attributes(root) | own
        tables.setdefault(root_name, Table(from_rows(root_name, [record], origin._replace(is_record=True))))
    return list(tables.values())


def _wrapped(values: list[Any]) -> str | None:
    """The name of the rows, if these are one element that only wraps a list of records."""
    if len(values) == 1 and type(values[0]) is dict and len(values[0]) == 1:
        ((name, inner),) = values[0].items()
        if type(_as_list(inner)[0]) is dict:
            return str(name)
    return None


def _chosen(tables: list[Table], relations: list[Relation], name: str | None, wanted: str) -> DataSet:
    data = DataSet(tables, relations)
    if wanted:
        table = data.require(wanted)
        return DataSet([table.renamed(name or table.name)])
    record = next((table for table in tables if table.is_record), None)
    if name is None or (data.find(name) not in (None, record) and len(tables) > 1):
        return data
    if record is None and len(tables) > 1:
        names = ", ".join(table.name for table in tables)
        raise DataError(f"it holds the tables {names}; say which is {name} with the data option table")
    return DataSet([(record or tables[0]).renamed(name)])
