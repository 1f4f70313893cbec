"""Tables, and the readers that make them from files and databases."""

from inkrun.data.convert import convert_parameter, convert_value, type_name
from inkrun.data.dataset import DataSet, Relation
from inkrun.data.keys import KeyColumn, relation_keys
from inkrun.data.read import read_data
from inkrun.data.spelling import BadValue, Spelling
from inkrun.data.table import Nested, Table

__all__ = [
    "BadValue",
    "DataSet",
    "KeyColumn",
    "Nested",
    "Relation",
    "Spelling",
    "Table",
    "convert_parameter",
    "convert_value",
    "read_data",
    "relation_keys",
    "type_name",
]
