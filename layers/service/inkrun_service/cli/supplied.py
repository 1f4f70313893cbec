"""The options with which `run --task` and `reissue` give a task its parameters, data and rows for one run."""

import argparse
from base64 import b64encode
from pathlib import Path

from inkrun import limits
from inkrun.machine.files import read_file
from inkrun_service.cli.inputs import DATA_OPTION, DATABASE, data_options, key_value, named_data
from inkrun_service.errors import BadRequestError
from inkrun_service.local.client import Json


def add_supplied(parser: argparse.ArgumentParser) -> None:
    def repeated(flag: str, help: str, metavar: str = "KEY=VALUE") -> None:
        parser.add_argument(flag, action="append", default=[], type=key_value, metavar=metavar, help=help)

    repeated("--param", "a report parameter, over the task's own")
    parser.add_argument(
        "--data", action="append", default=[], metavar="[NAME=]FILE", help="in place of the task's tables of its names"
    )
    repeated("--data-option", DATA_OPTION, "[FILE:]KEY=VALUE")
    parser.add_argument("--where", metavar="EXPRESSION", help="only these rows, such as '[Customers.Id] == 1007'")


def databases_in(args: argparse.Namespace) -> list[tuple[str | None, str]]:
    """Each database of --data, after the name of the connection that it serves."""
    return [(name, location) for name, location in map(named_data, args.data) if DATABASE.fullmatch(location)]


def supplied(args: argparse.Namespace, *, takes_databases: bool = False) -> Json:
    """Without the databases."""
    databases = databases_in(args)
    if databases and not takes_databases:
        raise BadRequestError("--data: a server reads a database only as a stored source, which the task names")
    for option, value in (("--where", args.where), ("--as-of", getattr(args, "as_of", None))):
        if value == "":  # as an unset shell variable gives; it would mean every row, or today
            raise BadRequestError(f"{option} is empty; give it a value, or leave it out")
    files = []
    for data in (data for data in args.data if named_data(data) not in databases):
        table, location = named_data(data)
        content = b64encode(read_file(Path(location), limits.DATA_BYTES)).decode()
        options = data_options(args, data)
        files.append({"fileName": Path(location).name, "content": content, "table": table, "options": options})
    given = {"reportParameters": dict(args.param), "dataFiles": files, "where": args.where}
    return {name: value for name, value in given.items() if value not in (None, {}, [])}
